"""Offering a loan on other terms, and the applicant's answer."""

from django.utils import timezone

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Refused
from underwriting.cases.actions.arguments import Arguments, ReasonCodes, ReplyBy
from underwriting.cases.actions.steps import (
    await_applicant,
    await_conditions,
    awaited_decision,
    check_may_lend,
    check_not_barred,
    check_reasons,
    check_reply_date,
    close_as,
    close_as_incomplete,
    lend,
    take_as_complete,
)
from underwriting.cases.conditions import follow_rules, open_conditions
from underwriting.cases.lifecycle import close
from underwriting.cases.terms import asked_terms, assess_loan, assess_signed
from underwriting.lending.deadlines import USUAL_WAIT
from underwriting.lending.policy import Amount, Months
from underwriting.models import NoticeKind, Outcome, Status, User, VerdictCause
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord


class OfferedTerms(Arguments):
    amount: Amount
    term_months: Months
    respond_by: ReplyBy
    reasons: ReasonCodes  # a counteroffer turns down what was asked, as a denial does


def _check_offer(record: CaseRecord, order: Order[OfferedTerms]) -> None:
    offer, asked = order.arguments, asked_terms(record.case, record.pinned_policy.policy)
    if (offer.amount, offer.term_months) == (asked.amount, asked.term_months):
        raise Refused("These are the terms that were asked for: approve them instead.")
    if offer.amount > asked.amount:
        raise Refused("A counteroffer is never for more than was asked.")
    check_not_barred(record, assess_loan(record, offer.amount, offer.term_months))
    check_reasons(order)
    check_reply_date(offer.respond_by)


def _make_offer(file: CaseFile, order: Order[OfferedTerms]) -> None:
    offer = order.arguments
    follow_rules(file, assess_loan(file, offer.amount, offer.term_months))
    await_applicant(file, offer.respond_by, NoticeKind.COUNTEROFFER, actor=order.command.actor)


def _lapse(file: CaseFile) -> None:
    if file.case.conditions_due:  # it was accepted
        close_as_incomplete(file)
    else:
        close(file, Outcome.DENIED, "The counteroffer lapsed.", notice=NoticeKind.ADVERSE_ACTION)


COUNTEROFFER = Action(
    name="counteroffer",
    arguments=OfferedTerms,
    label="Counteroffer",
    button="Make the counteroffer",
    done="made a counteroffer",
    shortcut="c",
    check_case=check_may_lend,
    check_arguments=_check_offer,
    answers_review=True,
    loan=lambda record, offer: assess_loan(record, offer.amount, offer.term_months),
    effect=_make_offer,
    if_no_answer=_lapse,
)


def _check_offer_is_open(record: CaseRecord, user: User) -> None:
    if awaited_decision(record).action != COUNTEROFFER.name:
        raise DoesNotApply("No counteroffer has been made.")
    if record.case.conditions_due:
        accepted = "The counteroffer has been accepted, and waits for its conditions."
        raise DoesNotApply(accepted, VerdictCause.STALE)


def _check_may_accept(record: CaseRecord, user: User) -> None:
    """An offer made before an upgrade, or before a late report, may be one that is barred."""
    _check_offer_is_open(record, user)
    check_not_barred(record, assess_signed(record, awaited_decision(record)))


def _accept(file: CaseFile, order: Order[Arguments]) -> None:
    offer = awaited_decision(file)
    if open_conditions(file.case):
        take_as_complete(file.case, order.command.submitted_at)
        await_conditions(file, timezone.localdate() + USUAL_WAIT, actor=order.command.actor)
    else:
        lend(file, order, assess_signed(file, offer), offer)


ACCEPT_OFFER = Action(
    name="accept_offer",
    arguments=Arguments,
    label="Offer accepted",
    button="Record the acceptance",
    done="recorded that the counteroffer was accepted",
    explanation="The loan is approved on the terms offered, subject to any open conditions.",
    statuses=(Status.AWAITING_APPLICANT,),
    check_case=_check_may_accept,
    effect=_accept,
)

REFUSE_OFFER = Action(
    name="refuse_offer",
    arguments=Arguments,
    label="Offer refused",
    button="Record the refusal",
    done="recorded that the counteroffer was refused",
    explanation="The case closes as denied, and an adverse action notice is owed.",
    is_adverse=True,
    statuses=(Status.AWAITING_APPLICANT,),
    check_case=_check_offer_is_open,
    effect=lambda file, order: close_as(file, order, Outcome.DENIED, NoticeKind.ADVERSE_ACTION),
)
