"""The passes that each worker makes by itself.

They are not a Temporal Schedule, because that would be lost along with the workflows to repair.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection

from django.utils import timezone
from temporalio.client import Client
from temporalio.service import RPCError

from underwriting.models import Reconciliation
from workflows.database import DatabaseDown, in_database
from workflows.reconciler.passes import Pass, last_pass

log = logging.getLogger(__name__)


class Reconciler:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._claimed_until = timezone.now()

    async def run(self) -> None:
        while True:
            # Waiting first lets a worker that has just started clear what is merely late.
            await asyncio.sleep(Reconciliation.INTERVAL.total_seconds() / 6)
            await _surviving(self.take_turn)

    async def take_turn(self) -> None:
        """Makes a pass, unless a worker is making one or has just done so."""
        if not await in_database(self._claim):
            return
        routine = Pass(self._client, repairing=True)
        case_ids = await routine.choose(every_open_case=False)
        if await _work_through(routine, case_ids, lambda: in_database(self._renew)):
            await routine.finish()

    async def look_at(self, case_id: str) -> None:
        """For a delivery that found the workflow ended: someone may be waiting for a verdict."""
        await _surviving(lambda: _work_through(Pass(self._client, repairing=True), [case_id]))

    def _claim(self) -> bool:
        self._claimed_until = last_pass().claimed_until
        return self._claimed_until <= timezone.now() and self._renew()

    def _renew(self) -> bool:
        """Keeps other workers from starting a pass for a while longer. False if one has taken over.

        The claim runs out by itself, so a worker that dies during a pass holds nobody up for long.
        """
        ours = Reconciliation.objects.filter(claimed_until=self._claimed_until)
        self._claimed_until = timezone.now() + Reconciliation.INTERVAL
        return bool(ours.update(claimed_until=self._claimed_until))


async def _work_through(
    routine: Pass, case_ids: Collection[str], may_go_on: Callable[[], Awaitable[bool]] | None = None
) -> bool:
    async for results in routine.examine(case_ids):
        for case_id, _, finding, repaired in results:
            if finding and repaired:
                log.warning("Repaired: %s", finding.detail, extra={"case_id": case_id})
        if may_go_on and not await may_go_on():
            return False
    return True


async def _surviving(work: Callable[[], Awaitable[object]]) -> None:
    try:
        await work()
    except (DatabaseDown, RPCError) as error:
        log.warning("Reconciling will be tried again: %s", error)
    except Exception:
        log.exception("The reconciler hit a fault")
