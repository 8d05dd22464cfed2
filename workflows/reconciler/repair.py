"""Mending a divergence. A repair blocks, wakes or restarts a case, and never decides anything."""

from functools import partial
from typing import Any

from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy

from underwriting.agent.advancing import LOST_DECISION
from underwriting.cases.lifecycle import block
from underwriting.models import Blocker, Delivery, DivergenceKind, EventKind, Lane
from underwriting.record import deliveries
from underwriting.record.casefile import open_case
from workflows.client import start_case
from workflows.database import for_case
from workflows.reconciler.diagnosis import Finding
from workflows.reconciler.history import History


async def repair(
    client: Client,
    case_id: str,
    finding: Finding,
    history: History | None,
    *,
    revision: int,
    actor: str,
) -> bool:
    """False if the case has moved on from `revision`, as when another reconciler came first."""
    run_id = history.run_id if history else ""
    record = partial(_record_repair, case_id, finding, run_id, revision, actor)
    if not await for_case(case_id, record):
        return False
    if history and (history.ending or history.forged):
        await start_case(
            client,
            case_id,
            decisions_seen=history.decisions_seen,
            id_reuse_policy=WorkflowIDReusePolicy.ALLOW_DUPLICATE,
            id_conflict_policy=(
                WorkflowIDConflictPolicy.TERMINATE_EXISTING
                if history.forged
                else WorkflowIDConflictPolicy.USE_EXISTING
            ),
        )
    return True


def _record_repair(case_id: str, finding: Finding, run_id: str, revision: int, actor: str) -> bool:
    """Leaves a delivery, which the dispatcher pursues until the workflow has acted.

    Bulk slots pace it, so that restarting every open case does not hold up anyone's command.
    """
    with open_case(case_id) as file:
        case = file.case
        data: dict[str, Any] = {"finding": finding.kind.value, "run": run_id}
        if case.revision != revision:
            return False
        owed = Delivery.objects.filter(case=case).exists()
        # The restart can fail after this has committed. Trying it again is the same repair.
        last_event = case.events.filter(number=case.event_count)
        if not (owed and last_event.filter(kind=EventKind.REPAIRED, data=data).exists()):
            file.log(EventKind.REPAIRED, actor=actor, reason=finding.detail, **data)
        if finding.kind == DivergenceKind.LOST_DECISION:
            block(file, Blocker.DIVERGED, LOST_DECISION)
        if not owed:
            deliveries.send(case_id, Lane.COMMAND if case.pending_command_id else Lane.BULK)
    return True
