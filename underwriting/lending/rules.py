"""The policy check: each rule's result on a case's facts, and the recommendation they give."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from underwriting.lending.facts import Facts
from underwriting.lending.figures import Employment, Verification
from underwriting.lending.money import Terms, debt_to_income, monthly_payment
from underwriting.lending.policy import Limits, Policy


class Recommendation(StrEnum):
    """From most lenient to most cautious."""

    APPROVE = "approve"
    REFER = "refer"
    DECLINE = "decline"


def most_cautious(*recommendations: Recommendation) -> Recommendation:
    return max(recommendations, key=list(Recommendation).index)


class Result(StrEnum):
    PASS = "pass"
    UNKNOWN = "unknown"
    REFER = "refer"
    DECLINE = "decline"


@dataclass(slots=True)
class Assessment:
    facts: Facts
    terms: Terms
    policy: Policy
    limits: Limits
    monthly_payment: Decimal
    dti: Decimal | None
    results: dict[str, Result]

    @property
    def recommendation(self) -> Recommendation:
        results = set(self.results.values())
        if Result.DECLINE in results:
            return Recommendation.DECLINE
        return Recommendation.APPROVE if results == {Result.PASS} else Recommendation.REFER


def assess(facts: Facts, terms: Terms, policy: Policy) -> Assessment:
    """Raises KeyError for a purpose that the policy does not cover: there is no default."""
    payment = monthly_payment(terms, policy.rounding)
    dti = debt_to_income(facts.remaining_debt, payment, facts.qualifying_income)
    loan = Assessment(facts, terms, policy, policy.limits[facts.purpose], payment, dti, {})
    loan.results = {name: result for name, rule in RULES.items() if (result := rule(loan))}
    return loan


def _refer_unless(passes: bool) -> Result:
    return Result.PASS if passes else Result.REFER


def _none_of(count: int | None, otherwise: Result) -> Result:
    if count is None:
        return Result.UNKNOWN
    return otherwise if count else Result.PASS


def _credit_score(loan: Assessment) -> Result:
    score = loan.facts.credit_score
    if score is None:
        return Result.UNKNOWN
    if score < loan.limits.decline_below_credit_score:
        return Result.DECLINE
    return _refer_unless(score >= loan.limits.min_credit_score)


def _dti(loan: Assessment) -> Result:
    if loan.dti is None:
        return Result.UNKNOWN
    if loan.dti > loan.limits.decline_above_dti:
        return Result.DECLINE
    return _refer_unless(loan.dti <= loan.limits.max_dti)


def _open_trade_lines(loan: Assessment) -> Result:
    if loan.facts.open_trade_lines is None:
        return Result.UNKNOWN
    return _refer_unless(loan.facts.open_trade_lines >= loan.policy.min_open_trade_lines)


def _income_verification(loan: Assessment) -> Result:
    if loan.facts.income_verification is None:
        return Result.UNKNOWN
    return _refer_unless(loan.facts.income_verification is Verification.VERIFIED)


def _verified_income(loan: Assessment) -> Result:
    facts = loan.facts
    if facts.verified_annual_income is None:
        verified = facts.income_verification is Verification.VERIFIED
        return Result.PASS if verified else Result.UNKNOWN
    floor = facts.stated_annual_income * (1 - loan.policy.income_tolerance)
    return _refer_unless(facts.verified_annual_income >= floor)


def _employment(loan: Assessment) -> Result | None:
    if loan.facts.employment is None:
        return None
    return _refer_unless(loan.facts.employment is not Employment.UNEMPLOYED)


def _amount(loan: Assessment) -> Result:
    return _refer_unless(loan.policy.min_amount <= loan.terms.amount <= loan.policy.max_amount)


# A rule that returns None does not apply to the case.
RULES: dict[str, Callable[[Assessment], Result | None]] = {
    "fraud_alert": lambda loan: Result.REFER if loan.facts.fraud_alert else None,
    "credit_score": _credit_score,
    "dti": _dti,
    "serious_delinquencies": lambda loan: _none_of(
        loan.facts.serious_delinquencies, Result.DECLINE
    ),
    "bankruptcies": lambda loan: _none_of(loan.facts.bankruptcies, Result.DECLINE),
    "late_payments": lambda loan: _none_of(loan.facts.late_payments, Result.REFER),
    "open_trade_lines": _open_trade_lines,
    "income_verification": _income_verification,
    "verified_annual_income": _verified_income,
    "employment": _employment,
    "amount": _amount,
    "sources_agree": lambda loan: Result.REFER if loan.facts.contradictions else None,
}
