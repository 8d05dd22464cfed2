"""Getting a blocked case moving again."""

from django.utils import timezone

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Whose
from underwriting.cases.actions.arguments import Arguments
from underwriting.cases.actions.steps import wait_until
from underwriting.cases.lifecycle import resume, start_round
from underwriting.evidence.gathering import evidence_wanted
from underwriting.lending.deadlines import notice_due
from underwriting.models import LACKS_EVIDENCE, Blocker, EventKind, Review, Role, Status, User
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord, round_decision


def _check_lacks_evidence(record: CaseRecord, user: User) -> None:
    if record.case.blocked_on not in LACKS_EVIDENCE:
        raise DoesNotApply("Only missing evidence can be set aside.")


def _take(file: CaseFile, order: Order[Arguments]) -> None:
    file.case.evidence_waived = [*file.case.evidence_waived, *evidence_wanted(file)]
    resume(file, actor=order.command.actor)


TAKE = Action(
    name="take",
    arguments=Arguments,
    label="Decide without it",
    button="Open a review",
    done="took the case without the missing evidence",
    explanation=(
        "Opens a review with the missing evidence on record. Lending will need a second signature."
    ),
    statuses=(Status.BLOCKED,),
    check_case=_check_lacks_evidence,
    effect=_take,
    safe_to_lose=True,
)


def _retry(file: CaseFile, order: Order[Arguments]) -> None:
    case, command = file.case, order.command
    cause, decision = case.blocked_on, round_decision(case)
    if cause != Blocker.DIVERGED and decision and decision.respond_by:
        # The applicant holds an offer or a request, and a fault of ours does not take it back.
        wait_until(file, case.conditions_due or decision.respond_by)
        file.log(EventKind.RESUMED, actor=command.actor, cause=cause)
    elif cause == Blocker.DIVERGED or Review.objects.filter(pk=case.review_id).exists():
        case.notice_owed, case.due_on = "", case.due_on or notice_due(timezone.localdate())
        start_round(file, command.rationale, actor=command.actor)
    else:
        resume(file, actor=command.actor)


RETRY = Action(
    name="retry",
    arguments=Arguments,
    label="Retry",
    button="Retry the case",
    done="retried the case",
    explanation="Puts the case back to work now.",
    statuses=(Status.BLOCKED,),
    roles=(Role.ENGINEER, Role.SUPERVISOR),
    whose=Whose.ANYONE,
    decides=False,
    effect=_retry,
    safe_to_lose=True,
)
