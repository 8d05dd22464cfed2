"""A consolidation loan leaves out of DTI only the debts that it can pay."""

from dataclasses import replace
from decimal import Decimal

import pytest

from tests.bureau.steps import APPLICATION, attach, report_on, work
from tests.joint.steps import ALONE, change_policy, check_of, finding
from tests.notices.letters import decide, issue, read
from tests.support.cases import advance, assessed, do, in_days
from tests.support.pages import post_command
from underwriting.embedded.samples import load_sample_lender
from underwriting.intake.payoffs import read_payoffs

pytestmark = pytest.mark.usefixtures("policy")

INDEBTED = replace(ALONE, amount=Decimal(12_000))
CARDS = read_payoffs("Visa: 700, balance 6000; Store card: 600, balance 5900")


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("Mortgage: 1900", "needs a creditor, a payment and a balance"),
        ("Mortgage: 1900, balance 184,000", "come to $184,000, and the loan pays out only $12,000"),
        ("Visa: 1901, balance 5000", "more than the known monthly debt"),
    ],
)
def test_a_debt_that_the_loan_cannot_pay_changes_nothing(underwriter, typed, why):
    case = assessed(INDEBTED)
    answer = post_command(underwriter, case, "request_more_info", payoffs=typed)
    assert (answer.status_code, why in answer.text) == (422, True)
    advance(case)
    assert (case.round, case.recommendation) == (1, "decline")


def test_payoffs_given_at_intake_lower_dti_and_are_a_condition_in_the_letter(underwriter):
    load_sample_lender()
    case = assessed(INDEBTED, payoffs=CARDS)
    assert (check_of(case).facts.remaining_debt, case.recommendation) == (600, "approve")
    letter = read(issue(decide(case, underwriter, "approve"), underwriter).pdf)
    assert all(words in letter for words in ("Visa", "$6,000", "Store card", "$5,900"))


@pytest.mark.parametrize(
    ("named", "outcome"),
    [
        ("Juniper: 130, balance 4100; Tamarack: 89, balance 2950", "approved"),
        ("Car: 385, balance 900", ""),
        ("Mortgage: 500, balance 12000", ""),
        (
            "Juniper: 126, balance 4200; Again: 126, balance 4200; Other: 126, balance 4200",
            "",
        ),
    ],
)
def test_payoffs_at_intake_that_the_report_does_not_bear_out_take_two_signatures(
    underwriter, underwriter2, named, outcome
):
    case = assessed(APPLICATION, purpose=ALONE.purpose, payoffs=read_payoffs(named))
    attach(underwriter2, case, report_on())
    reason = do(work(case), underwriter, "approve").reason
    assert (case.outcome, "does not bear out" in reason) == (outcome, not outcome)


def test_payoffs_at_intake_that_take_away_housing_take_two_signatures(underwriter):
    rent = read_payoffs("Mortgage: 1500, balance 3000")
    case = assessed(INDEBTED, housing_payment=Decimal(1500), payoffs=rent)
    assert "than housing alone" in do(case, underwriter, "approve").reason
    assert case.outcome == ""


def test_a_fee_comes_out_of_what_can_be_paid_off(policy, underwriter):
    change_policy(policy, prices=[{"annual_rate": "11.5", "fee": "0.05"}])
    case = assessed(INDEBTED, payoffs=CARDS)
    assert finding(case, "payoffs").actual == "$11,900 to pay off, from $11,400"
    assert "pays out only $11,400" in do(case, underwriter, "approve").reason


def test_a_smaller_loan_is_neither_suggested_nor_lent_on_the_same_payoffs(underwriter):
    case = assessed(INDEBTED, payoffs=CARDS, monthly_debt=Decimal(2300))
    assert case.recommendation == "decline"
    assert case.reviews.get().offer.terms is None
    terms = {"amount": 3000, "term_months": 36, "respond_by": in_days(9)}
    offer = do(case, underwriter, "counteroffer", reasons=["excessive_obligations"], **terms)
    assert (offer.status, "pays out only $3,000" in offer.reason) == ("rejected", True)
