"""The parts of each notice that come from the record and the law. Wording cannot remove them."""

from collections.abc import Callable, Iterator

from django.utils import timezone

from underwriting.cases.actions.offers import COUNTEROFFER
from underwriting.cases.terms import asked_terms
from underwriting.lending.evidence import Bureau
from underwriting.lending.key_factors import factors_to_disclose
from underwriting.lending.money import dollars, interest_rate, percent_limit, to_cents
from underwriting.models import Decision, NoticeKind, NoticeWording
from underwriting.notices.credit import CreditUse
from underwriting.notices.draft import Draft
from underwriting.notices.envelope import address_lines
from underwriting.notices.facts import Creditor, Entered
from underwriting.notices.income import IncomeUse
from underwriting.notices.letter import Letter, Section, long_date
from underwriting.notices.score_disclosure import score_disclosure, score_figures
from underwriting.notices.typeface import cannot_print
from underwriting.notices.wording import fill
from underwriting.record.caserecord import CaseRecord


class Blocked(Exception):
    """The notice cannot be made as things stand. The decision is unaffected."""


def compose(draft: Draft) -> Letter:
    """Raises Blocked."""
    if obstacle := draft.obstacle:
        raise Blocked(obstacle)
    case, lender = draft.case, draft.lender
    assert lender, "nothing is missing"
    title, required_parts = KINDS[draft.kind]
    wording = NoticeWording.objects.get(kind=draft.kind)
    values = {
        "applicant_name": draft.addressee,
        "reference": case.reference,
        "amount": dollars(case.amount),
        "purpose": CaseRecord(case).purpose.replace("_", " "),
        "received_on": long_date(case.received_on),
        "lender_name": lender.name,
        "lender_phone": lender.phone,
    }
    priced_on = draft.credit if draft.is_priced_by_risk else None
    letter = Letter(
        title=title,
        dated=timezone.localdate(),
        reference=case.reference,
        sender=(lender.name, *address_lines(lender.address), lender.phone),
        recipient=draft.recipient,
        sections=(
            Section(paragraphs=fill(wording.opening, values)),
            *required_parts(draft, lender),
            Section(paragraphs=fill(wording.closing, values)),
        ),
        enclosures=(score_disclosure(priced_on, draft.entered),) if priced_on else (),
    )
    if unprintable := cannot_print(*letter.texts()):
        raise Blocked(unprintable)
    return letter


def _approval(draft: Draft, lender: Creditor) -> Iterator[Section]:
    accepted = draft.decision.action == COUNTEROFFER.name
    said = "You accepted our offer, and your loan is" if accepted else "Your application is"
    yield Section(
        heading="Our decision",
        paragraphs=(f"{said} approved on these terms:",),
        figures=_terms(draft.decision),
    )
    yield from _payoffs(draft)
    yield Section(paragraphs=(NOT_THE_AGREEMENT,))


def _conditional_approval(draft: Draft, lender: Creditor) -> Iterator[Section]:
    """It also serves as the notice of incompleteness (12 CFR 1002.9(c)(2))."""
    yield Section(
        heading="Our decision",
        paragraphs=("Your loan is approved on these terms, subject to the conditions below:",),
        figures=_terms(draft.decision),
    )
    yield Section(
        heading="What we need",
        list_title="Before we can make the loan, we need:",
        items=draft.items,
    )
    yield from _payoffs(draft)
    yield _when_we_need_it(draft, lender)
    yield Section(
        paragraphs=(
            "If what we receive differs from your application, we may change or withdraw this "
            "approval, and will tell you why in writing.",
            NOT_THE_AGREEMENT,
        )
    )


