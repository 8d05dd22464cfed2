"""What every activity does: check whose it is, measure itself and show that it is alive."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio import activity

from underwriting.models import AttemptMetric
from underwriting.record.casefile import CaseFile
from underwriting.record.workflow_ids import workflow_id

log = logging.getLogger(__name__)

LONGEST_BETWEEN_HEARTBEATS = timedelta(seconds=1.5)


class Attempt:
    """Measures the running activity, for the transaction that stores its result."""

    def __init__(self) -> None:
        self._info = activity.info()
        self._started = time.monotonic()
        self.is_first = self._info.attempt == 1

    def record(self, file: CaseFile, failure: str = "") -> None:
        case, info = file.case, self._info
        if file.is_changed or failure or not self.is_first:
            # Numbered by the case, because Temporal counts from 1 again in every new run.
            case.attempt_count += 1
            metric = AttemptMetric(
                id=f"{case.id}:attempt:{case.attempt_count}",
                case_id=case.id,
                activity=info.activity_type,
                attempt=info.attempt,
                failure=failure,
                duration_ms=round((time.monotonic() - self._started) * 1000),
                lag_ms=max(0, round((time.time() - info.scheduled_time.timestamp()) * 1000)),
            )
            file.add(metric)


def is_own_workflow(case_id: str) -> bool:
    """Whether this activity was started by the case's own workflow.

    Someone with access to Temporal could copy an encrypted payload into another workflow.
    """
    if activity.info().workflow_id == workflow_id(case_id):
        return True
    log.error("A workflow that is not the case's own was refused", extra={"case_id": case_id})
    return False


@asynccontextmanager
async def heartbeating() -> AsyncIterator[None]:
    async def beat() -> None:
        while True:
            await asyncio.sleep(1)
            activity.heartbeat()

    beating = asyncio.create_task(beat())
    try:
        yield
    finally:
        beating.cancel()
