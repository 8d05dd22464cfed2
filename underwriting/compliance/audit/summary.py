"""A case's application and standing, labelled for a reader."""

from typing import Any

from underwriting.cases.terms import lent_terms
from underwriting.lending.codes import in_words
from underwriting.lending.money import dollars, interest_rate
from underwriting.models import Applicant, Case


def application_of(case: Case) -> dict[str, Any]:
    people: dict[str, Any] = {}
    for applicant in case.applicants.order_by("position"):
        people |= _details_of(applicant)
    rate = case.annual_rate
    return people | {
        "Purpose": in_words(case.purpose_given),
        "Amount asked": dollars(case.amount),
        "Term": f"{case.term_months} months" if case.term_months else "The policy's default",
        "Rate": "The policy's default" if rate is None else interest_rate(rate),
        "Stated income": dollars(case.stated_annual_income),
        "Received on": case.received_on,
        "Entered": case.created_at,
        "Entered through": case.get_source_display(),
        "Entered by": case.entered_by,
        "Figures supplied": case.supplied,
    }


def _details_of(applicant: Applicant) -> dict[str, Any]:
    details: dict[str, Any] = {
        "applicant": applicant.name,
        "address": applicant.address,
        "applicant id": applicant.lender_id,
    }
    if applicant.corrections:
        details["details corrected"] = list(map(_readable, applicant.corrections))
    whose = "" if applicant.position == Applicant.Position.FIRST else "second "
    return {f"{whose}{label}".capitalize(): value for label, value in details.items()}


def _readable(correction: dict[str, Any]) -> dict[str, Any]:
    """An earlier SSN and birth date are kept encrypted, which tells a reader nothing."""
    before = {name: text for name, text in correction["before"].items() if name != "identifiers"}
    return correction | {"before": before}


def standing_of(case: Case) -> dict[str, Any]:
    standing = {
        "Status": case.get_status_display(),
        "Blocked because": case.blocked_detail,
        "Outcome": case.get_outcome_display(),
        "Lent": (lent := lent_terms(case)) and str(lent),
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
