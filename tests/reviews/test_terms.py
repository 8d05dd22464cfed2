"""The terms that were asked for, tried and lent are never shown as one another."""

import csv
import io
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.support.cases import advance, assessed, do, in_days
from tests.support.commands import manage
from tests.support.pages import Form, case_page, parsed, signed_in, text_of
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.embedded.samples import BORDERLINE, DECLINE
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.usefixtures("policy")

OFFER = {"amount": 10_000, "term_months": 48, "reasons": ["excessive_obligations"]}
LENT = "$10,000 over 48 months"


@pytest.fixture
def offered(underwriter):
    case = assessed(amount=Decimal(20_000), monthly_debt=Decimal(4_500), applicant_id="C-7")
    do(case, underwriter, "counteroffer", respond_by=in_days(10), **OFFER)
    return case


def exported(case):
    rows = csv.DictReader(io.StringIO(manage("export_cases")))
    return next(row for row in rows if row["reference"] == case.reference)


def ticked(page):
    return [box["value"] for box in page.select("[name=reasons][checked]")]


def new_round(case, user, **typed):
    form = Form(signed_in(user), f"/cases/{case}/", "submit-request_more_info")
    form.send(action="request_more_info", rationale="Look again.", **typed)
    advance(case)


def test_an_accepted_counteroffer_shows_what_was_lent_everywhere(offered, underwriter):
    assert "Lent" not in text_of(case_page(underwriter, offered), "#summary")
    do(offered, underwriter, "accept_offer")

    header = text_of(case_page(underwriter, offered), "#summary :is(dt, dd)")
    assert f"Lent {LENT}" in header
    assert "Asked for debt consolidation $20,000" in header
    closed = parsed(signed_in(underwriter).get("/?tab=closed"))
    assert "$10,000 lent of $20,000" in text_of(closed, "tbody td")
    document = examiner_file(offered.id, actor="test")[1]["examiner-file.html"].decode()
    opening, _ = document.split("2. Application")
    assert f"<dt>Lent</dt><dd>{LENT}" in opening


def test_the_export_gives_the_lent_terms_only_once_they_are_lent(offered, underwriter):
    new_columns = list(exported(offered).items())[18:]
    assert new_columns == [
        *[("applicant_id", "C-7"), ("annual_rate", "11.5"), ("apr", "11.50")],
        *[("monthly_debt", "4500.00"), ("conditions", "")],
        *[("lent_amount", ""), ("lent_term_months", ""), ("lent_annual_rate", "")],
        ("reasons", "excessive_obligations"),
    ]
    do(offered, underwriter, "accept_offer")
    row = exported(offered)
    lent = row["lent_amount"], row["lent_term_months"], row["lent_annual_rate"]
    assert (row["amount"], lent) == ("20000.00", ("10000.00", "48", "11.5"))


def test_a_refused_offer_lent_nothing(offered, underwriter):
    do(offered, underwriter, "refuse_offer")
    assert exported(offered)["lent_amount"] == ""
    assert "Lent" not in text_of(case_page(underwriter, offered), "#summary")


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("accept_offer", "underwriter recorded that the counteroffer was accepted"),
        ("refuse_offer", "underwriter recorded that the counteroffer was refused"),
        ("withdraw", "underwriter recorded that the applicant withdrew"),
        (None, "The counteroffer lapsed."),
    ],
)
def test_the_outcome_says_how_an_offer_ended(offered, underwriter, answer, said):
    if answer:
        do(offered, underwriter, answer)
    else:
        with open_case(offered.id) as file:
            file.case.wake_at = timezone.now()
        advance(offered)
    assert said in text_of(case_page(underwriter, offered), "[aria-labelledby=outcome-title]")


def test_the_second_signer_sees_an_offers_reasons_and_date(underwriter, supervisor):
    case, last_day = assessed(DECLINE), in_days(10)
    do(case, underwriter, "counteroffer", respond_by=last_day, **OFFER)
    shown = text_of(case_page(supervisor, case), "[aria-labelledby=proposal-title]")
    assert "Excessive obligations in relation to income" in shown
    assert f"{last_day:%b %-d, %Y}" in shown


def test_trying_terms_leaves_the_queues_figures_those_of_the_loan_asked_for(underwriter):
    case = assessed(monthly_debt=Decimal(4_500))
    before = case.dti, case.monthly_payment, case.recommendation, case.main_concern
    do(case, underwriter, "request_more_info", adjustments={"amount": 5_000})
    assert case.reviews.get(round=2).recommendation == "approve"
    assert (case.dti, case.monthly_payment, case.recommendation, case.main_concern) == before


def test_a_denial_is_proposed_from_the_loan_asked_for_and_not_from_a_trial(underwriter):
    case = assessed()
    do(case, underwriter, "request_more_info", adjustments={"term_months": 3})
    assert case.reviews.get(round=2).recommendation == "decline"
    page = case_page(underwriter, case)
    assert (ticked(page), page.select_one("#action-deny")["data-suggests"]) == ([], "")


def test_tried_terms_last_one_round(underwriter):
    case = assessed()
    new_round(case, underwriter, try_amount="10000")
    new_round(case, underwriter)
    amounts = [review.policy_check.terms.amount for review in case.reviews.order_by("round")]
    assert amounts == [25_000, 10_000, 25_000]
    assert do(case, underwriter, "approve").status == "accepted"


def test_payoffs_are_shown_in_the_form_kept_if_left_and_removed_if_emptied(underwriter):
    case = assessed(BORDERLINE)
    new_round(case, underwriter, payoffs="Visa: 220 / 4800\r\nCar: 2019: 80.50 / 900")
    listed = case_page(underwriter, case).select_one("#id_payoffs").text.strip()
    assert listed == "Visa: 220, balance 4800\nCar: 2019: 80.50, balance 900"

    new_round(case, underwriter, payoffs=listed.replace("\n", "\r\n"))
    assert case.commands.latest("submitted_at").arguments == {}
    new_round(case, underwriter, payoffs="")
    paid_off = [review.policy_check.facts.paid_off for review in case.reviews.order_by("round")]
    assert paid_off == [0, Decimal("300.50"), Decimal("300.50"), 0]
    assert case.adjusted_by == []


@pytest.mark.parametrize(
    ("figures", "proposed"),
    [
        ({"income_verification": "unverified", "verified_annual_income": None}, []),
        ({"income_verification": "partial", "verified_annual_income": None}, []),
        ({"verified_annual_income": Decimal(60_000), "monthly_debt": 0}, ["unverifiable_income"]),
        ({"bankruptcies": 1, "late_payments": 1, "open_trade_lines": 0}, ["bankruptcy"]),
        ({"credit_score": 500, "late_payments": 1, "employment": "unemployed"}, ["delinquency"]),
    ],
)
def test_only_true_and_decisive_reasons_are_proposed(underwriter, figures, proposed):
    assert ticked(case_page(underwriter, assessed(**figures))) == proposed
