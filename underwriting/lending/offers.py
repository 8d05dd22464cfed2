"""The nearest approvable offer: the largest loan, up to what was asked, that the rules pass."""

from bisect import bisect_right
from decimal import Decimal
from math import ceil

from underwriting.lending.findings import RULE_LABELS
from underwriting.lending.money import Terms, debt_to_income, dollars, monthly_payment, percent
from underwriting.lending.rules import Assessment, Result, assess
from underwriting.lending.values import Value

RULES_THAT_TERMS_MOVE = ("dti", "amount")


class Offer(Value):
    """Terms that pass on DTI and amount, if any do, and the rules that no terms can fix."""

    terms: Terms | None = None
    monthly_payment: Decimal | None = None
    dti: Decimal | None = None
    max_dti: Decimal | None = None  # an offer lies just under it, and must not read as equal
    unfixable: tuple[str, ...] = ()

    @property
    def approvable(self) -> bool:
        return self.terms is not None and not self.unfixable

    def __str__(self) -> str:
        unfixable = ", ".join(RULE_LABELS[rule].lower() for rule in self.unfixable)
        if self.terms is None or self.monthly_payment is None or self.dti is None:
            return f"No amount or term can fix: {unfixable}."
        dti = percent(self.dti, self.max_dti or self.dti)
        offer = f"{self.terms} ({dollars(self.monthly_payment)} a month, DTI {dti})"
        if self.approvable:
            return f"{offer} would pass every rule."
        return f"{offer} would be affordable, but no amount or term can fix: {unfixable}."


def nearest_offer(loan: Assessment) -> Offer:
    failed = [rule for rule, result in loan.results.items() if result is not Result.PASS]
    unfixable = tuple(rule for rule in failed if rule not in RULES_THAT_TERMS_MOVE)
    if len(unfixable) == len(failed):
        return Offer(unfixable=unfixable)

    asked = loan.terms.term_months
    terms_to_try = loan.policy.terms_on_offer(asked)
    passing = [terms for months in terms_to_try if (terms := largest_loan(loan, months))]
    if not passing:
        too_small = loan.terms.amount < loan.policy.min_amount
        return Offer(unfixable=(*unfixable, "amount" if too_small else "dti"))
    best = max(passing, key=lambda terms: (terms.amount, -abs(terms.term_months - asked)))
    offered = assess(loan.facts, best, loan.policy)
    return Offer(
        terms=best,
        monthly_payment=offered.monthly_payment,
        dti=offered.dti,
        max_dti=loan.limits.max_dti,
        unfixable=unfixable,
    )


def largest_loan(loan: Assessment, term_months: int) -> Terms | None:
    """The amount asked if that passes on DTI and amount, else the most in whole dollars."""
    facts, policy = loan.facts, loan.policy

    def terms(amount: Decimal | int) -> Terms:
        return policy.terms(Decimal(amount), term_months, loan.terms.annual_rate)

    def too_much(amount: Decimal | int) -> bool:
        payment = monthly_payment(terms(amount), policy.rounding)
        dti = debt_to_income(facts.remaining_debt, payment, facts.qualifying_income)
        return dti is None or dti > loan.limits.max_dti

    most = min(loan.terms.amount, policy.max_amount)
    if most >= policy.min_amount and not too_much(most):
        return terms(most)
    amounts = range(ceil(policy.min_amount), int(most) + 1)
    affordable = bisect_right(amounts, False, key=too_much)
    return terms(amounts[affordable - 1]) if affordable else None
