"""A case's terms: those that were asked for, and those that an underwriter tries."""

from decimal import Decimal

from underwriting.lending.facts import Adjustments
from underwriting.lending.money import Terms
from underwriting.lending.policy import Policy
from underwriting.lending.rules import Assessment, assess
from underwriting.models import Case
from underwriting.record.caserecord import CaseRecord


def asked_terms(case: Case, policy: Policy) -> Terms:
    """What the applicant asked for. Lending on any other terms is a counteroffer."""
    return policy.terms(case.amount, case.term_months, case.annual_rate)


def assessed_terms(case: Case, policy: Policy) -> Terms:
    """What a round is assessed on: the terms asked for, or those that an underwriter tries."""
    tried = Adjustments.model_validate(case.adjustments)
    return policy.terms(
        tried.amount or case.amount, tried.term_months or case.term_months, case.annual_rate
    )


def assess_loan(
    record: CaseRecord, amount: Decimal | None = None, term_months: int | None = None
) -> Assessment:
    """The open review's facts on the terms given, or else on those that were asked for."""
    case, policy = record.case, record.pinned_policy.policy
    terms = policy.terms(amount or case.amount, term_months or case.term_months, case.annual_rate)
    return assess(record.review.policy_check.facts, terms, policy)