def _counteroffer(draft: Draft, lender: Creditor) -> Iterator[Section]:
    asked = asked_terms(draft.case, CaseRecord(draft.case).pinned_policy.policy)
    yield Section(
        heading="Our offer",
        paragraphs=(f"We cannot lend you {asked}, but we can offer you this loan instead:",),
        figures=_terms(draft.decision),
    )
    if draft.items:
        subject_to = "If you accept, then before we can make the loan we will need:"
        yield Section(heading="Conditions", list_title=subject_to, items=draft.items)
    yield from _payoffs(draft)
    yield Section(
        heading="How to answer",
        paragraphs=(
            f"To accept, tell us by {_last_day(draft)}. {_reach_us(lender)}",
            "You do not have to accept. If you refuse, or we do not hear from you by that date, "
            "the offer ends and we will write to you with our reasons for declining your "
            "original request.",
            NOT_THE_AGREEMENT,
        ),
    )


def _incompleteness(draft: Draft, lender: Creditor) -> Iterator[Section]:
    yield Section(
        heading="What we need",
        list_title="Your application is incomplete. Before we can decide on it, we need:",
        items=draft.items,
    )
    yield _when_we_need_it(draft, lender)


def _when_we_need_it(draft: Draft, lender: Creditor) -> Section:
    return Section(
        heading="When we need it",
        paragraphs=(
            f"Please get this to us by {_last_day(draft)}. If we do not have it by then, we will "
            "give your application no further consideration.",
            _reach_us(lender),
        ),
    )


def _adverse_action(draft: Draft, lender: Creditor) -> Iterator[Section]:
    several = len(draft.reasons) > 1
    yield Section(
        heading="Our decision",
        paragraphs=(_action_taken(draft), *[APPLIED_JOINTLY] * draft.case.is_joint),
        list_title="Our principal reasons are:" if several else "Our principal reason is:",
        items=draft.reasons,
    )
    if draft.credit and not draft.debt_was_stated:
        yield from _credit_disclosure(draft.credit, draft.entered)
    if draft.income:
        yield _income_disclosure(draft.income, draft.entered, lender)
    yield Section(
        heading="Your right to equal treatment",
        paragraphs=(
            "Under the federal Equal Credit Opportunity Act, a creditor may not discriminate "
            "against a credit applicant on the basis of race, color, religion, national origin, "
            "sex, marital status or age (provided that the applicant has the capacity to enter "
            "into a binding contract); because all or part of the applicant's income comes from "
            "any public assistance program; or because the applicant has, in good faith, "
            "exercised any right under the Consumer Credit Protection Act.",
            f"The federal agency that administers compliance with this law for {lender.name} is:",
        ),
        figures=(("Agency", lender.agency_name), ("Address", _one_line(lender.agency_address))),
    )


def _action_taken(draft: Draft) -> str:
    if draft.went_unanswered:
        return (
            "We have denied your application for credit because we did not have everything that we "
            "needed to decide on it."
        )
    if draft.decision.terms:
        return (
            "We have denied your application for credit on the terms that you asked for. We were "
            "willing to lend on other terms, but that offer was not accepted and has ended."
        )
    return "We are sorry to tell you that we have denied your application for credit."


def _credit_disclosure(credit: CreditUse, entered: Entered) -> Iterator[Section]:
    # A corrected score may be another bureau's than the report's; then both were used.
    bureaus = list(dict.fromkeys(bureau for bureau in (credit.bureau, entered.bureau) if bureau))
    yield _agency_disclosure(
        "Your credit report", list(dict.fromkeys([*bureaus, *credit.other_bureaus]))
    )
    if credit.score is None:
        return
    basis = credit.score_basis or entered.score_basis
    assert basis, "nothing is missing"
    yield Section(
        heading="Your credit score",
        paragraphs=(
            "We also used your credit score, a number worked out from your credit report. It can "
            "change as the information in that report changes.",
        ),
        figures=score_figures(credit.score, basis, bureaus[-1]),
        list_title="The key factors that adversely affected your score, most important first:",
        items=credit.key_factors or factors_to_disclose(entered.key_factors or ()),
    )


