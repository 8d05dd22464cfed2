"""When one signature is not enough to lend."""

from dataclasses import dataclass
from decimal import Decimal

from underwriting.cases.terms import asked_terms, assess_loan
from underwriting.lending.findings import RULE_LABELS, PolicyCheck
from underwriting.lending.money import dollars
from underwriting.lending.rules import Assessment, Recommendation, Result, assess
from underwriting.models import Case, Tool, User
from underwriting.record.caserecord import CaseRecord

# With one of these unknown, nobody can tell whether the rules would decline.
DECISIVE_RULES = ("credit_score", "dti", "serious_delinquencies", "bankruptcies")


@dataclass(frozen=True)
class Trial:
    """The open review's facts on some terms, and why this person could not lend on them alone."""

    check: PolicyCheck
    second_signature: list[str]

    @property
    def dti(self) -> str:
        return next(found.actual for found in self.check.findings if found.rule == "dti")


def try_terms(
    record: CaseRecord, user: User, amount: Decimal | None = None, term_months: int | None = None
) -> Trial:
    loan = assess_loan(record, amount, term_months)
    return Trial(PolicyCheck.of(loan), second_signature_reasons(record, loan, user, to_user=True))


def second_signature_reasons(
    record: CaseRecord, loan: Assessment, user: User, *, to_user: bool = False
) -> list[str]:
    """Why this person may not lend on these terms alone. Empty if they may."""
    they, their = ("you", "your") if to_user else ("they", "their")
    review, reasons = record.review, []
    if loan.terms.amount > user.lending_limit:
        reasons.append(f"the amount is above {their} limit of {dollars(user.lending_limit)}")
    agent_declined = Recommendation.DECLINE == review.recommendation != review.rules_recommendation
    if agent_declined or loan.recommendation is Recommendation.DECLINE:
        reasons.append("it goes against a recommendation to decline")
    elif longest := _declined_at_longest_term(record.case, loan):
        reasons.append(f"the rules decline it at {longest} months, the longest term on offer")
    if user.username in record.case.adjusted_by:
        reasons.append(f"it rests on figures that {they} corrected")
    missing = [Tool(tool).label for tool in review.missing_evidence] or [
        RULE_LABELS[rule] for rule in DECISIVE_RULES if loan.results[rule] is Result.UNKNOWN
    ]
    if missing:
        reasons.append(f"evidence is missing ({', '.join(missing).lower()})")
    return reasons


def _declined_at_longest_term(case: Case, loan: Assessment) -> int | None:
    """No rule limits the term, so stretching it far enough would get round the DTI ceiling."""
    policy = loan.policy
    longest = max(policy.terms_on_offer(asked_terms(case, policy).term_months))
    if loan.terms.term_months <= longest:
        return None
    at_longest = assess(loan.facts, loan.terms.model_copy(update={"term_months": longest}), policy)
    return longest if at_longest.recommendation is Recommendation.DECLINE else None
