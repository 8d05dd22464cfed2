"""Every figure that a memo may rightly quote, with what it is a figure of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from underwriting.agent.numbers import Unit, numbers_in
from underwriting.cases.assessment import Checked
from underwriting.lending.facts import MARKS
from underwriting.lending.findings import RULE_LABELS, PolicyCheck
from underwriting.lending.money import Terms
from underwriting.lending.rules import Assessment

COUNTS = ("credit_score", "open_trade_lines", *MARKS)
INCOMES = ("stated_annual_income", "verified_annual_income")
CHANGED = {label: name for name, label in RULE_LABELS.items()} | {
    "Monthly payment": "monthly_payment"
}


class Role(Enum):
    ACTUAL = auto()
    LIMIT = auto()
    OFFERED = auto()  # on other terms than the case's
    FORMER = auto()  # in the last round
    DISPUTED = auto()  # what a contradicting source says


@dataclass(frozen=True)
class Known:
    subjects: tuple[str, ...]  # keys of figures.SUBJECTS
    value: Decimal
    unit: Unit
    role: Role
    evidence: str  # where the page shows it


def known_figures(checked: Checked, tried: Sequence[PolicyCheck]) -> Iterator[Known]:
    check, offer = checked.check, checked.offer
    yield from _facts(check)
    yield from _loan(check.terms, check.monthly_payment, check.dti, Role.ACTUAL)
    yield from _limits(checked.assessment)
    if offer and offer.terms:
        yield from _loan(offer.terms, offer.monthly_payment, offer.dti, Role.OFFERED, "offer")
    for other in tried:
        yield from _loan(other.terms, other.monthly_payment, other.dti, Role.OFFERED, "tried")
    for found in check.facts.contradictions:
        both = f"{found.supplied}; {found.other}"
        yield from _quoted(found.figure, both, Role.DISPUTED, "sources_agree")
    for change in checked.changes:
        label, _, former = change.partition(" → ")[0].partition(": ")
        if name := CHANGED.get(label):
            yield from _quoted(name, former, Role.FORMER, name)


def _known(
    subject: str, value: Decimal | int | None, unit: Unit, role: Role, evidence: str
) -> Iterator[Known]:
    if value is not None:
        subjects = (subject, "income") if subject in INCOMES else (subject,)
        yield Known(subjects, Decimal(value), unit, role, evidence)


def _facts(check: PolicyCheck) -> Iterator[Known]:
    facts = check.facts
    for name in COUNTS:
        yield from _known(name, getattr(facts, name), Unit.PLAIN, Role.ACTUAL, name)
    lower = INCOMES[facts.qualifying_income != facts.stated_annual_income]
    for subject, value, evidence in (
        *((name, getattr(facts, name), name) for name in (*INCOMES, "monthly_debt")),
        ("qualifying_income", facts.qualifying_income, lower),
        ("monthly_income", facts.qualifying_income / 12, lower),
        ("monthly_debt", facts.remaining_debt, "monthly_debt"),
        ("paid_off", facts.paid_off, "monthly_debt"),
    ):
        yield from _known(subject, value, Unit.DOLLARS, Role.ACTUAL, evidence)


def _loan(
    terms: Terms, payment: Decimal | None, dti: Decimal | None, role: Role, shown_in: str = ""
) -> Iterator[Known]:
    for subject, value, unit, evidence in (
        ("amount", terms.amount, Unit.DOLLARS, "terms"),
        ("term", terms.term_months, Unit.PLAIN, "terms"),
        ("term_in_years", Decimal(terms.term_months) / 12, Unit.PLAIN, "terms"),
        ("rate", terms.annual_rate, Unit.PERCENT, "terms"),
        ("monthly_payment", payment, Unit.DOLLARS, "monthly_payment"),
        ("dti", dti and dti * 100, Unit.PERCENT, "dti"),
    ):
        yield from _known(subject, value, unit, role, shown_in or evidence)


def _limits(case: Assessment) -> Iterator[Known]:
    limits, policy = case.limits, case.policy
    for rule, unit, values in (
        ("credit_score", Unit.PLAIN, (limits.min_credit_score, limits.decline_below_credit_score)),
        ("dti", Unit.PERCENT, (limits.max_dti * 100, limits.decline_above_dti * 100)),
        ("amount", Unit.DOLLARS, (policy.min_amount, policy.max_amount)),
        ("open_trade_lines", Unit.PLAIN, (policy.min_open_trade_lines,)),
        ("late_payments", Unit.PLAIN, (0,)),
        ("serious_delinquencies", Unit.PLAIN, (0,)),
        ("bankruptcies", Unit.PLAIN, (0,)),
    ):
        for value in values:
            yield from _known(rule, value, unit, Role.LIMIT, rule)
    tolerance = policy.income_tolerance * 100
    yield from _known("tolerance", tolerance, Unit.PERCENT, Role.LIMIT, "verified_annual_income")


def _quoted(subject: str, text: str, role: Role, evidence: str) -> Iterator[Known]:
    for number in numbers_in(text):
        yield from _known(subject, number.value, number.unit, role, evidence)
