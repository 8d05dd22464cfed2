"""Carries stored cases and commands to Temporal. Any number of workers may run one."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from time import monotonic

from temporalio.client import Client
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from underwriting.models import Lane
from underwriting.record import deliveries
from underwriting.record.deliveries import Imports
from underwriting.record.giving_way import is_desk_busy
from workflows.client import is_reachable, start_case
from workflows.database import DatabaseDown, in_database
from workflows.listening import POLL_SECONDS, Listener

log = logging.getLogger(__name__)


# An import would take every core, and slow down the pages. So for a moment after each thing that a
# person sends, and while people are opening many cases, imported cases are started only slowly.
GIVE_WAY_SECONDS = 1
SECONDS_BETWEEN_LOOKS_AT_THE_DESK = 0.2
SLOW_IMPORTS_PER_SECOND = 2


class Dispatcher:
    def __init__(self, client: Client, on_ended: Callable[[str], Awaitable[None]]) -> None:
        """`on_ended` is told the case's id when a delivery finds that its workflow has ended."""
        self._client = client
        self._on_ended = on_ended
        self._listener = Listener(deliveries.CHANNEL)
        self._temporal_failed = False
        self._give_way_until = self._next_import_at = self._next_look_at = 0.0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._listener.run())
            while True:
                for delivery in await self._claim():
                    tasks.create_task(self._deliver(delivery))
                    if delivery.lane != Lane.BULK and delivery.attempts == 1:
                        self._give_way_until = monotonic() + GIVE_WAY_SECONDS
                slowly = monotonic() < self._give_way_until
                await self._listener.wait(1 / SLOW_IMPORTS_PER_SECOND if slowly else POLL_SECONDS)

    async def _claim(self) -> list[deliveries.Claimed]:
        if self._temporal_failed:
            if not await is_reachable(self._client):
                return []
            self._temporal_failed = False
        try:
            await self._look_at_the_desk()
            return await in_database(deliveries.claim_due, self._imports_allowed())
        except DatabaseDown:
            return []

    async def _look_at_the_desk(self) -> None:
        """While the dispatcher is giving way already, there is no need."""
        if monotonic() >= max(self._next_look_at, self._give_way_until):
            self._next_look_at = monotonic() + SECONDS_BETWEEN_LOOKS_AT_THE_DESK
            if await in_database(is_desk_busy):
                self._give_way_until = monotonic() + GIVE_WAY_SECONDS

    def _imports_allowed(self) -> Imports:
        if (now := monotonic()) >= self._give_way_until:
            return Imports.ALL_THAT_FIT
        if now < self._next_import_at:
            return Imports.NONE
        self._next_import_at = now + 1 / SLOW_IMPORTS_PER_SECOND
        return Imports.ONE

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
        except Exception:
            log.exception("A delivery hit a fault", extra={"case_id": case_id})
