"""Deciding whether a case and its workflow really disagree, or one is only a little behind."""

from dataclasses import dataclass

from underwriting.models import Blocker, Status
from underwriting.models import DivergenceKind as Kind
from underwriting.record.messages import CaseState
from workflows.reconciler.history import History
from workflows.reconciler.record import Standing, is_overdue

REPAIR = "Run `reconcile --repair`, or let a worker's next pass do it."
NEEDS_WORKER = "It is being delivered. Check that a worker is running and can reach both servers."
NEEDS_SUPERVISOR = (
    "A supervisor finds out what the applicant was told, then retries or cancels the case."
)
NEEDS_APPLICATION = (
    "Enter or import the application again under its old reference. If it does not belong "
    "here, delete the workflow in Temporal."
)
NEEDS_KEY = "Put the key that encrypted it back in UNDERWRITING_PAYLOAD_KEYS."
NEEDS_FIX = (
    "See the worker's log, and roll back or fix the release. Or terminate the workflow in "
    "Temporal, and it will be started again from the record."
)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    detail: str
    next_step: str

    @property
    def is_repairable(self) -> bool:
        return self.next_step == REPAIR


def diagnose(case: Standing | None, history: History | None) -> Finding | None:
    if case is None:
        return None if history is None else _without_case(history)
    if case.closed_at and (history is None or history.ending):
        return None  # Nothing more is owed, and Temporal forgets ended workflows in time.
    if history and history.forged:
        detail = "A workflow that this installation did not start holds the case's workflow id."
        return Finding(Kind.WORKFLOW_STUCK, detail, REPAIR)
    if history and not history.readable:
        return Finding(Kind.WORKFLOW_STUCK, "Its history cannot be read.", NEEDS_KEY)
    blocked = case.blocked_on == Blocker.DIVERGED
    seen = history.decisions_seen if history else 0
    if seen > case.decision_count and not (blocked or case.closed_at):
        detail = (
            f"Temporal has seen {seen} decision(s), and the database has {case.decision_count}."
        )
        return Finding(Kind.LOST_DECISION, detail, REPAIR)
    finding = _without_workflow(case) if history is None else _compare(case, history)
    if blocked and not finding:
        return Finding(Kind.LOST_DECISION, "The case is blocked.", NEEDS_SUPERVISOR)
    return finding


def _without_case(history: History) -> Finding:
    detail = (
        f"The workflow {history.ending or 'is running'} and has seen "
        f"{history.decisions_seen} decision(s), but the database has no such case."
    )
    return Finding(Kind.NO_CASE, detail, NEEDS_APPLICATION)


def _without_workflow(case: Standing) -> Finding | None:
    last_news = case.command_sent_at or case.changed_at
    if case.in_line or (case.delivery_owed and not is_overdue(last_news)):
        return None
    detail = f"The case is {case.status}, and Temporal has no workflow for it."
    return Finding(Kind.NO_WORKFLOW, detail, _wake(case))


def _compare(case: Standing, history: History) -> Finding | None:
    if history.ending:
        detail = f"The workflow {history.ending}, and the case is still {case.status}."
        return Finding(Kind.WORKFLOW_ENDED, detail, REPAIR)
    if is_overdue(history.failing_since):
        return Finding(Kind.WORKFLOW_STUCK, "Its workflow task keeps failing.", NEEDS_FIX)
    if case.command_sent_at:
        if case.delivery_owed and not is_overdue(case.command_sent_at):
            return None
        detail = f"A command sent at {case.command_sent_at:%Y-%m-%d %H:%M:%S} UTC has no verdict."
        return Finding(Kind.UNANSWERED_COMMAND, detail, _wake(case))

    state = history.state
    if state is None or case.in_line:
        return None
    detail = (
        f"The history has {state.status} in round {state.round} at revision {state.revision}; "
        f"the database has {case.status} in round {case.round} at revision {case.revision}."
    )
    # A step commits before Temporal hears of it, so the database is never merely late.
    if state.revision > case.revision or state.round > case.round:
        return Finding(Kind.PROJECTION_BEHIND, detail, _wake(case))
    on_its_way = (case.delivery_owed or not history.at_rest) and not is_overdue(case.changed_at)
    if _course(state) != _course(case) and not on_its_way:
        return Finding(Kind.HISTORY_BEHIND, detail, _wake(case))
    return None


def _course(case: Standing | CaseState) -> tuple[object, ...]:
    """The fields to compare. The revision is not one, as claims and notes raise it unseen."""
    # While evidence is gathered, each "not ready yet" moves the timer before the workflow hears.
    timer = None if case.status in (Status.RUNNING, Status.BLOCKED) else case.wake_at
    return case.status, case.round, case.decision_count, timer


def _wake(case: Standing) -> str:
    return NEEDS_WORKER if case.delivery_owed else REPAIR
