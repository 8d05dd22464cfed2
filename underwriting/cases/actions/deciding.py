"""Saying yes or no to the loan that was asked for."""

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Refused
from underwriting.cases.actions.arguments import Arguments, ReasonCodes
from underwriting.cases.actions.rounds import next_round
from underwriting.cases.actions.steps import check_not_barred, check_reasons, close_as, lend
from underwriting.cases.bars import standing_hits, uncleared_hits
from underwriting.cases.conditions import conditions_of
from underwriting.cases.signatures import second_signature_reasons
from underwriting.cases.terms import asked_terms, assess_loan, findings_as_asked, usual_rate
from underwriting.lending.conditions import Standing
from underwriting.lending.facts import Adjustments
from underwriting.lending.figures import CO
from underwriting.lending.kinds import Figure
from underwriting.lending.rules import Recommendation
from underwriting.models import LACKS_POLICY, NoticeKind, Outcome, Status, User, VerdictCause
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord

ALL_PASS = "Every rule passes, and I agree with the recommendation."


def _check_not_verified(record: CaseRecord, user: User) -> None:
    if record.case.identity_verified_by and not uncleared_hits(record):
        raise DoesNotApply("Identity has already been verified.")


def _clear_alerts(file: CaseFile, order: Order[Arguments]) -> None:
    """Records the verification, and clears each OFAC, deceased or address hit.

    A hit is cleared by correcting it to No, so it comes back if a later report raises it.
    """
    case = file.case
    case.identity_verified_by = case.identity_verified_by or order.command.actor
    if hits := standing_hits(file):
        cleared = Adjustments.model_validate({"corrections": {hit.name: False for hit in hits}})
        case.adjustments = case.adjustments_in_force.then(cleared).as_json()
    file.void_proposal("Identity was verified after the first signature.")
    if hits and case.status == Status.AWAITING_REVIEW and _is_prohibited_by(file, hits):
        next_round(file, order)  # or the review's finding would go on barring the loan


def _is_prohibited_by(record: CaseRecord, hits: list[Figure]) -> bool:
    rules = assess_loan(record).prohibitions
    weighed = {needs.figure.name for rule in rules for needs in rule.requirements}
    return any(hit.name.removeprefix(CO) in weighed for hit in hits)


VERIFY_IDENTITY = Action(
    name="verify_identity",
    arguments=Arguments,
    label="Identity verified",
    button="Record the verification",
    done="recorded that identity was verified",
    explanation="Say how you checked each alert shown on this page. That clears them all.",
    statuses=(Status.AWAITING_REVIEW, Status.AWAITING_APPLICANT),
    offered_if=uncleared_hits,
    check_case=_check_not_verified,
    effect=_clear_alerts,
)


def check_may_approve(record: CaseRecord, user: User) -> None:
    check_not_barred(record, assess_loan(record))
    asked = asked_terms(record.case, record.pinned_policy.policy)
    if record.review.policy_check.terms != asked:
        raise Refused(f"The applicant asked for {asked}. Lending on other terms is a counteroffer.")


def is_advised(record: CaseRecord, user: User) -> bool:
    """Apart from any conditions, there is nothing to explain, and one signature is enough."""
    loan = assess_loan(record)
    return (
        record.review.recommendation == loan.recommendation == Recommendation.APPROVE
        and usual_rate(record.case, loan) is None
        and not second_signature_reasons(record, loan, user)
    )


def _approval_rationale(record: CaseRecord, user: User) -> str:
    is_met = all(each.standing is Standing.CLEARED for each in conditions_of(record.case))
    if is_met and is_advised(record, user):
        return ALL_PASS
    return ""


APPROVE = Action(
    name="approve",
    arguments=Arguments,
    label="Approve",
    button="Approve the loan",
    done="approved the loan",
    shortcut="a",
    suggested_rationale=_approval_rationale,
    yields_to_proposal=True,
    check_case=check_may_approve,
    answers_review=True,
    loan=lambda record, arguments: assess_loan(record),
    effect=lambda file, order: lend(file, order, assess_loan(file)),
)


class Denial(Arguments):
    reasons: ReasonCodes
    unreviewed: bool | None = None  # the sender saw the case blocked, with no review


def _check_may_deny(record: CaseRecord, user: User) -> None:
    """The legal clock runs while no policy covers a case, so it must be possible to say no."""
    if record.case.blocked_on and record.case.blocked_on not in LACKS_POLICY:
        raise DoesNotApply("This case must be assessed before it is decided.")


def _check_denial(record: CaseRecord, order: Order[Denial]) -> None:
    if order.arguments.unreviewed and not record.case.blocked_on:
        raise Refused("A policy now covers this case, and it has a review.", VerdictCause.STALE)
    check_reasons(order)


def _denial_rationale(record: CaseRecord, user: User) -> str:
    """Suggested only where rules failed. Any other denial needs the person's own words."""
    concerns = [] if record.case.blocked_on else findings_as_asked(record).concerns
    failed = [str(concern) for concern in concerns if not concern.lacks_a_figure]
    return f"Does not meet policy. {'; '.join(failed)}." if failed else ""


DENY = Action(
    name="deny",
    arguments=Denial,
    label="Deny",
    button="Deny the loan",
    done="denied the loan",
    shortcut="d",
    is_adverse=True,
    suggested_rationale=_denial_rationale,
    statuses=(Status.AWAITING_REVIEW, Status.BLOCKED),
    check_case=_check_may_deny,
    check_arguments=_check_denial,
    answers_review=True,
    effect=lambda file, order: close_as(file, order, Outcome.DENIED, NoticeKind.ADVERSE_ACTION),
)
