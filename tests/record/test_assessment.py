from decimal import Decimal

import pytest

from tests.support.cases import advance, assessed, do, send
from underwriting.embedded import samples
from underwriting.lending.application import Application
from underwriting.lending.policy import Policy
from underwriting.policy.versions import publish


@pytest.mark.parametrize(
    ("application", "dti", "recommendation"),
    [
        (samples.CLEAN, "0.1749", "approve"),
        (samples.BORDERLINE, "0.5091", "refer"),
        (samples.DECLINE, "0.8811", "decline"),
        (samples.NEW_CREDIT, "0.2867", "refer"),
        (samples.SELF_EMPLOYED, "0.4906", "refer"),
    ],
)
def test_the_sample_applicants(policy, application, dti, recommendation):
    case = assessed(application)
    assert (round(case.dti, 4), case.recommendation) == (Decimal(dti), recommendation)
    review = case.reviews.get()
    assert f"{Decimal(dti):.2%}" in review.memo
    assert all(found.threshold and found.source for found in review.policy_check.findings)


def test_an_application_with_no_evidence_reaches_a_person_with_nothing_invented(policy):
    case = assessed(Application("BARE", "Ada Bare", Decimal(5_000), "other", Decimal(0)))
    assert (case.status, case.recommendation) == ("awaiting_review", "refer")
    assert (case.dti, case.credit_score) == (None, None)


def test_assessing_again_adds_nothing(policy):
    case = assessed()
    before = case.event_count, case.revision
    advance(case)
    assert (case.event_count, case.revision) == before


def test_more_information_keeps_the_evidence_and_says_what_changed(policy, underwriter):
    case = assessed(samples.NEW_CREDIT)
    do(case, underwriter, "request_more_info", rationale="Kai Lindqvist says there is more.")
    assert case.reviews.get(round=2).changes == []
    assert case.messages.get().content == "[applicant] says there is more."

    do(case, underwriter, "request_more_info", adjustments={"corrections": {"open_trade_lines": 3}})
    assert case.reviews.get(round=3).changes == [
        "Open trade lines: 1 → 3",
        "Result of the rules: refer → approve",
    ]
    assert case.tool_calls.get(tool="credit").result["open_trade_lines"] == 1


def stricter(policy, **options):
    content = policy.content | {"min_open_trade_lines": 20}
    return publish(Policy(**content), source="test", author="a", published_by="b", **options)


def test_a_case_keeps_its_policy_until_it_is_reassessed(policy, underwriter):
    case = assessed()
    stricter(policy)
    do(case, underwriter, "request_more_info")
    assert (case.policy_version_id, case.recommendation) == (1, "approve")
    do(case, underwriter, "reassess")
    assert (case.policy_version_id, case.recommendation, case.round) == (2, "refer", 3)


def test_a_policy_for_open_cases_makes_a_stored_approval_stale(policy, underwriter):
    case = assessed()
    approval = send(case, underwriter, "approve")
    stricter(policy, applies_to_open_cases=True)
    advance(case)
    approval.refresh_from_db()
    assert (approval.status, approval.ground) == ("rejected", "stale")
    advance(case)
    assert (case.status, case.round, case.policy_version_id) == ("awaiting_review", 2, 2)
