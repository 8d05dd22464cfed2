from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from underwriting.lending.evidence import CreditReport, IncomeReport, Supplied
from underwriting.lending.facts import Adjustments, Facts, establish_facts
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import assess
from underwriting.lending.money import Terms
from underwriting.lending.offers import nearest_offer
from underwriting.lending.policy import Policy
from underwriting.lending.reasons import proposed_reasons
from underwriting.lending.rules import Recommendation, most_cautious
from underwriting.policy.versions import starter_policy

POLICY = starter_policy()
NOW = datetime(2027, 1, 4, tzinfo=UTC)
GOOD = {
    "purpose": "home_improvement",
    "stated_annual_income": 72_000,
    "verified_annual_income": 72_000,
    "income_verification": "verified",
    "credit_score": 760,
    "open_trade_lines": 5,
    "late_payments": 0,
    "serious_delinquencies": 0,
    "bankruptcies": 0,
    "monthly_debt": 500,
}


def judged(amount=3_600, rate=0, policy=POLICY, **changes):
    """By default the payment is $100 and monthly income $6,000."""
    return assess(
        Facts(**GOOD | changes), Terms(amount=amount, term_months=36, annual_rate=rate), policy
    )


def facts_from(supplied, credit=None, stated=72_000, **adjustments):
    supplied, stated = Supplied(**supplied), Decimal(stated)
    return establish_facts(
        purpose="home_improvement",
        stated_annual_income=stated,
        supplied=supplied,
        credit=credit or supplied.report(CreditReport, stated, NOW),
        income=supplied.report(IncomeReport, stated, NOW),
        now=NOW,
        adjustments=Adjustments(**adjustments),
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "approve"),
        ({"credit_score": 700}, "approve"),
        ({"credit_score": 699}, "refer"),
        ({"credit_score": 620}, "refer"),
        ({"credit_score": 619}, "decline"),
        ({"monthly_debt": "2480"}, "approve"),
        ({"monthly_debt": "2480.01"}, "refer"),
        ({"monthly_debt": "3200"}, "refer"),
        ({"monthly_debt": "3200.01"}, "decline"),
        ({"serious_delinquencies": 1}, "decline"),
        ({"bankruptcies": 1}, "decline"),
        ({"late_payments": 1}, "refer"),
        ({"open_trade_lines": 2}, "approve"),
        ({"open_trade_lines": 1}, "refer"),
        ({"income_verification": "partial"}, "refer"),
        ({"verified_annual_income": "64800"}, "approve"),
        ({"verified_annual_income": "64799.99"}, "refer"),
        ({"verified_annual_income": None}, "approve"),
        ({"employment": "retired"}, "approve"),
        ({"employment": "part_time"}, "approve"),
        ({"employment": "unemployed"}, "refer"),
        ({"amount": "999.99"}, "refer"),
        ({"fraud_alert": True}, "refer"),
        ({"stated_annual_income": 0}, "refer"),
    ],
)
def test_each_rule_at_its_edge(changes, expected):
    assert judged(**changes).recommendation == expected


@pytest.mark.parametrize(
    "figure", sorted(GOOD.keys() - {"purpose", "stated_annual_income", "verified_annual_income"})
)
def test_an_unknown_is_never_a_recommendation_to_approve(figure):
    assert judged(**{figure: None}).recommendation == "refer"


def test_an_unknown_purpose_has_no_default():
    with pytest.raises(KeyError):
        judged(purpose="boat")


applicants = st.fixed_dictionaries(
    {
        "amount": st.integers(1_000, 120_000),
        "rate": st.integers(0, 30),
        "credit_score": st.integers(600, 850),
        "monthly_debt": st.integers(0, 4_000),
        "verified_annual_income": st.integers(30_000, 90_000),
        "open_trade_lines": st.integers(1, 6),
        "late_payments": st.sampled_from([0, 0, 0, 1]),
        "serious_delinquencies": st.just(0),
        "bankruptcies": st.just(0),
    }
)
WORSE = {
    "amount": 500,
    "rate": 1,
    "credit_score": -10,
    "monthly_debt": 100,
    "verified_annual_income": -1_000,
    "open_trade_lines": -1,
    "late_payments": 1,
    "serious_delinquencies": 1,
    "bankruptcies": 1,
}


