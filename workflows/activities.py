"""A case's activities: the database step, and one for each kind of outside call."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError

from underwriting.agent.advancing import Advancer
from underwriting.plumbing.outages import DatabaseTrouble, database_trouble
from underwriting.record.callers import Caller
from underwriting.record.messages import Advance, CaseState
from workflows.attempts import Attempt, is_own_workflow
from workflows.calls import call_activity
from workflows.database import DatabaseDown, for_case
from workflows.messages import DATABASE_DOWN, REFUSED
from workflows.prepared_calls import PreparedCalls


def activities(callers: Mapping[str, Caller]) -> list[Callable[..., Any]]:
    prepared = PreparedCalls(callers)

    @activity.defn
    async def advance(order: Advance) -> CaseState:
        if not is_own_workflow(order.case_id):
            return CaseState(status=REFUSED, closed=True)
        step = partial(Advancer(callers, Attempt().record, prepared.add).advance, order)
        try:
            return await for_case(order.case_id, step)
        except DatabaseDown as error:
            # Quick retries would keep a thread waiting on the lock. The workflow pauses instead.
            locked = database_trouble(error) == DatabaseTrouble.LOCKED
            raise ApplicationError(str(error), type=DATABASE_DOWN, non_retryable=locked) from None

    return [advance, *(call_activity(kind, callers, prepared) for kind in callers)]
