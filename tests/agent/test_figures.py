"""In these memos, [figure|evidence] is supported and [figure] must be flagged."""

import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from underwriting.agent.figures import check_figures
from underwriting.cases.assessment import Checked
from underwriting.embedded.samples import BORDERLINE
from underwriting.lending.facts import Contradiction, Facts
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import assess
from underwriting.policy.versions import starter_policy

MARKED = re.compile(r"\[([^]|]+)\|?(\w*)]")
POLICY = starter_policy()


def checked(earlier=None, **figures):
    given = {name: getattr(BORDERLINE, name, None) for name in Facts.model_fields}
    facts = Facts(**{name: value for name, value in given.items() if value is not None} | figures)
    case = assess(facts, POLICY.terms(Decimal(25_000), None, None), POLICY)
    return Checked("", case, PolicyCheck.of(case), [], earlier)


def assert_checked_as_marked(marked, case):
    memo = MARKED.sub(r"\1", marked)
    found = [(memo[f["start"] : f["end"]], f["evidence"]) for f in check_figures(memo, case)]
    assert found == MARKED.findall(marked)


@pytest.mark.parametrize(
    "memo",
    [
        "Refer [$25,000|terms] over [36|terms] months at [11.5%|terms].",
        "A [3|terms]-year loan of [$25k|terms] costs [$824.40|monthly_payment] a month.",
        "The score of [665|credit_score] is below the [690|credit_score] minimum.",
        "Credit score: [665|credit_score] (limit: [690|credit_score] or more; decline below "
        "[620|credit_score]).",
        "DTI is [50.91%|dti], above the [45%|dti] limit but under the [55%|dti] ceiling.",
        "DTI of [50.9%|dti] exceeds the approval limit of [45%|dti].",
        "The debt-to-income ratio is [0.51|dti], or [fifty-one percent|dti].",
        "Verified income of [$76,000|verified_annual_income] is within "
        "[10%|verified_annual_income] of the [$82,000|stated_annual_income] stated.",
        "Income is [seventy-six thousand dollars|verified_annual_income] a year, or "
        "[$6,333|verified_annual_income] a month.",
        "[One|late_payments] late payment, [five|open_trade_lines] open trade lines and "
        "[no|bankruptcies] bankruptcies.",
        "A score of [six hundred and sixty-five|credit_score].",
        "A payment of [$824|monthly_payment] on top of [$2,400|monthly_debt] of other debt.",
        "A loan of [$20,461|offer] over [60|offer] months would bring DTI to [45%|offer].",
        "1. Check the late payment.\n2. It is the one that matters.",
    ],
)
def test_a_true_figure_links_to_its_evidence(memo):
    assert_checked_as_marked(memo, checked())


@pytest.mark.parametrize(
    "memo",
    [
        "The score is [712] and income is [$95,000].",
        "The score is [seven twenty], or [７２０].",
        "A credit score of [690] is good.",
        "The [690] credit score meets policy.",
        "The minimum score is [665].",
        "The applicant meets policy with a score of [690].",
        "It is within policy and has [no] late payments.",
        "The score is above the [690] minimum.",
        "DTI is [45%].",
        "DTI is [11.5%] and the rate is [50.91%].",
        "DTI is within the [45%] limit.",
        "Verified income is [$82,000].",
        "Monthly income is [$76,000].",
        "Income is [$76,000] a month.",
        "Income is [$0.1 million], or [€76,000], or [-$76,000].",
        "The payment is [$2,400] and monthly debt is [$824.40].",
        "There are [no] late payments and [5] bankruptcies.",
        "The loan is safe, with [$25,000] in savings.",
        "Employed for [5] years; the late payment was [36] months ago.",
        "Debts take [half] of income, and there are [dozens] of accounts.",
        "The loan is [$20,461].",
        "Call on [1.2.2027] about [665].",
    ],
)
def test_a_false_or_misplaced_figure_is_flagged(memo):
    assert_checked_as_marked(memo, checked())


def test_a_figure_that_misses_its_limit_may_not_be_rounded_to_it():
    case = checked(monthly_debt=Decimal(2040))
    assert_checked_as_marked("DTI is [45%]. DTI is [45.2%|dti].", case)


@pytest.mark.parametrize(
    "memo",
    [
        "The score rose from [640|credit_score] to [665|credit_score]. The score is [640].",
        "The score from the bureau is [640].",
        "Before deciding, note that the score is [640].",
        "A score of [780|sources_agree] was supplied. The score is [780].",
        "The applicant has a score of [780].",
    ],
)
def test_an_earlier_or_disputed_figure_must_be_called_one(memo):
    other = Contradiction(figure="credit_score", supplied="780", other="665", other_source="X 9")
    case = checked(checked(credit_score=640).check, contradictions=(other,))
    assert_checked_as_marked(memo, case)


PIECES = ["score ", "DTI ", "$", "%", "9" * 40, "0", ",", ".", "-", " ", "one ", "point ", "k", "٦"]


@given(st.lists(st.sampled_from([*PIECES, "million ", "İ", "ſix ", "hundred and "]), max_size=25))
def test_every_digit_of_any_memo_is_accounted_for(pieces):
    memo = "So " + "".join(pieces)
    covered = {n for f in check_figures(memo, checked()) for n in range(f["start"], f["end"])}
    assert {n for n, letter in enumerate(memo) if letter.isdecimal()} <= covered
