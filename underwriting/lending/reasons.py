"""Principal reasons for adverse action, and which of them a case's findings suggest."""

from underwriting.lending.evidence import CreditState
from underwriting.lending.facts import Facts
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.rules import Result

MOST_REASONS = 4
INCOMPLETE = "incomplete"

# The list that an installation starts with; compliance edits it from there.
STANDARD_REASONS = {
    INCOMPLETE: "Credit application incomplete",
    "excessive_obligations": "Excessive obligations in relation to income",
    "insufficient_income": "Income insufficient for amount of credit requested",
    "unverifiable_income": "Unable to verify income",
    "unemployed": "No current employment",
    "no_credit_file": "No credit file",
    "limited_credit": "Limited credit experience",
    "credit_file_frozen": "Unable to obtain your credit report because it is frozen",
    "delinquency": "Delinquent past or present credit obligations with others",
    "collections": "Collection action or judgment",
    "bankruptcy": "Bankruptcy",
    "high_balances": "Balances too high in relation to credit limits",
    "recent_inquiries": "Number of recent inquiries on credit bureau report",
    "unverifiable_identity": "Unable to verify identity",
    "amount_not_offered": "Amount requested is outside the range that we lend",
}

# A low score is not here. "Your score was too low" is too vague to give as a reason, so the
# underwriter names the facts beneath it.
_WHEN_FAILED = {
    "dti": "excessive_obligations",
    "serious_delinquencies": "delinquency",
    "late_payments": "delinquency",
    "bankruptcies": "bankruptcy",
    "open_trade_lines": "limited_credit",
    "income_verification": "unverifiable_income",
    "verified_annual_income": "unverifiable_income",
    "employment": "unemployed",
    "amount": "amount_not_offered",
}
_WITHOUT_A_SCORE = {
    CreditState.NO_FILE: "no_credit_file",
    CreditState.NO_SCORE: "limited_credit",
    CreditState.FROZEN: "credit_file_frozen",
}


def proposed_reasons(check: PolicyCheck) -> list[str]:
    """Reason codes, the gravest first, for an underwriter to confirm."""
    codes = (_reason(check.facts, finding) for finding in check.concerns)
    return list(dict.fromkeys(code for code in codes if code))[:MOST_REASONS]


def _reason(facts: Facts, finding: Finding) -> str | None:
    if finding.rule == "dti" and not facts.qualifying_income:
        return "insufficient_income"
    if finding.rule == "dti" and finding.result is not Result.UNKNOWN and not facts.remaining_debt:
        return "insufficient_income"
    if finding.result is not Result.UNKNOWN:
        return _WHEN_FAILED.get(finding.rule)
    if finding.rule == "credit_score" and facts.credit_state:
        return _WITHOUT_A_SCORE.get(facts.credit_state)
    return None
