"""One workflow per case. It sequences and waits; the stored record says what comes next."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, is_cancelled_exception

from underwriting.record.messages import MODEL, Advance, Call, CallResult, CaseState
from workflows import progress
from workflows.messages import DATABASE_DOWN, CaseStart

# With the workflow task's timeout, this sets how soon work resumes after a worker is killed.
HEARTBEAT_TIMEOUT = timedelta(seconds=4)
LONGEST_PAUSE_SECONDS = 8


@workflow.defn(name="Case")
class CaseWorkflow:
    @workflow.init
    def __init__(self, start: CaseStart) -> None:
        self.start = start
        self.decisions_seen = start.first.decisions_seen
        self.woken = False

    @workflow.signal
    def wake(self, *ids: RawValue) -> None:
        """Only a prompt to look. What is settled is the stored command, so a forged or malformed
        Signal can do nothing."""
        self.woken = True

    @workflow.run
    async def run(self, start: CaseStart) -> CaseState:
        case = await self.advance(*start.first.results)
        while not case.closed:
            if case.calls:
                case = await self.gather(case.calls)
            else:
                await self.wait_for_people(case)
                case = await self.advance()
        return case

    async def wait_for_people(self, case: CaseState) -> None:
        seconds = max((case.wake_at - workflow.now()).total_seconds(), 1) if case.wake_at else None
        await self.wait_until_woken(seconds, progress.of_wait(case))

    async def gather(self, calls: tuple[Call, ...]) -> CaseState:
        """Makes the calls side by side. A command that comes meanwhile does not wait for them."""
        under_way = asyncio.gather(*map(self.call_out, calls))
        # Calls that are abandoned end in an error, which asyncio logs unless it has been read.
        under_way.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        undisturbed = True
        while True:
            workflow.set_current_details(progress.of_calls(*calls))
            await workflow.wait_condition(lambda: under_way.done() or self.woken)
            if under_way.done():
                results = list(filter(None, under_way.result()))
                if undisturbed and (case := self.state_left_by(results)):
                    return case
                return await self.advance(*results)
            undisturbed = False
            case = await self.advance()
            if not any(call in calls for call in case.calls):
                under_way.cancel()
                return case

    def state_left_by(self, results: list[CallResult]) -> CaseState | None:
        """The last call to finish takes the case further as it stores its result. That saves an
        `advance`, unless there is other news: a failure, a Signal or a restored database."""
        if self.woken or len(results) != 1 or not (case := results[0].state):
            return None
        return case if case.decision_count == self.decisions_seen else None

    async def call_out(self, call: Call) -> CallResult | None:
        budget = self.start.budgets.model if call.kind == MODEL else self.start.budgets.tool
        limit = timedelta(seconds=budget.seconds)
        try:
            unstored: CallResult | None = await workflow.execute_activity(
                call.kind,
                call,
                result_type=CallResult | None,  # type: ignore[arg-type]
                activity_id=call.id,
                summary=progress.of_calls(call),
                start_to_close_timeout=limit,
                schedule_to_close_timeout=limit if call.kind == MODEL else None,
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                retry_policy=RetryPolicy(maximum_attempts=budget.attempts),
            )
        except ActivityError as error:
            return _failure_of(call, error)
        return unstored

    async def advance(self, *results: CallResult) -> CaseState:
        """Runs the database step, and tries again until it succeeds."""
        budget, pause = self.start.budgets.database, 1
        order = Advance(
            case_id=self.start.first.case_id, decisions_seen=self.decisions_seen, results=results
        )
        while True:
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(CaseStart(first=order, budgets=self.start.budgets))
            self.woken = False
            workflow.set_current_details(progress.ADVANCING)
            try:
                case: CaseState = await workflow.execute_local_activity(
                    "advance",
                    order,
                    result_type=CaseState,
                    summary=progress.ADVANCING,
                    start_to_close_timeout=timedelta(seconds=budget.seconds),
                    retry_policy=RetryPolicy(
                        initial_interval=timedelta(seconds=0.1), maximum_attempts=budget.attempts
                    ),
                )
            except (ActivityError, ApplicationError) as error:
                if is_cancelled_exception(error):
                    raise
                await self.wait_until_woken(pause, progress.RETRYING)
                pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
            else:
                self.decisions_seen = case.decision_count
                return case

    async def wait_until_woken(self, seconds: float | None, why: str) -> None:
        if not self.woken:
            workflow.set_current_details(why)
            with suppress(TimeoutError):
                await workflow.wait_condition(
                    lambda: self.woken, timeout=seconds, timeout_summary=why
                )


def _failure_of(call: Call, error: ActivityError) -> CallResult | None:
    if is_cancelled_exception(error):
        raise error
    cause = error.cause
    if not isinstance(cause, ApplicationError):
        return CallResult(call=call, failure="no answer in time")
    if cause.type == DATABASE_DOWN:
        return None  # so the call is made again, with all of its attempts
    retry_after: Any = cause.details[0] if cause.details else 0
    return CallResult(call=call, failure=cause.message, retry_after_seconds=retry_after)
