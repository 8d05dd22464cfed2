"""The checks and effects that several actions share."""

from datetime import date, datetime, timedelta
from typing import Any

from django.utils import timezone

from underwriting.cases.actions.action import Order, Refused
from underwriting.cases.bars import lending_bars, uncleared_hits
from underwriting.cases.conditions import conditions_of, open_conditions, settle_conditions
from underwriting.cases.lifecycle import close
from underwriting.cases.terms import assess_loan, usual_rate
from underwriting.evidence.gathering import latest_evidence
from underwriting.lending.conditions import Standing
from underwriting.lending.deadlines import LONGEST_WAIT_DAYS, end_of_day, notice_due
from underwriting.lending.exceptions import exceptions_of
from underwriting.lending.loans import Assessment
from underwriting.lending.rules import Recommendation
from underwriting.models import (
    Case,
    Decision,
    DenialReason,
    EventKind,
    Lender,
    NoticeKind,
    Outcome,
    Override,
    QualityLot,
    Status,
    User,
)
from underwriting.models.base import stored_dti
from underwriting.plumbing.prepared import rows_with
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord


def check_may_lend(record: CaseRecord, user: User) -> None:
    if bars := uncleared_hits(record):
        raise Refused(bars[0])


def check_not_barred(record: CaseRecord, loan: Assessment) -> None:
    if bars := lending_bars(record, loan):
        raise Refused(bars[0])


def check_reasons(order: Order[Any]) -> None:
    """A reason that was retired after the first signature still stands for the second."""
    codes = order.arguments.reasons
    listed = DenialReason.objects.filter(code__in=codes)
    if (listed if order.countersigned_by else listed.filter(active=True)).count() != len(codes):
        raise Refused("Choose each reason once, from the list.")


def check_reply_date(last_day: date) -> None:
    today = timezone.localdate()
    if not today < last_day <= today + timedelta(days=LONGEST_WAIT_DAYS):
        raise Refused(f"Give the applicant between 1 and {LONGEST_WAIT_DAYS} days to answer.")


def carry_out(file: CaseFile, order: Order[Any]) -> None:
    # While the applicant is awaited, the round's review has its answer already.
    if order.action.answers_review and file.case.status != Status.AWAITING_APPLICANT:
        _store_decision(file, order)
    order.action.effect(file, order)


def _store_decision(file: CaseFile, order: Order[Any]) -> None:
    case, command = file.case, order.command
    review = None if case.status == Status.BLOCKED else file.review
    codes = getattr(order.arguments, "reasons", ())
    wording = DenialReason.objects.in_bulk(codes)
    decision = Decision(
        id=Decision.id_for(case.id, case.round),
        case_id=case.id,
        review=review,
        command_id=command.id,
        action=order.action.decided_as or command.action,
        batch=getattr(order.arguments, "batch", ""),
        decided_by=command.actor,
        countersigned_by=order.countersigned_by,
        rationale=command.rationale,
        recommendation=case.recommendation if review else "",
        reasons=[{"code": code, "text": wording[code].text} for code in codes],
        respond_by=getattr(order.arguments, "respond_by", None),
    )
    if loan := order.loan(file):
        check_not_barred(file, loan)  # again, so that no action can lend by forgetting to
        decision.amount, decision.term_months = loan.terms.amount, loan.terms.term_months
        decision.annual_rate, decision.fee = loan.terms.annual_rate, loan.terms.fee
        decision.monthly_payment, decision.dti = loan.monthly_payment, stored_dti(loan.dti)
        if loan.recommendation is Recommendation.DECLINE:
            decision.override = Override.LOW_SIDE
    elif review and codes and not assess_loan(file).missed:
        decision.override = Override.HIGH_SIDE
    seen = [review] if review else list(latest_evidence(file).values())
    file.log(EventKind.DECIDED, decision, actor=command.actor, covers=seen, action=command.action)
    if loan or codes:  # it lends or denies, and does not only ask for more
        file.add(QualityLot.cast_for(decision, case))


def close_as(
    file: CaseFile, order: Order[Any], outcome: Outcome | None, notice: NoticeKind | None = None
) -> None:
    close(file, outcome, order.command.rationale, actor=order.command.actor, notice=notice)


def lend(
    file: CaseFile, order: Order[Any], loan: Assessment, signed: Decision | None = None
) -> None:
    """The one way to close a case as approved. Any condition that is still open is waived.

    `signed` is the offer or conditional approval that this completes.
    """
    check_not_barred(file, loan)
    case = file.case
    signer = signed.decided_by if signed else order.command.actor
    second = signed.countersigned_by if signed else order.countersigned_by
    settle_conditions(file, [it.name for it in open_conditions(case)], Standing.WAIVED, signer)
    missed = exceptions_of(loan, conditions_of(case), usual_rate(case, loan), signer, second)
    case.exceptions = [exception.as_json() for exception in missed]
    case.monthly_payment, case.dti = loan.monthly_payment, stored_dti(loan.dti)
    # Regulation B lets an approval be told in any way, but the credit score disclosure that goes
    # with a price grid must be in writing (12 CFR 1022.74(e)).
    if file.pinned_policy.policy.prices or not rows_with(Lender, tells_of_approvals=True):
        close_as(file, order, Outcome.APPROVED, NoticeKind.APPROVAL)
        return
    close_as(file, order, Outcome.APPROVED)
    case.notified_on = timezone.localdate(case.closed_at)
    reason = "The lender has chosen that its own system tells applicants of approvals."
    file.log(EventKind.NOTICE_LEFT_TO_LENDER, reason=reason)


def close_as_incomplete(file: CaseFile) -> None:
    """Closes a case whose applicant did not answer in time.

    If the letter that asked them was never sent, they are owed an adverse action notice.
    """
    notice = NoticeKind.ADVERSE_ACTION if file.case.notice_owed else None
    failed_to = "meet the conditions" if file.case.conditions_due else "reply"
    close(file, Outcome.INCOMPLETE, f"The applicant did not {failed_to} in time.", notice=notice)


def take_as_complete(case: Case, replied_at: datetime) -> None:
    """The application is complete again, so the 30 days start again, unless they had run out."""
    replied_on = timezone.localdate(replied_at)
    case.notice_owed = ""
    if case.due_on is None or replied_on <= case.due_on:
        case.due_on = notice_due(replied_on)


def await_conditions(file: CaseFile, last_day: date, *, actor: str) -> None:
    file.case.conditions_due = last_day
    await_applicant(file, last_day, NoticeKind.CONDITIONAL_APPROVAL, actor=actor)


def await_applicant(file: CaseFile, last_day: date, notice: NoticeKind, *, actor: str) -> None:
    wait_until(file, last_day)
    file.case.notice_owed = notice
    file.log(EventKind.AWAITING_APPLICANT, actor=actor, respond_by=str(last_day))


def wait_until(file: CaseFile, last_day: date) -> None:
    deadline = end_of_day(last_day, timezone.get_default_timezone())
    if file.case.status != Status.AWAITING_APPLICANT:  # an accepted offer may go on waiting
        file.move(Status.AWAITING_APPLICANT)
    file.case.wake_at = deadline


def awaited_decision(record: CaseRecord) -> Decision:
    """The offer, conditional approval or request for items that the applicant has yet to answer."""
    return Decision.objects.get(review_id=record.case.review_id)