@given(applicants, st.integers(1, 20))
def test_a_worse_figure_never_gives_a_better_result(figures, steps):
    before = judged(**figures).recommendation
    for name, step in WORSE.items():
        after = judged(**figures | {name: max(figures[name] + step * steps, 0)}).recommendation
        assert most_cautious(before, after) == after


@given(applicants)
def test_the_nearest_offer_passes_and_a_dollar_more_does_not(figures):
    case = judged(**figures)
    offer = nearest_offer(case)
    if offer.terms is None:
        assert offer.unfixable or case.recommendation is Recommendation.APPROVE
        return
    results = assess(case.facts, offer.terms, POLICY).results
    assert {rule for rule, result in results.items() if result != "pass"} == set(offer.unfixable)
    if offer.terms.amount < case.terms.amount:
        more = offer.terms.model_copy(update={"amount": offer.terms.amount + 1})
        results = assess(case.facts, more, POLICY).results
        assert (results["dti"], results["amount"]) != ("pass", "pass")


def test_payoffs_and_the_largest_passing_amount():
    policy = Policy(**POLICY.as_json() | {"rounding": "up", "other_terms_months": []})
    case = judged(12_000, 12, policy, monthly_debt=2_350)
    assert round(case.dti, 4) == Decimal("0.4581")
    assert nearest_offer(case).terms.amount == 6_924
    paid = judged(12_000, 12, policy, monthly_debt=2_350, paid_off=450)
    assert round(paid.dti, 4) == Decimal("0.3831")


def test_an_offer_names_the_rules_that_no_terms_can_fix():
    offer = nearest_offer(judged(credit_score=650, monthly_debt=4_000))
    assert str(offer) == "No amount or term can fix: credit score, debt to income."


def test_a_supplied_dti_that_reaches_the_limit_exactly_passes():
    facts = facts_from({"current_dti": "40"}, stated=70_000)  # a monthly debt of 2333.333…
    case = assess(facts, Terms(amount=1_400, term_months=8, annual_rate=0), POLICY)
    assert (case.dti, case.results["dti"]) == (Decimal("0.43"), "pass")


def test_a_supplied_dti_says_nothing_about_debts_when_income_is_zero():
    assert facts_from({"current_dti": "20"}, stated=0).monthly_debt is None


@pytest.mark.parametrize("code", [0, 299, 851, 9002])
def test_a_score_outside_its_range_is_no_score(code):
    assert facts_from({"credit_score": code}).credit_score is None


def test_sources_that_disagree_are_both_shown_until_a_person_corrects_the_figure():
    bureau = CreditReport(source="Bureau", as_of=NOW, credit_score=640)
    [found] = facts_from({"credit_score": 780}, bureau).contradictions
    assert str(found) == "Credit score: 780 supplied, 640 from Bureau"
    assert not facts_from({"credit_score": 650}, bureau).contradictions
    settled = facts_from({"credit_score": 780}, bureau, corrections={"credit_score": 700})
    assert (settled.credit_score, settled.contradictions) == (700, ())


def test_a_supplied_debt_and_dti_that_disagree_are_a_contradiction():
    assert facts_from({"monthly_debt": 500, "current_dti": 40}).contradictions
    assert not facts_from({"monthly_debt": 2_400, "current_dti": 40}).contradictions


def test_reasons_name_the_facts_and_never_the_score():
    check = PolicyCheck.of(judged(credit_score=500, late_payments=1, monthly_debt=4_000))
    assert proposed_reasons(check) == ["excessive_obligations", "delinquency"]


def test_an_offer_just_under_the_limit_does_not_read_as_the_limit():
    policy = Policy(**POLICY.as_json() | {"rounding": "up", "other_terms_months": []})
    offer = nearest_offer(judged(12_000, 12, policy, monthly_debt=2_350))
    assert Decimal("0.42995") <= offer.dti < Decimal("0.43")
    assert "DTI 42.9997%" in str(offer)
