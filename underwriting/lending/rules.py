"""The policy check: each rule's result on a case's facts, and the recommendation they give."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from underwriting.lending.application import Employment, Verification
from underwriting.lending.facts import Facts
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
    case = Assessment(facts, terms, policy, policy.limits[facts.purpose], payment, dti, {})
    case.results = {name: result for name, rule in RULES.items() if (result := rule(case))}
    return case


def _refer_unless(passes: bool) -> Result:
    return Result.PASS if passes else Result.REFER


def _none_of(count: int | None, otherwise: Result) -> Result:
    if count is None:
        return Result.UNKNOWN
    return otherwise if count else Result.PASS


def _credit_score(case: Assessment) -> Result:
    score = case.facts.credit_score
    if score is None:
        return Result.UNKNOWN
    if score < case.limits.decline_below_credit_score:
        return Result.DECLINE
    return _refer_unless(score >= case.limits.min_credit_score)


def _dti(case: Assessment) -> Result:
    if case.dti is None:
        return Result.UNKNOWN
    if case.dti > case.limits.decline_above_dti:
        return Result.DECLINE
    return _refer_unless(case.dti <= case.limits.max_dti)


def _open_trade_lines(case: Assessment) -> Result:
    if case.facts.open_trade_lines is None:
        return Result.UNKNOWN
    return _refer_unless(case.facts.open_trade_lines >= case.policy.min_open_trade_lines)


def _income_verification(case: Assessment) -> Result:
    if case.facts.income_verification is None:
        return Result.UNKNOWN
    return _refer_unless(case.facts.income_verification is Verification.VERIFIED)


def _verified_income(case: Assessment) -> Result:
    facts = case.facts
    if facts.verified_annual_income is None:
        verified = facts.income_verification is Verification.VERIFIED
        return Result.PASS if verified else Result.UNKNOWN
    floor = facts.stated_annual_income * (1 - case.policy.income_tolerance)
    return _refer_unless(facts.verified_annual_income >= floor)


def _employment(case: Assessment) -> Result | None:
    if case.facts.employment is None:
        return None
    return _refer_unless(case.facts.employment is not Employment.UNEMPLOYED)


def _amount(case: Assessment) -> Result:
    return _refer_unless(case.policy.min_amount <= case.terms.amount <= case.policy.max_amount)


# A rule that returns None does not apply to the case.
RULES: dict[str, Callable[[Assessment], Result | None]] = {
    "fraud_alert": lambda case: Result.REFER if case.facts.fraud_alert else None,
    "credit_score": _credit_score,
    "dti": _dti,
    "serious_delinquencies": lambda case: _none_of(
        case.facts.serious_delinquencies, Result.DECLINE
    ),
    "bankruptcies": lambda case: _none_of(case.facts.bankruptcies, Result.DECLINE),
    "late_payments": lambda case: _none_of(case.facts.late_payments, Result.REFER),
    "open_trade_lines": _open_trade_lines,
    "income_verification": _income_verification,
    "verified_annual_income": _verified_income,
    "employment": _employment,
    "amount": _amount,
    "sources_agree": lambda case: Result.REFER if case.facts.contradictions else None,
}
