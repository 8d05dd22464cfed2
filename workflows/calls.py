"""The activity that makes one call to a provider of evidence or to the model."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from temporalio import activity
from temporalio.exceptions import ApplicationError

from underwriting.agent.advancing import Advancer
from underwriting.evidence.credit_orders import halt_if_forgotten, is_order
from underwriting.plumbing.services import CallFailed
from underwriting.record.callers import PRIVATE, Caller
from underwriting.record.casefile import open_case
from underwriting.record.messages import MODEL, Call, CallResult
from workflows.attempts import Attempt, heartbeating, is_own_workflow
from workflows.database import DatabaseDown, for_case
from workflows.messages import DATABASE_DOWN
from workflows.order_tally import read_tally, write_tally
from workflows.prepared_calls import PreparedCalls

log = logging.getLogger(__name__)

T = TypeVar("T")

# Asked to wait longer than this, a tool gives up for now and the case is tried again later. The
# model gets no later try, so it waits for as long as its own time limit allows.
LONGEST_WAIT_SECONDS = 30
SHARE_SPENT_QUEUEING = 0.1  # of a call's time limit
PAUSE_SECONDS = 1  # before a call that the database failed is made again


def call_activity(
    kind: str, callers: Mapping[str, Caller], prepared: PreparedCalls
) -> Callable[..., Any]:
    @activity.defn(name=kind)
    async def call_out(call: Call) -> CallResult | None:
        if not is_own_workflow(call.case_id):
            return None
        attempt = (_OrderAttempt if is_order(call) else _CallAttempt)(call, callers, prepared)
        async with heartbeating():
            try:
                return await attempt.make()
            except DatabaseDown as error:
                await asyncio.sleep(PAUSE_SECONDS)
                raise ApplicationError(str(error), type=DATABASE_DOWN, non_retryable=True) from None
            except CallFailed as error:
                failure = error
            except Exception as error:
                log.exception("A call hit a fault", extra={"case_id": call.case_id})
                failure = CallFailed(f"unexpected {type(error).__name__}")
            with suppress(DatabaseDown):
                await _in_time(call, partial(attempt.note_failure, failure))
        wait = failure.retry_after_seconds
        raise ApplicationError(
            str(failure),
            wait,
            type=CallFailed.__name__,
            non_retryable=not failure.retry or (kind != MODEL and wait > LONGEST_WAIT_SECONDS),
            next_retry_delay=timedelta(seconds=wait) if wait else None,
        )

    return call_out


class _CallAttempt(Attempt):
    def __init__(self, call: Call, callers: Mapping[str, Caller], prepared: PreparedCalls) -> None:
        super().__init__()
        self._call, self._caller, self._prepared = call, callers[call.kind], prepared
        self._advancer = Advancer(callers, self.record, prepared.add)

    async def make(self) -> CallResult | None:
        """None tells the workflow to look at the record again. The call found no turn, was no
        longer needed, or stored its result while the case still waits for something else."""
        call, caller = self._call, self._caller
        if not await self._wait_for_turn():
            return None
        try:
            if (request := await self._request()) is None:
                return None
            result = await caller.perform(call, request)
        finally:
            caller.turns.release()
        try:
            state = await _in_time(call, partial(self._advancer.store_and_go_on, call, result))
        except DatabaseDown:
            if PRIVATE in result:
                raise
            return CallResult(call=call, result=result)
        return CallResult(call=call, state=state) if state else None

    def note_failure(self, failure: CallFailed) -> None:
        with open_case(self._call.case_id) as file:
            self._caller.note_failure(file, self._call, failure)
            self.record(file, str(failure))

    async def _wait_for_turn(self) -> bool:
        """Waits until fewer than the provider's limit of calls are under way. False if it gave up.

        Time in this queue must not count as a failed attempt. So a first attempt soon gives up,
        and the workflow asks for the call afresh. A retry waits on: asking afresh would restore
        its attempts, and a failing provider would be tried for ever.
        """
        limit = self._info.start_to_close_timeout
        patience = limit.total_seconds() * SHARE_SPENT_QUEUEING if limit and self.is_first else None
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                return await self._caller.turns.acquire()
        return False

    async def _request(self) -> Any:
        ready = self._prepared.take(self._call) if self.is_first else None
        return ready or await _in_time(self._call, self._prepare)

    def _prepare(self) -> Any:
        """None if an earlier attempt got the result, which is then not bought again."""
        with open_case(self._call.case_id) as file:
            if self._caller.stored(self._call) is None and not file.case.is_closed:
                return self._caller.prepare(file, self._call)
            self.record(file)
            return None


class _OrderAttempt(_CallAttempt):
    """An order for a credit report is counted in Postgres, then in Temporal, and only then sent."""

    async def _request(self) -> Any:
        call, client = self._call, activity.client()
        if sends := await read_tally(client, call.case_id):
            await _in_time(call, partial(self._halt_if_forgotten, sends))
        if request := await super()._request():
            await write_tally(client, call.case_id, request.sends)
        return request

    def _halt_if_forgotten(self, sends: int) -> None:
        with open_case(self._call.case_id) as file:
            halt_if_forgotten(file.case, sends)


async def _in_time(call: Call, work: Callable[[], T]) -> T:
    """Runs database work under its own limit, so that a hang does not use up the call's time.

    Work that is given up on may still commit. That is safe, as each result is stored only once.
    """
    try:
        async with asyncio.timeout(settings.DATABASE_TIMEOUT_SECONDS):
            return await for_case(call.case_id, work)
    except TimeoutError as error:
        raise DatabaseDown("no answer in time") from error
