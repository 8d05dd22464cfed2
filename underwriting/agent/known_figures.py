"""Every figure that a memo may rightly quote, with what it is a figure of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from underwriting.agent.numbers import Unit
from underwriting.cases.assessment import Checked
from underwriting.lending.figures import CORRECTABLE, FIGURES
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.money import Terms

COUNTS = [figure for figure in CORRECTABLE if figure.kind is Kind.COUNT]
INCOMES = ("stated_annual_income", "verified_annual_income")
SUBJECT_OF = {"income_shortfall": "tolerance", "term_months": "term", "apr": "rate"}
UNITS = {Kind.MONEY: Unit.DOLLARS, Kind.PERCENT: Unit.PERCENT, Kind.RATIO: Unit.PERCENT}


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
    actual = _actual(check)
    yield from actual
    yield from _limits(checked)
    if offer and offer.terms:
        yield from _loan(offer.terms, offer.monthly_payment, offer.dti, Role.OFFERED, "offer")
    for other in tried:
        yield from _loan(other.terms, other.monthly_payment, other.dti, Role.OFFERED, "tried")
    for found in check.facts.contradictions:
        for value in found.values:
            yield from _figure(FIGURES[found.figure], value, Role.DISPUTED, "sources_agree")
    for known in _actual(checked.earlier) if checked.earlier else ():
        if known not in actual:
            yield replace(known, role=Role.FORMER)


def _actual(check: PolicyCheck) -> list[Known]:
    return [
        *_facts(check),
        *_loan(check.terms, check.monthly_payment, check.dti, Role.ACTUAL),
        *_known("rate", check.apr, Unit.PERCENT, Role.ACTUAL, "terms"),
    ]


def _figure(figure: Figure, value: Any, role: Role, evidence: str) -> Iterator[Known]:
    if figure.kind.is_number and value is not None:
        number = value * 100 if figure.kind is Kind.RATIO else value
        subject = SUBJECT_OF.get(figure.name, figure.name)
        yield from _known(subject, number, UNITS.get(figure.kind, Unit.PLAIN), role, evidence)


def _known(
    subject: str, value: Decimal | int | None, unit: Unit, role: Role, evidence: str
) -> Iterator[Known]:
    if value is not None:
        subjects = (subject, "income") if subject in INCOMES else (subject,)
        yield Known(subjects, Decimal(value), unit, role, evidence)


def _facts(check: PolicyCheck) -> Iterator[Known]:
    facts = check.facts
    for figure in CORRECTABLE:
        yield from _figure(figure, getattr(facts, figure.name), Role.ACTUAL, figure.name)
    lower = INCOMES[facts.qualifying_income != facts.stated_annual_income]
    for subject, value, evidence in (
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


def _limits(checked: Checked) -> Iterator[Known]:
    for finding in checked.check.findings:
        rule = checked.assessment.rules[finding.rule]
        for needs in filter(None, (*rule.requirements, rule.declines_unless)):
            for bound in needs.bounds:
                yield from _figure(needs.figure, bound, Role.LIMIT, rule.name)
