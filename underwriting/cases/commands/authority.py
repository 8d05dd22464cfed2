"""Who may do what to a case, and when one signature is not enough."""

from dataclasses import dataclass

from underwriting.cases.assessment import applied_terms
from underwriting.cases.commands.request import Arguments
from underwriting.lending.findings import RULE_LABELS
from underwriting.lending.money import dollars
from underwriting.lending.rules import Assessment, Recommendation, Result, assess
from underwriting.models import (
    DECIDERS,
    OPEN,
    Action,
    Blocker,
    Case,
    Role,
    Status,
    Tool,
    User,
)
from underwriting.record.casefile import CaseFile

LENDING = (Action.APPROVE, Action.COUNTEROFFER)

# With one of these unknown, nobody can tell whether the rules would decline.
DECISIVE_RULES = ("credit_score", "dti", "serious_delinquencies", "bankruptcies")


@dataclass(frozen=True)
class Remit:
    statuses: tuple[Status, ...]
    roles: tuple[Role, ...] = DECIDERS
    decides: bool = True  # so never by whoever entered the case
    by_owner: bool = True  # and it claims a case that has no owner


_IN_REVIEW = Remit((Status.AWAITING_REVIEW,))
_WITH_APPLICANT = Remit((Status.AWAITING_APPLICANT,))
_SECOND_SIGNER = Remit((Status.AWAITING_REVIEW,), by_owner=False)

REMITS = {
    Action.APPROVE: _IN_REVIEW,
    Action.DENY: _IN_REVIEW,
    Action.COUNTEROFFER: _IN_REVIEW,
    Action.REQUEST_MORE_INFO: _IN_REVIEW,
    Action.ASK_APPLICANT: _IN_REVIEW,
    Action.REASSESS: _IN_REVIEW,
    Action.VERIFY_IDENTITY: _IN_REVIEW,
    Action.COUNTERSIGN: _SECOND_SIGNER,
    Action.RETURN_PROPOSAL: _SECOND_SIGNER,
    Action.RECORD_REPLY: _WITH_APPLICANT,
    Action.ACCEPT_OFFER: _WITH_APPLICANT,
    Action.REFUSE_OFFER: _WITH_APPLICANT,
    Action.TAKE: Remit((Status.BLOCKED,)),
    Action.RETRY: Remit((Status.BLOCKED,), (Role.ENGINEER, Role.SUPERVISOR), False, False),
    Action.WITHDRAW: Remit(OPEN, decides=False),
    Action.CANCEL: Remit(OPEN, (Role.SUPERVISOR,), False, False),
}


def roles_for(action: Action, case: Case) -> tuple[Role, ...]:
    """Only a supervisor touches a case on which a decision may have been lost."""
    roles = REMITS[action].roles
    return (Role.SUPERVISOR,) if case.blocked_on == Blocker.DIVERGED else roles


def assess_loan(file: CaseFile, arguments: Arguments) -> Assessment:
    """The open review's facts on the terms at stake: those offered, or else those asked for."""
    policy = file.pinned_policy.policy
    asked = applied_terms(file.case, policy)
    terms = policy.terms(
        arguments.amount or asked.amount,
        arguments.term_months or asked.term_months,
        asked.annual_rate,
    )
    return assess(file.review.policy_check.facts, terms, policy)


def second_signature_reasons(file: CaseFile, loan: Assessment, user: User) -> list[str]:
    """Why this person may not lend on these terms alone. Empty if they may."""
    review, reasons = file.review, []
    if loan.terms.amount > user.lending_limit:
        reasons.append(f"the amount is above their limit of {dollars(user.lending_limit)}")
    agent_declined = Recommendation.DECLINE == review.recommendation != review.rules_recommendation
    if agent_declined or loan.recommendation is Recommendation.DECLINE:
        reasons.append("it goes against a recommendation to decline")
    elif longest := _declined_at_longest_term(file.case, loan):
        reasons.append(f"the rules decline it at {longest} months, the longest term on offer")
    if user.username in file.case.adjusted_by:
        reasons.append("it rests on figures that they corrected")
    missing = [Tool(tool).label for tool in review.missing_evidence] or [
        RULE_LABELS[rule] for rule in DECISIVE_RULES if loan.results[rule] is Result.UNKNOWN
    ]
    if missing:
        reasons.append(f"evidence is missing ({', '.join(missing).lower()})")
    return reasons


def _declined_at_longest_term(case: Case, loan: Assessment) -> int | None:
    """No rule limits the term, so stretching it far enough would get round the DTI ceiling."""
    policy = loan.policy
    longest = max(policy.terms_on_offer(applied_terms(case, policy).term_months))
    if loan.terms.term_months <= longest:
        return None
    at_longest = assess(loan.facts, loan.terms.model_copy(update={"term_months": longest}), policy)
    return longest if at_longest.recommendation is Recommendation.DECLINE else None