def _income_disclosure(income: IncomeUse, entered: Entered, lender: Creditor) -> Section:
    if agency := income.agency or entered.income_agency:
        return _agency_disclosure("Your income and employment report", [agency])
    return Section(
        heading="Information from another source",
        paragraphs=(
            "Our decision was based in whole or in part on information about your income or "
            "employment from an outside source other than a consumer reporting agency.",
            "Under the Fair Credit Reporting Act, you have the right to be told the nature of that "
            "information if you ask us in writing within 60 days of receiving this notice. "
            f"Write to {lender.name}, {_one_line(lender.address)}.",
        ),
    )


def _agency_disclosure(heading: str, bureaus: list[Bureau]) -> Section:
    each = "each" if len(bureaus) > 1 else "the"
    return Section(
        heading=heading,
        paragraphs=(
            f"Our decision was based in whole or in part on information from {each} consumer "
            "reporting agency named below. The agency did not make the decision and cannot tell "
            "you why we made it.",
            "Under the Fair Credit Reporting Act, you have the right to a free copy of your "
            "report if you ask the agency for it within 60 days of receiving this notice. You "
            "also have the right to dispute with the agency the accuracy or completeness of "
            "anything in the report.",
        ),
        figures=tuple(
            figure
            for bureau in bureaus
            for figure in (
                ("Reporting agency", bureau.name),
                ("Address", _one_line(bureau.address)),
                ("Phone", bureau.phone),
            )
        ),
    )


def _payoffs(draft: Draft) -> Iterator[Section]:
    review = draft.decision.review
    if not (review and review.policy_check.facts.paid_off):
        return
    yield Section(
        heading="Debts to be paid off",
        list_title="It is a condition of this loan that you pay off these debts with it:",
        items=tuple(
            str(
                each.model_copy(update={"creditor": "A creditor"})
                if cannot_print(each.creditor)
                else each
            )
            for each in draft.case.adjustments_in_force.payoffs or ()
        ),
    )


def _terms(decision: Decision) -> tuple[tuple[str, str], ...]:
    terms, payment, apr = decision.terms, decision.monthly_payment, decision.apr
    assert terms, "a decision to lend has terms"
    assert payment is not None
    assert apr is not None
    fee = (
        terms.fee and f"{dollars(terms.fee_amount)} ({percent_limit(terms.fee)} of the loan amount)"
    )
    return (
        ("Loan amount", dollars(terms.amount)),
        ("Term", f"{terms.term_months} months"),
        ("Interest rate", f"{interest_rate(terms.annual_rate)} a year"),
        ("Monthly payment", dollars(payment)),
        ("Origination fee", fee or "None"),
        ("You receive", dollars(terms.proceeds)),
        ("Annual percentage rate", f"{to_cents(apr)}% APR"),
    )


def _last_day(draft: Draft) -> str:
    assert draft.last_day, "a required argument"
    return long_date(draft.last_day)


def _reach_us(lender: Creditor) -> str:
    return f"You can call {lender.phone} or write to {lender.name}, {_one_line(lender.address)}."


def _one_line(address: str) -> str:
    return ", ".join(address_lines(address))


APPLIED_JOINTLY = (
    "You applied together with another person, who is sent a notice of their own. We weighed both "
    "of you, so a reason may concern either of you, or both."
)
NOT_THE_AGREEMENT = (
    "This letter is not a loan agreement. You will receive the agreement and your Truth in Lending "
    "disclosures before you sign. The APR is the yearly cost of the interest and any fee, if your "
    "first payment is due one month after you receive the money."
)

KINDS: dict[NoticeKind, tuple[str, Callable[[Draft, Creditor], Iterator[Section]]]] = {
    NoticeKind.APPROVAL: ("Notice of approval", _approval),
    NoticeKind.ADVERSE_ACTION: ("Notice of adverse action", _adverse_action),
    NoticeKind.COUNTEROFFER: ("Notice of counteroffer", _counteroffer),
    NoticeKind.INCOMPLETENESS: ("Notice of incomplete application", _incompleteness),
    NoticeKind.CONDITIONAL_APPROVAL: ("Notice of conditional approval", _conditional_approval),
}
