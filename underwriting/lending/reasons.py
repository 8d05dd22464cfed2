"""Principal reasons for adverse action, and which of them a case's findings suggest."""

from underwriting.lending.evidence import SUPPLIED, CreditState
from underwriting.lending.facts import Facts
from underwriting.lending.figures import FIGURES
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.rules import LEADS_TO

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
    "purpose_not_offered": "We do not lend for the purpose that you gave",
    "terms_not_offered": "We do not grant credit on the terms that you requested",
}

_BENEATH_A_SCORE = {name for name, figure in FIGURES.items() if figure.only_a_bureau_knows}
_WITHOUT_A_SCORE: dict[CreditState | None, str] = {
    CreditState.NO_FILE: "no_credit_file",
    CreditState.NO_SCORE: "limited_credit",
    CreditState.FROZEN: "credit_file_frozen",
}


def proposed_reasons(check: PolicyCheck) -> list[str]:
    """Reason codes, the gravest first, for an underwriter to confirm."""
    codes = (_reason(check.facts, finding) for finding in _decisive(check))
    return list(dict.fromkeys(code for code in codes if code))[:MOST_REASONS]


def _decisive(check: PolicyCheck) -> list[Finding]:
    """The findings behind the recommendation. If a rule declines, those that refer are left out.

    A low score is too vague to give as a reason. So when the score is among them, so are the other
    findings from the credit report.
    """
    concerns = check.concerns
    decisive = [found for found in concerns if LEADS_TO[found.result] is check.recommendation]
    if any(found.figure == "credit_score" for found in decisive):
        decisive += [found for found in concerns if found.figure in _BENEATH_A_SCORE]
    return decisive


def _tried_to_verify_income(facts: Facts) -> bool:
    """An application that says "unverified" means only that nobody has checked yet."""
    looked_into = facts.sources.get("income_verification") != SUPPLIED
    return looked_into or facts.verified_annual_income is not None


def _reason(facts: Facts, finding: Finding) -> str | None:
    if finding.figure in ("dti", "payment_to_income") and not facts.qualifying_income:
        return "insufficient_income"
    if finding.lacks_a_figure:
        lacks_a_score = finding.figure == "credit_score" and facts.credit_score is None
        return _WITHOUT_A_SCORE.get(facts.credit_state) if lacks_a_score else None
    if finding.reason == "unverifiable_income" and not _tried_to_verify_income(facts):
        return None
    if finding.reason == "excessive_obligations" and facts.remaining_debt == 0:
        return "insufficient_income"
    return finding.reason
