"""Carries stored cases and commands to Temporal. Any number of workers may run one."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import psycopg
from django.db import connections
from temporalio.client import Client
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from underwriting.record import deliveries
from workflows.client import is_reachable, start_case
from workflows.database import DatabaseDown, in_database

log = logging.getLogger(__name__)

POLL_SECONDS = 1  # for deliveries that fall due later, and for a NOTIFY that was missed


class Dispatcher:
    def __init__(self, client: Client, on_ended: Callable[[str], Awaitable[None]]) -> None:
        """`on_ended` is told the case's id when a delivery finds that its workflow has ended."""
        self._client = client
        self._on_ended = on_ended
        self._roused = asyncio.Event()
        self._temporal_failed = False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._listen())
            while True:
                self._roused.clear()
                for delivery in await self._claim():
                    tasks.create_task(self._deliver(delivery))
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self._roused.wait()

    async def _claim(self) -> list[deliveries.Claimed]:
        if self._temporal_failed:
            if not await is_reachable(self._client):
                return []
            self._temporal_failed = False
        try:
            return await in_database(deliveries.claim_due)
        except DatabaseDown:
            return []

    async def _deliver(self, delivery: deliveries.Claimed) -> None:
        """A delivery that fails stays stored, and is claimed again."""
        case_id, again = delivery.case_id, delivery.attempts > 1
        try:
            signal = delivery.signal or (deliveries.WAKE if again else "")
            await start_case(self._client, case_id, signal=signal)
        except WorkflowAlreadyStartedError:
            await self._on_ended(case_id)
        except RPCError as error:
            self._temporal_failed = True
            log.warning("Temporal took no delivery: %s", error, extra={"case_id": case_id})

    async def _listen(self) -> None:
        backend: Any = connections["default"]
        while True:
            with (
                suppress(psycopg.Error),
                await asyncio.to_thread(backend.connect_outside_pool) as connection,
            ):
                await self._relay_notifications(connection)
            await asyncio.sleep(POLL_SECONDS)

    async def _relay_notifications(self, connection: psycopg.Connection[Any]) -> None:
        loop, readable, socket = asyncio.get_running_loop(), asyncio.Event(), connection.fileno()
        await asyncio.to_thread(connection.execute, f"LISTEN {deliveries.CHANNEL}")
        loop.add_reader(socket, readable.set)
        try:
            while True:
                self._roused.set()
                await readable.wait()
                list(connection.notifies(timeout=0))
                readable.clear()
        finally:
            loop.remove_reader(socket)
