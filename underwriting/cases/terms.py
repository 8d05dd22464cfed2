"""A case's three sets of terms: those asked for, those tried in a round, and those lent."""

from decimal import Decimal

from underwriting.lending.facts import Facts
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import Assessment, price_and_assess
from underwriting.lending.money import Terms
from underwriting.lending.policy import Policy
from underwriting.models import Case, Decision, Outcome
from underwriting.record.caserecord import CaseRecord, round_decision


def asked_terms(case: Case, policy: Policy) -> Terms:
    """What the applicant asked for. Lending on any other terms is a counteroffer."""
    return policy.terms(case.amount, case.term_months, case.given_rate, case.credit_score)


def assess_as_asked(case: Case, facts: Facts, policy: Policy) -> Assessment:
    return price_and_assess(facts, policy, case.amount, case.term_months, case.given_rate)


def assess_round(case: Case, facts: Facts, policy: Policy) -> Assessment:
    """On the terms asked for, or those that an underwriter tries."""
    tried = case.adjustments_in_force
    amount, months = tried.amount or case.amount, tried.term_months or case.term_months
    return price_and_assess(facts, policy, amount, months, case.given_rate)


def lent_terms(case: Case) -> Terms | None:
    """None until the loan is approved: an offer that is still open has lent nothing."""
    decision = round_decision(case) if case.outcome == Outcome.APPROVED else None
    return decision.terms if decision else None


def check_as_asked(check: PolicyCheck, case: Case, policy: Policy) -> PolicyCheck:
    """What the rules say of the loan asked for, even if `check` was made on other terms."""
    if check.terms == asked_terms(case, policy):
        return check
    return PolicyCheck.of(assess_as_asked(case, check.facts, policy))


def findings_as_asked(record: CaseRecord) -> PolicyCheck:
    """What a denial or a counteroffer turns down, in the open review."""
    return check_as_asked(record.review.policy_check, record.case, record.pinned_policy.policy)


def assess_loan(
    record: CaseRecord, amount: Decimal | None = None, term_months: int | None = None
) -> Assessment:
    """The open review's facts on the terms given, or else on those that were asked for.

    What the review found stands, whatever has been deployed since, unless other terms change it.
    """
    case, policy, seen = record.case, record.pinned_policy.policy, record.review.policy_check
    months = term_months or case.term_months
    loan = price_and_assess(seen.facts, policy, amount or case.amount, months, case.given_rate)
    for finding in seen.findings:
        rule = loan.rules.get(finding.rule)
        if rule and (loan.terms == seen.terms or not rule.depends_on_terms):
            loan.results[rule.name] = finding.result
    return loan


def assess_signed(record: CaseRecord, decision: Decision) -> Assessment:
    """The loan of this round's offer or conditional approval, as its signers saw it."""
    return assess_loan(record, decision.amount, decision.term_months)


def usual_rate(case: Case, loan: Assessment) -> Decimal | None:
    """The policy's rate, if this loan's rate is an exception to it. Otherwise None.

    Where the grid has no price, a rate that came with the application is no exception.
    """
    is_priced = loan.values["priced"] or case.underwriters_rate is None
    usual = loan.grid_rate if is_priced else loan.policy.annual_rate
    return None if usual == loan.terms.annual_rate else usual
