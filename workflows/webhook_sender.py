"""Delivers webhooks. It needs no Temporal, and any number of workers may run one."""

import asyncio
import logging

import httpx2

from underwriting.webhooks import changes, outbox, sending
from workflows.database import DatabaseDown, in_database
from workflows.listening import Listener

log = logging.getLogger(__name__)


class WebhookSender:
    """Each endpoint has a task and connections of its own, so a slow one delays no other."""

    def __init__(self) -> None:
        self._listener = Listener(changes.CHANNEL)
        self._busy: set[int] = set()
        self._clients: dict[int, httpx2.AsyncClient] = {}

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._listener.run())
                while True:
                    for endpoint_id in await self._find_work() - self._busy:
                        self._busy.add(endpoint_id)
                        tasks.create_task(self._serve(endpoint_id))
                    await self._listener.wait()
        finally:
            for client in self._clients.values():
                await client.aclose()

    async def _find_work(self) -> set[int]:
        def look() -> tuple[bool, list[int]]:
            return changes.publish(), outbox.endpoints_with_work()

        try:
            more_to_publish, endpoint_ids = await in_database(look)
        except DatabaseDown:
            return set()
        except Exception:
            log.exception("Publishing status changes hit a fault")
            return set()
        if more_to_publish:
            self._listener.rouse()
        return set(endpoint_ids)

    async def _serve(self, endpoint_id: int) -> None:
        """Sends one batch. Whatever goes wrong, its messages stay stored and are claimed again."""
        try:
            if batch := await in_database(outbox.claim, endpoint_id):
                if endpoint_id not in self._clients:
                    # Loading the certificates would hold up the event loop.
                    client = await asyncio.to_thread(sending.client_for, batch.endpoint)
                    self._clients[endpoint_id] = client
                results = await sending.send(self._clients[endpoint_id], batch)
                await in_database(outbox.settle, endpoint_id, results)
                self._listener.rouse()
        except DatabaseDown:
            pass  # The operations page has the cause.
        except Exception:
            log.exception("Sending webhooks hit a fault")
        finally:
            self._busy.remove(endpoint_id)
