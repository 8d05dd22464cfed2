"""Assessing a loan: price it, work out its figures, and apply the policy's rules to them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from underwriting.lending.apr import apr_of
from underwriting.lending.facts import Facts
from underwriting.lending.figures import FIGURES
from underwriting.lending.joint import scored
from underwriting.lending.money import Terms, debt_to_income, monthly_payment
from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import Otherwise
from underwriting.lending.rules import LEADS_TO, Recommendation, Result, Rule


@dataclass(slots=True)
class Assessment:
    facts: Facts
    terms: Terms
    policy: Policy
    given_rate: Decimal | None  # a rate that stands on any terms; None if the policy set it
    values: dict[str, Any]  # every figure that a rule may weigh; None is unknown
    results: dict[str, Result]  # of the rules that apply, by name
    # For each rule that got a worse result from `_other_readings`, the figures that gave it.
    read_as: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def monthly_payment(self) -> Decimal:
        return self.values["monthly_payment"]  # type: ignore[no-any-return]

    @property
    def dti(self) -> Decimal | None:
        """Debt to income. None if some debts are unknown, and it would pass only without them."""
        if any("dti" in self.read_as[name] for name in self.read_as if self._weighs_dti(name)):
            return None
        return self.values.get("dti")

    @property
    def apr(self) -> Decimal:
        return self.values["apr"]  # type: ignore[no-any-return]

    @property
    def rules(self) -> dict[str, Rule]:
        return self.policy.rules_for(self.facts.purpose)

    @property
    def recommendation(self) -> Recommendation:
        leads_to = {LEADS_TO[result] for result in set(self.results.values())}
        if Recommendation.DECLINE in leads_to:
            return Recommendation.DECLINE
        refers = Recommendation.REFER in leads_to
        return Recommendation.REFER if refers else Recommendation.APPROVE

    @property
    def missed(self) -> list[Rule]:
        """Every rule that does not pass. Lending in spite of any is an exception to policy."""
        return self._with_result(*set(Result) - {Result.PASS})

    @property
    def conditions(self) -> list[Rule]:
        """The conditions that are still open."""
        return self._with_result(Result.CONDITION)

    @property
    def prohibitions(self) -> list[Rule]:
        """While there are any, nobody may lend. An unknown figure counts until it is known."""
        return [rule for rule in self.missed if rule.otherwise is Otherwise.PROHIBIT]

    @property
    def might_decline(self) -> list[Rule]:
        """The rules that could decline the loan, and that lack a figure to tell by."""
        unknown = _unknown_parts(self.facts)
        return [
            rule
            for rule in self.missed
            if rule.can_decline and (self.lacks(rule) or rule.row.figure in unknown)
        ]

    @property
    def grid_rate(self) -> Decimal | None:
        """The price grid's rate, if the loan's own differs from it. Lending so is an exception."""
        price = self.policy.price_for(self.facts.credit_score, self.terms.term_months)
        return price.annual_rate if price and price.annual_rate != self.terms.annual_rate else None

    def lacks(self, rule: Rule) -> bool:
        values = self.as_read_by(rule).values
        return any(values[needs.figure.name] is None for needs in rule.requirements)

    def as_read_by(self, rule: Rule) -> "Assessment":
        """This assessment, with the figures on which the rule got its result."""
        other = self.read_as.get(rule.name)
        return replace(self, values=self.values | other) if other else self

    def on_terms(self, amount: Decimal, term_months: int) -> "Assessment":
        """The same applicant on other terms, priced afresh."""
        return price_and_assess(self.facts, self.policy, amount, term_months, self.given_rate)

    def _weighs_dti(self, name: str) -> bool:
        return self.rules[name].row.figure == "dti"

    def _with_result(self, *wanted: Result) -> list[Rule]:
        rules = self.rules
        return [rules[name] for name, result in self.results.items() if result in wanted]


def price_and_assess(
    facts: Facts,
    policy: Policy,
    amount: Decimal,
    term_months: int | None = None,
    given_rate: Decimal | None = None,
) -> Assessment:
    """The policy supplies the term and rate that are not given."""
    if facts.paid_off and not policy.pays_off_debts(facts.purpose):  # named under another version
        facts = facts.model_copy(update={"paid_off": Decimal(0), "payoff_balance": None})
    facts = scored(facts, policy.joint_score)
    loan = assess(facts, policy.terms(amount, term_months, given_rate, facts.credit_score), policy)
    loan.given_rate = given_rate
    return loan


def assess(facts: Facts, terms: Terms, policy: Policy) -> Assessment:
    """On exactly these terms. Raises KeyError for a purpose that the policy does not cover."""
    rules = policy.rules_for(facts.purpose)
    values = facts.weighed() | figures_of_terms(facts, terms, policy)
    for figure in policy.own_figures:
        values[figure.name] = facts.value_of(figure)
    results = {name: result for name, rule in rules.items() if (result := rule.result(values))}
    loan = Assessment(facts, terms, policy, terms.annual_rate, values, results)
    if facts.each or facts.partly_known:
        for reading in _other_readings(facts, policy):
            _keep_graver_results(loan, reading)
    return loan


def _other_readings(facts: Facts, policy: Policy) -> Iterator[dict[str, Any]]:
    """Other values of some figures, on which each rule must pass as well.

    A figure that is only partly known is tried as unknown. With two applicants, the second one's
    state and answers to the lender's own fields are tried too.
    """
    if unknown := _unknown_parts(facts):
        yield unknown
    if facts.each:  # Two states, or two answers, cannot be added up or averaged.
        figures = (FIGURES["applicant_state"], *policy.own_figures)
        second = {figure.name: facts.each[1].value_of(figure) for figure in figures}
        yield {name: value for name, value in second.items() if value is not None}


def _unknown_parts(facts: Facts) -> dict[str, None]:
    names = facts.partly_known or ()
    return dict.fromkeys((*names, "dti") if "monthly_debt" in names else names)


def _keep_graver_results(loan: Assessment, reading: dict[str, Any]) -> None:
    values, gravity, results = loan.values | reading, [None, *Result].index, {}
    for name, rule in loan.rules.items():
        result, other = loan.results.get(name), rule.result(values)
        if gravity(other) > gravity(result):
            result, loan.read_as[name] = other, reading
        if result:
            results[name] = result
    loan.results = results


def figures_of_terms(facts: Facts, terms: Terms, policy: Policy) -> dict[str, Any]:
    """The figures that other terms would change."""
    payment, income = monthly_payment(terms, policy.rounding), facts.qualifying_income
    has_price = policy.price_for(facts.credit_score, terms.term_months) is not None
    return {
        "amount": terms.amount,
        "term_months": terms.term_months,
        "annual_rate": terms.annual_rate,
        "priced": has_price if policy.prices else None,
        "payoffs_covered": facts.payoff_balance and facts.payoff_balance <= terms.proceeds,
        "apr": apr_of(terms, payment),
        "monthly_payment": payment,
        "payment_to_income": debt_to_income(Decimal(0), payment, income),
        "dti": debt_to_income(facts.remaining_debt, payment, income),
    }
