from io import BytesIO

import pytest
from pypdf import PdfReader

from reviews.notices.forms import FactsForm
from tests.notices.letters import CREDIT_FACTS, approved, countered, decide, denied, issue, read
from tests.notices.test_content import says, with_report
from tests.support.cases import assessed, do, in_days
from tests.support.policies import GRID, publish_with
from underwriting.notices.compose import Blocked
from underwriting.notices.draft import Draft
from underwriting.notices.facts import Fact

DISCLOSURE = "Your credit score and the price you pay for credit"
RIGHTS = ["right to dispute", "annualcreditreport.com", "877-322-8228", "consumerfinance.gov"]


@pytest.fixture
def grid(lender):
    publish_with(GRID)


def test_an_approval_states_the_fee_the_proceeds_and_the_apr(lender, underwriter):
    publish_with("[[prices]]\nannual_rate = 13.94\nfee = 0.05")
    says(
        issue(approved(underwriter, amount=10_000), underwriter, percentile=70, **CREDIT_FACTS),
        # A lender's published example.
        "Interest rate 13.94% a year Monthly payment $341.48",
        "Origination fee $500 (5% of the loan amount) You receive $9,500",
        "Annual percentage rate 17.59% APR",
    )


def test_the_score_disclosure_has_a_page_to_itself(grid, underwriter):
    notice = issue(decide(with_report(score_percentile=81), underwriter, "approve"), underwriter)
    says(notice, "Your score 785", "Loopback Bureau", "higher than 81 percent", *RIGHTS)
    *letter, last = (page.extract_text() for page in PdfReader(BytesIO(notice.pdf)).pages)
    assert DISCLOSURE in last
    assert "Sincerely" not in last
    assert "score" not in "".join(letter)


def test_with_no_score_it_says_which_bureau_had_none(lender, underwriter):
    publish_with(f"[rules.credit_score]\noff = true{GRID}")
    case = decide(with_report(state="no_score"), underwriter, "approve")
    assert Draft(case).missing == []
    text = says(issue(case, underwriter), "not available from Loopback Bureau", *RIGHTS)
    assert "percent of" not in text


def test_a_supplied_score_needs_its_source_and_rank_but_no_key_factors(grid, underwriter, client):
    case = countered(underwriter)
    assert Draft(case).missing == [Fact.BUREAU, Fact.SCORE_BASIS, Fact.PERCENTILE]
    with pytest.raises(Blocked, match="how the score compares"):
        issue(case, underwriter, **CREDIT_FACTS)
    client.force_login(underwriter)
    form = FactsForm(Draft(case))
    typed = {name: form[name].value() or "" for name in form.fields}
    typed |= {"percentile": 0, "issue": ""}
    client.post(f"/cases/{case}/notices/prepare/", typed)
    says(case.notices.get(), "Provided by Test Bureau", "higher than 0 percent")
    assert DISCLOSURE in client.get(f"/cases/{case}/notices/").text


def test_a_corrected_score_is_not_given_the_old_scores_rank(grid, underwriter, supervisor):
    case = with_report(score_percentile=81)
    correction = {"corrections": {"credit_score": 700}}
    decide(case, underwriter, "request_more_info", adjustments=correction)
    proposal = do(case, underwriter, "approve")
    decide(case, supervisor, "countersign", proposal_id=proposal.id)
    assert Fact.PERCENTILE in Draft(case).missing


def test_a_denial_has_no_disclosure_nor_has_a_case_from_before_the_grid(lender, underwriter):
    earlier = assessed()
    publish_with(GRID)
    for case in (decide(earlier, underwriter, "approve"), denied(underwriter)):
        assert DISCLOSURE not in read(issue(case, underwriter, **CREDIT_FACTS).pdf)


def test_a_conditional_approval_carries_the_disclosure(grid, underwriter):
    signed = {"conditions": ["A signed lease"], "respond_by": in_days(9)}
    case = decide(
        with_report(score_percentile=81), underwriter, "approve_with_conditions", **signed
    )
    says(issue(case, underwriter), "A signed lease", "Origination fee $500", DISCLOSURE)
