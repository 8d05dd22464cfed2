"""The activities: the database step, and calls to the gateway and the model."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from temporalio import activity
from temporalio.exceptions import ApplicationError

from underwriting.agent.advancing import Advancer, store_once
from underwriting.models import AttemptMetric
from underwriting.plumbing.outages import DatabaseTrouble, database_trouble
from underwriting.plumbing.services import CallFailed
from underwriting.record.callers import PRIVATE, Caller
from underwriting.record.casefile import CaseFile, open_case
from underwriting.record.messages import MODEL, Advance, Call, CallResult, CaseState
from underwriting.record.workflow_ids import workflow_id
from workflows.database import DatabaseDown, for_case
from workflows.messages import DATABASE_DOWN, REFUSED

log = logging.getLogger(__name__)

# Asked to wait longer than this, a tool gives up for now and the case is tried again later. The
# model gets no later try, so it waits for as long as its own time limit allows.
LONGEST_WAIT_SECONDS = 30
SHARE_SPENT_QUEUEING = 0.1  # of a call's time limit
PAUSE_SECONDS = 1  # before a call that the database failed is made again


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
        if not _is_own_workflow(order.case_id):
            return CaseState(status=REFUSED, closed=True)
        step = partial(Advancer(callers, Attempt().record).advance, order)
        try:
            return await for_case(order.case_id, step)
        except DatabaseDown as error:
            # Quick retries would keep a thread waiting on the lock. The workflow pauses instead.
            locked = database_trouble(error) == DatabaseTrouble.LOCKED
            raise ApplicationError(str(error), type=DATABASE_DOWN, non_retryable=locked) from None

    return [advance, *(_calling(kind, caller) for kind, caller in callers.items())]


def _is_own_workflow(case_id: str) -> bool:
    """An encrypted payload can be copied from one workflow's history and given to another."""
    if activity.info().workflow_id == workflow_id(case_id):
        return True
    log.error("A workflow that is not the case's own was refused", extra={"case_id": case_id})
    return False


def _calling(kind: str, caller: Caller) -> Callable[..., Any]:
    @activity.defn(name=kind)
    async def call_out(call: Call) -> CallResult | None:
        if not _is_own_workflow(call.case_id):
            return None
        attempt = Attempt()
        async with heartbeating():
            try:
                return await _call(caller, call, attempt)
            except DatabaseDown as error:
                await asyncio.sleep(PAUSE_SECONDS)
                raise ApplicationError(str(error), type=DATABASE_DOWN, non_retryable=True) from None
            except CallFailed as error:
                failure = error
            except Exception as error:
                log.exception("A call hit a fault", extra={"case_id": call.case_id})
                failure = CallFailed(f"unexpected {type(error).__name__}")
            with suppress(DatabaseDown):
                await _with_case(call, partial(_note_failure, caller, call, attempt, failure))
        wait = failure.retry_after_seconds
        raise ApplicationError(
            str(failure),
            wait,
            type=CallFailed.__name__,
            non_retryable=not failure.retry or (kind != MODEL and wait > LONGEST_WAIT_SECONDS),
            next_retry_delay=timedelta(seconds=wait) if wait else None,
        )

    return call_out


def _note_failure(
    caller: Caller, call: Call, attempt: Attempt, failure: CallFailed, file: CaseFile
) -> None:
    caller.note_failure(file, call, failure)
    attempt.record(file, str(failure))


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
        if PRIVATE in result:
            raise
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
        async with asyncio.timeout(settings.DATABASE_TIMEOUT_SECONDS):
            return await for_case(call.case_id, locked)
    except TimeoutError as error:
        raise DatabaseDown("no answer in time") from error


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
