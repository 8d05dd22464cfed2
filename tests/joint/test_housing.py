"""A bureau does not see rent."""

from dataclasses import replace
from decimal import Decimal

import pytest

from tests.bureau.steps import work
from tests.joint.steps import check_of, finding
from tests.support.cases import assessed, send, take_in
from tests.support.pages import case_page, text_of
from underwriting.embedded.samples import CLEAN

RENTER = replace(
    CLEAN,
    amount=Decimal(10_000),
    stated_annual_income=Decimal(48_000),
    verified_annual_income=Decimal(48_000),
    monthly_debt=None,
)


@pytest.fixture
def bureau_says(policy, gateway):
    gateway.reports["income"]["verified_annual_income"] = "48000"

    def assess(debt, in_it, **application):
        gateway.reports["credit"] |= {"monthly_debt": debt, "housing_in_debt": in_it}
        money = {name: Decimal(it) for name, it in application.items() if it is not None}
        return work(take_in(RENTER, **money))

    return assess


@pytest.mark.parametrize(
    ("reported", "in_it", "housing", "stated", "weighed", "disagree"),
    [
        (400, 0, 1800, 2200, 2200, False),  # rent is added
        (400, 0, 0, None, 400, False),  # a home that is paid for
        (2200, 1800, 1800, 2200, 2200, False),  # a mortgage covers it
        (1900, 1500, 1800, None, 2200, False),  # but not its taxes and insurance
        (400, 0, None, 2200, 2200, False),  # the stated debt has the rent in it
        (1400, 0, 1800, 2200, 3200, True),  # debts that the applicant left out
        # A gateway that says nothing of housing is taken to include it, unless it plainly does not.
        (2200, None, 1800, None, 2200, False),
        (2200, None, 1800, 2200, 2200, False),
        (400, None, 1800, None, 2200, False),
        (1200, None, 1000, 2200, 2200, False),
        (1200, None, 1000, 2150, 2200, False),
        # If the application bears out neither reading, the higher of the two totals is weighed.
        (1000, None, 1000, 1510, 1510, True),
        (1000, None, 1000, 1490, 1490, True),
        (1700, None, 1800, 2000, 2000, True),
        (400, None, 1000, 3000, 3000, True),
        (400, None, None, 2200, 2200, True),
        (400, None, None, None, 400, False),
    ],
)
def test_housing_counts_once(bureau_says, reported, in_it, housing, stated, weighed, disagree):
    case = bureau_says(reported, in_it, housing_payment=housing, monthly_debt=stated)
    facts = check_of(case).facts
    assert (facts.monthly_debt, bool(facts.contradictions)) == (weighed, disagree)
    assert round(case.dti, 4) == round((weighed + case.monthly_payment) / 4000, 4)
    assert finding(case, "dti").result == {400: "pass", 1490: "refer", 1510: "refer"}.get(
        weighed, "decline"
    )


@pytest.mark.parametrize("stated", [None, 400])
def test_dti_does_not_pass_until_housing_is_known(bureau_says, underwriter, stated):
    case = bureau_says(400, 0, monthly_debt=stated)
    assert (case.recommendation, case.dti) == ("refer", None)
    page = case_page(underwriter, case)
    assert "Housing payment unknown" in text_of(page, "#rule-dti")
    assert page.select("#id_correct_housing_payment")
    send(
        case, underwriter, "request_more_info", adjustments={"corrections": {"housing_payment": 0}}
    )
    assert (work(case).recommendation, round(case.dti, 2)) == ("approve", Decimal("0.18"))


def test_debts_that_decline_by_themselves_need_no_housing(bureau_says):
    assert finding(bureau_says(2500, 0), "dti").result == "decline"


def test_supplied_housing_is_part_of_supplied_debt(policy):
    case = assessed(RENTER, monthly_debt=Decimal(2200), housing_payment=Decimal(1800))
    assert check_of(case).facts.monthly_debt == 2200


def test_housing_that_is_corrected_to_more_than_either_total_is_added(bureau_says, underwriter):
    case = bureau_says(400, None, monthly_debt=400)
    corrections = {"housing_payment": 1800}
    send(case, underwriter, "request_more_info", adjustments={"corrections": corrections})
    assert check_of(work(case)).facts.monthly_debt == 2200


@pytest.mark.parametrize(("reported", "housing", "stated"), [(900, 1000, 1000), (600, 600, 900)])
def test_dti_does_not_pass_on_a_total_that_may_lack_housing(
    bureau_says, underwriter, reported, housing, stated
):
    case = bureau_says(reported, None, housing_payment=housing, monthly_debt=stated)
    assert (case.recommendation, finding(case, "dti").actual) == (
        "refer",
        "Debts only partly known",
    )
    assert "find out the whole monthly debt" in case.reviews.get().memo
    corrections = {"monthly_debt": stated}
    send(case, underwriter, "request_more_info", adjustments={"corrections": corrections})
    assert work(case).recommendation == "approve"
