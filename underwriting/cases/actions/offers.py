"""Offering a loan on other terms, and the applicant's answer."""

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Refused
from underwriting.cases.actions.arguments import Arguments, ReasonCodes, ReplyBy
from underwriting.cases.actions.steps import (
    await_applicant,
    awaited_decision,
    check_may_lend,
    check_not_barred,
    check_reasons,
    check_reply_date,
    close_as,
)
from underwriting.cases.lifecycle import close
from underwriting.cases.terms import asked_terms, assess_loan
from underwriting.lending.policy import Amount, Months
from underwriting.models import NoticeKind, Outcome, Status, User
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
    last_day = order.arguments.respond_by
    await_applicant(file, last_day, NoticeKind.COUNTEROFFER, actor=order.command.actor)


def _lapse(file: CaseFile) -> None:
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


def _check_may_accept(record: CaseRecord, user: User) -> None:
    """An offer made before an upgrade, or before a late report, may be one that is barred."""
    _check_offer_is_open(record, user)
    offer = awaited_decision(record)
    check_not_barred(record, assess_loan(record, offer.amount, offer.term_months))


def _accept(file: CaseFile, order: Order[Arguments]) -> None:
    offer = awaited_decision(file)
    file.case.monthly_payment, file.case.dti = offer.monthly_payment, offer.dti
    close_as(file, order, Outcome.APPROVED, NoticeKind.APPROVAL)


ACCEPT_OFFER = Action(
    name="accept_offer",
    arguments=Arguments,
    label="Offer accepted",
    button="Record the acceptance",
    done="recorded that the counteroffer was accepted",
    explanation="The loan is approved on the terms offered.",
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
