"""A case's application and standing, labelled for a reader."""

from typing import Any

from underwriting.lending.codes import in_words
from underwriting.lending.money import dollars, interest_rate
from underwriting.models import Case


def application_of(case: Case) -> dict[str, Any]:
    applicant = getattr(case, "applicant", None)  # absent only after tampering
    rate = case.annual_rate
    return {
        "Applicant": applicant and applicant.name,
        "Address": applicant and applicant.address,
        "Applicant id": applicant and applicant.lender_id,
        "Purpose": in_words(case.purpose),
        "Amount": dollars(case.amount),
        "Term": f"{case.term_months} months" if case.term_months else "The policy's default",
        "Rate": "The policy's default" if rate is None else interest_rate(rate),
        "Stated income": dollars(case.stated_annual_income),
        "Received on": case.received_on,
        "Entered": case.created_at,
        "Entered through": case.get_source_display(),
        "Entered by": case.entered_by,
        "Figures supplied": case.supplied,
    }


def standing_of(case: Case) -> dict[str, Any]:
    standing = {
        "Status": case.get_status_display(),
        "Blocked because": case.blocked_detail,
        "Outcome": case.get_outcome_display(),
        "Closed": case.closed_at,
        "Recommendation": case.get_recommendation_display(),
        "Main concern": case.main_concern,
        "Policy version": case.policy_version_id,
        "Round": case.round,
        "Underwriter": case.owner,
        "Notice owed": case.get_notice_owed_display(),
        "Notice due by": case.due_on,
        "Applicant notified on": case.notified_on,
        "Legal hold": "Yes" if case.on_hold else "No",
    }
    return {label: value for label, value in standing.items() if value}
