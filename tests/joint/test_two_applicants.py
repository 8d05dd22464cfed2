"""Weighing two people as one application."""

from dataclasses import replace
from decimal import Decimal

import pytest

from tests.joint.steps import ALONE, COUPLE, change_policy, check_of, finding
from tests.support.cases import assessed, do, in_days
from tests.support.pages import Form, case_page, signed_in, text_of
from underwriting.cases.dossier import Dossier
from underwriting.cases.search import matching
from underwriting.evidence.gathering import facts_of
from underwriting.models import Case
from underwriting.record.caserecord import CaseRecord

pytestmark = pytest.mark.usefixtures("policy")


def test_incomes_are_added_and_a_shared_debt_counts_once():
    alone, both = assessed(ALONE, reference="A-1", applicant_id=""), assessed(COUPLE)
    assert (alone.recommendation, round(alone.dti, 2)) == ("decline", Decimal("1.09"))
    facts = check_of(both).facts
    assert (facts.qualifying_income, facts.monthly_debt) == (115_000, 2200)
    assert round(both.dti, 4) == round((2200 + both.monthly_payment) * 12 / 115_000, 4)
    assert (both.recommendation, facts.joint_intent) == ("approve", True)
    assert "each" not in alone.reviews.get().policy_call.result["facts"]


def test_one_applicants_surplus_does_not_cover_the_others_unproven_income():
    verified = {
        "verified_annual_income": Decimal(70_000),
        "co_verified_annual_income": Decimal(45_000),
    }
    case = assessed(COUPLE, **verified)
    assert check_of(case).facts.qualifying_income == 75_000
    assert finding(case, "verified_annual_income").result == "refer"


@pytest.mark.parametrize(
    ("whose", "scores", "score", "result"),
    [
        ("lower", (771, 600), 600, "decline"),
        ("lower", (600, 771), 600, "decline"),
        ("higher", (600, 771), 771, "pass"),
        ("first", (771, 600), 771, "pass"),
        ("first", (None, 771), None, "unknown"),
        ("lower", (771, None), 771, "unknown"),
        ("lower", (None, 600), 600, "decline"),
        ("higher", (None, 771), 771, "pass"),
    ],
)
def test_policy_says_whose_score_decides(policy, whose, scores, score, result):
    change_policy(policy, joint_score=whose, term_months=48)
    case = assessed(COUPLE, credit_score=scores[0], co_credit_score=scores[1])
    assert (case.credit_score, finding(case, "credit_score").result) == (score, result)


@pytest.mark.parametrize(
    ("changes", "rule", "result"),
    [
        ({"co_bankruptcies": 1}, "bankruptcies", "decline"),
        ({"co_bankruptcies": None}, "bankruptcies", "unknown"),
        ({"co_bankruptcies": None, "bankruptcies": 1}, "bankruptcies", "decline"),
        ({"co_monthly_debt": None}, "dti", "unknown"),
        ({"co_income_verification": "unverified"}, "income_verification", "refer"),
        ({"co_income_verification": None}, "income_verification", "unknown"),
        ({"co_employment": "unemployed"}, "employment", "refer"),
        ({"co_ofac_match": True}, "ofac_match", "refer"),
        ({"co_military": True, "annual_rate": Decimal(37)}, "military_apr", "prohibit"),
    ],
)
def test_the_second_applicant_cannot_hide_behind_the_first(changes, rule, result):
    case = assessed(COUPLE, **changes)
    assert finding(case, rule).result == result
    assert case.recommendation != "approve"


def test_someone_with_no_income_has_none_to_verify():
    nothing = {"co_verified_annual_income": None, "co_income_verification": None}
    earner = {"stated_annual_income": Decimal(99_000), "verified_annual_income": Decimal(99_000)}
    case = assessed(
        COUPLE, co_stated_annual_income=Decimal(0), co_employment="unemployed", **nothing, **earner
    )
    assert case.recommendation == "approve"


