"""The turns that a case takes between intake and its ending, other than opening a review."""

from typing import Any

from django.utils import timezone

from underwriting.models import (
    SYSTEM,
    Blocker,
    EventKind,
    NoticeKind,
    Outcome,
    Status,
    WorkflowMetric,
)
from underwriting.record.casefile import CaseFile


def block(file: CaseFile, cause: Blocker, detail: str) -> None:
    case = file.case
    if (case.blocked_on, case.blocked_detail) != (cause, detail):
        if case.blocked_on != cause:  # Other words for the same cause do not restart its age.
            file.move(Status.BLOCKED)
        case.blocked_on, case.blocked_detail = cause, detail
        file.log(EventKind.BLOCKED, reason=detail, cause=cause)


def resume(file: CaseFile, *, actor: str = SYSTEM) -> None:
    """Puts a queued or blocked case to work."""
    if file.case.status == Status.QUEUED:
        file.move(Status.RUNNING)
        file.log(EventKind.STARTED)
    elif file.case.status == Status.BLOCKED:
        cause = file.case.blocked_on
        file.move(Status.RUNNING)
        file.log(EventKind.RESUMED, actor=actor, cause=cause)


def start_round(file: CaseFile, reason: str, *, actor: str = SYSTEM, repin: bool = False) -> None:
    """Makes the open review stale. With `repin`, the round takes the policy then in force."""
    case = file.case
    file.move(Status.RUNNING)
    case.round += 1
    case.evidence_to_refresh, case.evidence_waived, case.evidence_failures = [], [], 0
    case.conditions_due = None
    if repin:
        case.policy_version = None
    file.log(EventKind.ROUND_STARTED, actor=actor, reason=reason, round=case.round)


def close(
    file: CaseFile,
    outcome: Outcome | None,
    reason: str,
    *,
    actor: str = SYSTEM,
    notice: NoticeKind | None = None,
) -> None:
    """Ends the case; with no outcome it is cancelled. An owed notice keeps the clock running."""
    case = file.case
    file.move(Status.COMPLETED if outcome else Status.CANCELLED)
    case.outcome, case.closed_at, case.notice_owed = outcome or "", case.status_since, notice or ""
    ending: dict[str, Any] = {"status": case.status, "outcome": case.outcome}
    if notice is None:
        if case.due_on and case.due_on < timezone.localdate():
            ending["missed_deadline"] = str(case.due_on)  # stopping the clock must not hide it
        case.due_on = None
    file.log(EventKind.CLOSED, actor=actor, reason=reason, **ending)
    spent = case.milliseconds_by_status
    file.add(
        WorkflowMetric(
            id=case.id,
            case_id=case.id,
            rounds=case.round,
            queued_ms=spent.get(Status.QUEUED, 0),
            agent_ms=spent.get(Status.RUNNING, 0),
            blocked_ms=spent.get(Status.BLOCKED, 0),
            review_ms=spent.get(Status.AWAITING_REVIEW, 0),
            applicant_ms=spent.get(Status.AWAITING_APPLICANT, 0),
            closed_at=case.closed_at,
        )
    )
