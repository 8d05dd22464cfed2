"""The nearest approvable offer: the largest loan, up to what was asked, that the rules pass."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from math import ceil
from typing import Any

from underwriting.lending.codes import in_sentence
from underwriting.lending.loans import Assessment, figures_of_terms
from underwriting.lending.money import Terms, dollars, percent
from underwriting.lending.rule_rows import standard_label
from underwriting.lending.rules import Result, Rule
from underwriting.lending.values import Value

GROW_WITH_THE_AMOUNT = ("amount", "monthly_payment", "payment_to_income", "dti")


class Offer(Value):
    """The nearest terms that would pass, if any, and the rules that no terms can fix."""

    terms: Terms | None = None
    monthly_payment: Decimal | None = None
    dti: Decimal | None = None
    max_dti: Decimal | None = None  # an offer lies just under it, and must not read as equal
    unfixable: tuple[str, ...] = ()  # rules, by name
    labels: tuple[str, ...] | None = None  # theirs; the first release stored only the names
    has_conditions: bool | None = None

    @property
    def approvable(self) -> bool:
        return self.terms is not None and not self.unfixable

    def __str__(self) -> str:
        labels = self.labels or map(standard_label, self.unfixable)
        unfixable = ", ".join(dict.fromkeys(map(in_sentence, labels)))
        if self.terms is None or self.monthly_payment is None:
            return f"No amount or term can fix: {unfixable}."
        dti = "unknown" if self.dti is None else percent(self.dti, self.max_dti or self.dti)
        offer = f"{self.terms} ({dollars(self.monthly_payment)} a month, DTI {dti})"
        if not self.approvable:
            return f"{offer} would be affordable, but no amount or term can fix: {unfixable}."
        if self.has_conditions:
            return f"{offer} would be approved, subject to conditions."
        return f"{offer} would pass every rule."


def nearest_offer(loan: Assessment) -> Offer:
    fixed = [rule for rule in _failing(loan) if not rule.depends_on_terms]
    movable = [rule for rule in _failing(loan) if rule.depends_on_terms]
    if not movable:
        return Offer(**_unfixable(fixed))

    asked, passing = loan.terms.term_months, []
    always_failing = {rule.name for rule in movable}
    for months in loan.policy.terms_on_offer(asked):
        for amount in sorted(set(_amounts_to_try(loan, months)), reverse=True):
            tried = loan.on_terms(amount, months)
            failing = {rule.name for rule in _failing(tried) if rule.depends_on_terms}
            if not failing and tried.values["payoffs_covered"] is not False:
                passing.append(tried)
                break
            if "amount" not in failing:  # any DTI passes on a loan too small to be made
                always_failing &= failing
    if not passing:
        hopeless = [rule for rule in movable if rule.name in always_failing]
        return Offer(**_unfixable(fixed + (hopeless or movable)))
    best = max(passing, key=lambda it: (it.terms.amount, -abs(it.terms.term_months - asked)))
    return Offer(
        terms=best.terms,
        monthly_payment=best.monthly_payment,
        dti=best.dti,
        max_dti=_tightest_dti_limit(best),
        has_conditions=bool(best.conditions) or None,
        **_unfixable(fixed),
    )


def _failing(loan: Assessment) -> list[Rule]:
    return [rule for rule in loan.missed if loan.results[rule.name] is not Result.CONDITION]


def _unfixable(rules: list[Rule]) -> dict[str, Any]:
    labels = tuple(rule.label for rule in rules)
    return {"unfixable": tuple(rule.name for rule in rules), "labels": labels or None}


def _amounts_to_try(loan: Assessment, months: int) -> Iterator[Decimal]:
    """The amounts that could be the largest to pass, so that not every dollar need be tried.

    They are the amount asked, and each whole amount below it where one dollar more would change a
    rule's result.
    """
    facts, policy, asked = loan.facts, loan.policy, loan.terms.amount
    smaller = range(1, ceil(asked))

    def figure_at(name: str, amount: int) -> Any:
        if name == "amount":
            return amount
        terms = policy.terms(Decimal(amount), months, loan.given_rate, facts.credit_score)
        without_fee = terms.model_copy(update={"fee": None})  # which spares working out the APR
        return figures_of_terms(facts, without_fee, policy)[name]

    yield asked
    for needs in (needs for rule in loan.rules.values() for needs in rule.requirements):
        name = needs.figure.name
        if name not in GROW_WITH_THE_AMOUNT or loan.values[name] is None:
            continue
        last_within = [(bisect_right, limit) for limit in (needs.at_most, *(needs.one_of or ()))]
        last_below = [(bisect_left, limit) for limit in (needs.at_least, *(needs.none_of or ()))]
        for find, limit in last_within + last_below:
            if limit is not None and (count := find(smaller, limit, key=partial(figure_at, name))):
                yield Decimal(smaller[count - 1])


def _tightest_dti_limit(loan: Assessment) -> Decimal | None:
    passed = (loan.rules[name] for name, result in loan.results.items() if result is Result.PASS)
    limits = (rule.needs.at_most for rule in passed if rule.row.figure == "dti")
    return min((limit for limit in limits if limit is not None), default=None)
