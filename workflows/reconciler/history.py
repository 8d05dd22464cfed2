"""Temporal's side: which workflows there are, and what one's history says about its case."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from django.conf import settings
from temporalio.api.enums.v1 import EventType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflowservice.v1 import ListWorkflowExecutionsRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from underwriting.record.messages import CallResult, CaseState
from underwriting.record.workflow_ids import workflow_id
from workflows.client import RPC_TIMEOUT
from workflows.encryption import is_encrypted
from workflows.messages import CaseStart

ENDINGS = {
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED: "completed",
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED: "was terminated",
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED: "was cancelled",
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED: "failed",
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_TIMED_OUT: "timed out",
}
# What a history ends with while its workflow waits and no workflow task is due.
AT_REST = (
    EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED,
    EventType.EVENT_TYPE_MARKER_RECORDED,
    EventType.EVENT_TYPE_TIMER_STARTED,
    EventType.EVENT_TYPE_TIMER_CANCELED,
)
TASK_RESULTS = (
    EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED,
    EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED,
)


@dataclass(frozen=True)
class History:
    """A case's latest run. Earlier runs hand on all that matters in its input."""

    run_id: str
    ending: str = ""  # finishes the sentence "The workflow …"; empty while it runs
    state: CaseState | None = None  # the last answer of the database step
    decisions_seen: int = 0
    at_rest: bool = False  # nothing is under way that would bring `state` up to date
    failing_since: datetime | None = None  # when its workflow task failed, with no success since
    readable: bool = True
    forged: bool = False  # started with no key, or with another case's input


async def read_history(client: Client, case_id: str) -> History | None:
    handle = client.get_workflow_handle(workflow_id(case_id))
    try:
        events = (await handle.fetch_history(rpc_timeout=RPC_TIMEOUT)).events
    except RPCError as error:
        if error.status == RPCStatusCode.NOT_FOUND:
            return None
        raise
    started, last = events[0].workflow_execution_started_event_attributes, events[-1]
    run_id, ending = started.original_execution_run_id, ENDINGS.get(last.event_type, "")
    steps = [event.marker_recorded_event_attributes for event in events if _is_advance(event)]
    if not (started.input.payloads and all(map(is_encrypted, started.input.payloads))):
        return History(run_id, ending, forged=True)
    try:
        [start] = await client.data_converter.decode(started.input.payloads, [CaseStart])
        state = await _last_state(client, events)
    except (KeyError, ValueError, RuntimeError):
        return History(run_id, ending, readable=False)
    if start.first.case_id != case_id:
        return History(run_id, ending, forged=True)
    waits = bool(state and not state.calls and "result" in steps[-1].details)
    return History(
        run_id,
        ending,
        state,
        decisions_seen=state.decision_count if state else start.first.decisions_seen,
        at_rest=waits and last.event_type in AT_REST,
        failing_since=_failing_since([each for each in events if each.event_type in TASK_RESULTS]),
    )


def _is_advance(event: HistoryEvent) -> bool:
    return event.marker_recorded_event_attributes.marker_name == "core_local_activity"


async def _last_state(client: Client, events: Sequence[HistoryEvent]) -> CaseState | None:
    """From `advance`, or from a call that took the case further as it stored its result."""
    decode = client.data_converter.decode
    state: CaseState | None = None
    for event in reversed(events):
        if _is_advance(event):
            if answer := event.marker_recorded_event_attributes.details.get("result"):
                [state] = await decode(answer.payloads, [CaseState])
        elif payloads := event.activity_task_completed_event_attributes.result.payloads:
            [news] = await decode(payloads, [CallResult | None])  # type: ignore[list-item]
            state = news and news.state
        if state:
            break
    return state


def _failing_since(task_results: list[HistoryEvent]) -> datetime | None:
    since = None
    for event in task_results:
        failed = event.event_type == EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED
        since = (since or event.event_time.ToDatetime(UTC)) if failed else None
    return since


async def running_cases(client: Client) -> set[str]:
    return await _listed(client, "ExecutionStatus = 'Running'")


async def cases_ended_since(client: Client, since: datetime) -> set[str]:
    # Where the index is kept in SQL, a running workflow counts as closing in the year 9999.
    ended = f"CloseTime >= '{since.isoformat()}' AND ExecutionStatus != 'Running'"
    return await _listed(client, ended)


async def _listed(client: Client, condition: str) -> set[str]:
    """From Temporal's visibility index, which lags: this finds suspects, and proves nothing."""
    request = ListWorkflowExecutionsRequest(
        namespace=client.namespace,
        query=f"WorkflowType = 'Case' AND TaskQueue = '{settings.TASK_QUEUE}' AND {condition}",
        page_size=1000,
    )
    prefix, case_ids = workflow_id(""), set()
    while True:
        # The client's own listing builds an object for each workflow, at several times the cost.
        page = await client.workflow_service.list_workflow_executions(
            request, retry=True, timeout=6 * RPC_TIMEOUT
        )
        ids = (listed.execution.workflow_id for listed in page.executions)
        case_ids |= {each.removeprefix(prefix) for each in ids if each.startswith(prefix)}
        if not page.next_page_token:
            return case_ids
        request.next_page_token = page.next_page_token