def test_a_rule_for_a_state_applies_if_either_lives_there(policy):
    cap = {"figure": "apr", "at_most": 9, "otherwise": "prohibit", "reason": "terms_not_offered"}
    change_policy(policy, rules={"cap": cap | {"when": {"applicant_state": {"one_of": ["AR"]}}}})
    case = assessed(COUPLE, applicant_state="IL", co_applicant_state="AR")
    assert finding(case, "cap").result == "prohibit"


def test_each_applicants_figures_are_corrected_apart(underwriter):
    case = assessed(COUPLE, co_ofac_match=True)
    form = Form(signed_in(underwriter), f"/cases/{case}/", "Start a new round")
    assert "correct_co_ofac_match" in form.fields

    def correct(**corrections):
        done = do(case, underwriter, "request_more_info", adjustments={"corrections": corrections})
        assert done.status == "accepted"
        return check_of(case).facts

    assert correct(ofac_match=False).ofac_match is True
    assert correct(co_ofac_match=False, co_monthly_debt=2000).monthly_debt == 2500
    assert not check_of(case).facts.hits
    assert correct(shared_monthly_debt=0).monthly_debt == 3900
    debts = text_of(case_page(underwriter, case), "#figure-monthly_debt td")
    assert "$1,900 $2,000 corrected from $1,700 $3,900" in debts


def test_the_page_shows_both_and_whose_figure_decided(underwriter):
    page = case_page(underwriter, assessed(COUPLE, joint_intent=None))
    assert text_of(page, "h1") == f"{COUPLE.applicant_name} and Tobias Quillfeather"
    assert "771 713 713" in text_of(page, "#figure-credit_score td")
    assert "(second applicant)" in text_of(page, "#rule-credit_score")
    assert "Not recorded" in text_of(page, "#figure-joint_intent + dd")


def test_the_second_applicant_is_found_masked_and_tied_to_their_other_cases(underwriter):
    case = assessed(COUPLE)
    own = assessed(replace(ALONE, reference="A-2", applicant_name="T. Q.", applicant_id="C-2"))
    assert list(Case.objects.filter(matching("quillf"))) == [case]
    assert (Dossier(case).related_cases, Dossier(own).related_cases) == ([own], [case])
    assert finding(own, "other_loans").result == "refer"
    done = do(case, underwriter, "approve", rationale="Tobias lives at 41 Heronsgate Road.")
    assert done.rationale == "[applicant] lives at [address]."


def test_the_second_applicants_name_can_be_corrected(underwriter):
    case = assessed(COUPLE)
    form = Form(signed_in(underwriter), f"/cases/{case}/name/?applicant=2", "Correct the name")
    form.send(name="Tobiah Quillfeather", reason="As on the license.")
    names = case.applicants.order_by("position").values_list("name", flat=True)
    assert list(names) == [COUPLE.applicant_name, "Tobiah Quillfeather"]


def test_clearing_a_condition_on_income_clears_it_for_both(policy, underwriter):
    change_policy(policy, rules={"income_verification": {"otherwise": "condition"}})
    case = assessed(COUPLE, co_income_verification="unverified")
    assert finding(case, "income_verification").result == "condition"
    do(case, underwriter, "approve_with_conditions", respond_by=in_days(9))
    done = do(case, underwriter, "clear_conditions", met=["income_verification"], close=True)
    assert (done.status, case.outcome) == ("accepted", "approved")


def test_documents_verify_the_income_of_the_applicant_whom_they_name():
    stub = {"part": "1.1", "job": "1.1", "kind": "pay_stub", "applicant": 2}
    stub |= {"gross_pay": 7000, "frequency": "monthly"}
    case = assessed(COUPLE, co_verified_annual_income=None, co_income_verification=None)
    case.confirmed_income = {"entries": [stub], "by": "a", "as_of": case.created_at}
    each = facts_of(CaseRecord(case)).each
    assert [own.verified_annual_income for own in each] == [30_000, 84_000]
