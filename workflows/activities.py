"""The activities: the database step, and calls to the gateway and the model."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from temporalio import activity
from temporalio.exceptions import ApplicationError

from underwriting.agent.advancing import Advancer, store_once
from underwriting.models import AttemptMetric
from underwriting.plumbing.services import CallFailed
from underwriting.record.callers import Caller
from underwriting.record.casefile import CaseFile, open_case
from underwriting.record.messages import MODEL, Advance, Call, CallResult, CaseState
from workflows.database import DatabaseDown, in_database
from workflows.messages import DATABASE_DOWN

log = logging.getLogger(__name__)

# Asked to wait longer than this, a tool gives up for now and the case is tried again later. The
# model gets no later try, so it waits for as long as its own time limit allows.
LONGEST_WAIT_SECONDS = 30
SHARE_SPENT_QUEUEING = 0.1  # of a call's time limit


class Attempt:
    """Measures the running activity, for the transaction that stores its result."""

    def __init__(self) -> None:
        self._info = activity.info()
        self._started = time.monotonic()

    def record(self, file: CaseFile, failure: str = "") -> None:
        case, info = file.case, self._info
        if file.is_changed or failure or info.attempt > 1:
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


def activities(callers: Mapping[str, Caller]) -> list[Callable[..., Any]]:
    @activity.defn
    async def advance(order: Advance) -> CaseState:
        try:
            return await in_database(Advancer(callers, Attempt().record).advance, order)
        except DatabaseDown as error:
            raise ApplicationError(str(error), type=DATABASE_DOWN) from None

    return [advance, *(_calling(kind, caller) for kind, caller in callers.items())]


def _calling(kind: str, caller: Caller) -> Callable[..., Any]:
    @activity.defn(name=kind)
    async def call_out(call: Call) -> CallResult | None:
        attempt = Attempt()
        async with _heartbeat():
            try:
                return await _call(caller, call, attempt)
            except DatabaseDown as error:
                raise ApplicationError(str(error), type=DATABASE_DOWN, non_retryable=True) from None
            except CallFailed as error:
                failure = error
            except Exception as error:
                log.exception("A call hit a fault", extra={"case_id": call.case_id})
                failure = CallFailed(f"unexpected {type(error).__name__}")
            with suppress(DatabaseDown):
                await _with_case(call, lambda file: attempt.record(file, str(failure)))
        wait = failure.retry_after_seconds
        raise ApplicationError(
            str(failure),
            wait,
            type=CallFailed.__name__,
            non_retryable=not failure.retry or (kind != MODEL and wait > LONGEST_WAIT_SECONDS),
            next_retry_delay=timedelta(seconds=wait) if wait else None,
        )

    return call_out


async def _call(caller: Caller, call: Call, attempt: Attempt) -> CallResult | None:
    def prepare(file: CaseFile) -> Any:
        """Nothing, if an earlier attempt got the result: it is not bought again."""
        if caller.stored(call) is None and not file.case.is_closed:
            return caller.prepare(file, call)
        attempt.record(file)
        return None

    def store(file: CaseFile) -> None:
        store_once(file, caller, call, result)
        attempt.record(file)

    if not await _wait_for_turn(caller):
        return None
    try:
        prepared = await _with_case(call, prepare)
        if prepared is None:
            return None
        result = await caller.perform(call, prepared)
    finally:
        caller.turns.release()
    try:
        await _with_case(call, store)
    except DatabaseDown:
        return CallResult(call=call, result=result)
    return None


async def _wait_for_turn(caller: Caller) -> bool:
    """A queue is not an outage. Rather than spend its time limit there, a call ends with no news,
    and the workflow makes it afresh. A retry keeps its place, or it would never run out."""
    info = activity.info()
    limit = info.start_to_close_timeout
    patience = limit.total_seconds() * SHARE_SPENT_QUEUEING if limit and info.attempt == 1 else None
    with suppress(TimeoutError):
        async with asyncio.timeout(patience):
            return await caller.turns.acquire()
    return False


async def _with_case(call: Call, work: Callable[[CaseFile], Any]) -> Any:
    """A database that hangs must not run out the call's own time."""

    def locked() -> Any:
        with open_case(call.case_id) as file:
            return work(file)

    try:
        return await asyncio.wait_for(in_database(locked), settings.DATABASE_TIMEOUT_SECONDS)
    except TimeoutError as error:
        raise DatabaseDown("no answer in time") from error


@asynccontextmanager
async def _heartbeat() -> AsyncIterator[None]:
    async def beat() -> None:
        while True:
            await asyncio.sleep(1)
            activity.heartbeat()

    beating = asyncio.create_task(beat())
    try:
        yield
    finally:
        beating.cancel()
