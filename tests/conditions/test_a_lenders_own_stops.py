"""Rules that a lender is likely to write, taken as far as the loan."""

from tests.notices.letters import decide
from tests.support.cases import assessed, do
from tests.support.commands import manage
from tests.support.pages import signed_in
from tests.support.policies import STARTER, policy_with, publish_with
from underwriting.policy.drafts import begin_draft

CAP = """
[rules.exposure]
figure = "other_loans"
at_most = 20000
otherwise = "prohibit"
"""
NEW_YORK = """
[rules.income_verification]
otherwise = "condition"
when = { applicant_state = { one_of = ["NY"] } }

[rules.state_cap]
figure = "amount"
at_most = 20000
otherwise = "prohibit"
when = { applicant_state = { one_of = ["NY"] } }
"""


def test_clearing_a_hit_lifts_the_prohibition_that_rested_on_it(db, underwriter):
    publish_with('[rules.ofac_match]\noptional = false\notherwise = "prohibit"')
    case = assessed(ofac_match=True)
    assert do(case, underwriter, "approve").status == "rejected"
    decide(case, underwriter, "verify_identity", rationale="Saw the passport; other birth date.")
    assert (case.round, case.recommendation) == (2, "approve")
    assert decide(case, underwriter, "approve").outcome == "approved"


def test_a_cap_on_other_loans_lets_the_first_through_and_stops_the_second(db, underwriter):
    publish_with(CAP)
    first = decide(assessed(reference="A", applicant_id="C-1"), underwriter, "approve")
    assert (first.outcome, first.exceptions) == ("approved", [])
    second = assessed(reference="B", applicant_id="C-1")
    assert "prohibits" in do(second, underwriter, "approve").reason


def test_a_look_back_advises_approval_for_a_clean_record(db):
    publish_with('[rules.bankruptcies]\nfigure = "months_since_bankruptcy"\nat_least = 48')
    assert assessed().recommendation == "approve"


def test_changing_whom_a_condition_applies_to_is_a_correction(db, underwriter):
    publish_with(NEW_YORK)
    case = assessed(applicant_state="NY", income_verification="unverified")
    moved = {"corrections": {"applicant_state": "NJ"}}
    decide(case, underwriter, "clear_conditions", adjustments=moved)
    assert "figures that they corrected" in do(case, underwriter, "approve").reason


def test_whoever_publishes_is_warned_of_a_price_that_nobody_could_lend_at(compliance, tmp_path):
    warning = "Default rate: 11.5% with no fee is an APR of 11.5%, and the highest allowed is 10%."
    draft = begin_draft(compliance, policy_with(settings="max_apr = 10"), "Lower the cap", None)
    page = signed_in(compliance).get(f"/admin/underwriting/policydraft/{draft.pk}/change/")
    assert warning in page.text
    (tmp_path / "policy.toml").write_text(f"max_apr = 10\n{STARTER}")
    assert warning in manage("policy", "load", str(tmp_path / "policy.toml"))
