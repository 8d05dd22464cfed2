"""The bureau, score date, key factors and percentile, supplied with the application."""

import pytest

from reviews.notices.forms import FactsForm
from tests.api.lender import Lender
from tests.joint.steps import COUPLE
from tests.mail.steps import printed_batch, score_details
from tests.notices.letters import approved, decide, denied, issue, read
from tests.support.cases import advance, assessed, in_days
from tests.support.commands import manage
from tests.support.desk import APPLICATION
from tests.support.pages import signed_in
from tests.support.policies import GRID, publish_with
from underwriting.embedded.samples import CLEAN, DECLINE
from underwriting.intake.columns import COLUMNS
from underwriting.models import Case, CreditBureau
from underwriting.notices.draft import Draft
from underwriting.notices.facts import Fact
from underwriting.notices.letter import long_date
from underwriting.plumbing.text import InvalidValue

pytestmark = pytest.mark.usefixtures("lender")


@pytest.mark.parametrize("way", ["import", "api"])
def test_a_denial_needs_nothing_typed(underwriter, tmp_path, way):
    columns = {
        "reference": "LN-1",
        "applicant_name": "Ann Vale",
        "applicant_address": "12 Elm St, Reno, NV 89501",
        "amount": "9000",
        "purpose": "medical",
        "stated_annual_income": "50000",
        "credit_score": "585",
    } | {name: str(value) for name, value in score_details().items()}
    if way == "api":
        assert (
            Lender(manage("api_token", "site").strip()).post("applications", columns).status_code
            == 201
        )
    else:
        rows = ("\t".join(columns), "\t".join(columns.values()))
        (file := tmp_path / "one.tsv").write_text("\n".join(rows))
        manage("import_applications", file)
    advance(case := Case.objects.get())
    text = read(issue(denied(underwriter, case), underwriter).pdf)
    assert "Reporting agency Example Credit Bureau (fictional) Address PO Box 0000" in text
    assert f"585 Possible scores 300 to 850 Date of the score {long_date(in_days(-3))}" in text
    assert "1. Serious delinquency 2. Balances, on cards, are too high" in text


def test_an_offer_priced_by_risk_needs_nothing_typed(underwriter):
    publish_with(GRID)
    case = approved(underwriter, score_percentile=81, **score_details())
    assert "higher than 81 percent" in read(issue(case, underwriter).pdf)


def test_a_score_on_another_scale_is_weighed_and_told_on_that_scale(underwriter):
    scale = {"credit_score": 280, "score_min": 250, "score_max": 900}
    case = assessed(DECLINE, **scale, **score_details())
    assert "280 Possible scores 250 to 900" in read(
        issue(denied(underwriter, case), underwriter).pdf
    )


@pytest.mark.parametrize(
    ("scale", "why"),
    [
        ({"score_min": 250}, "both of its ends"),
        ({"score_max": 0}, "both of its ends"),
        ({"score_min": 900, "score_max": 250}, "below"),
        ({"score_min": 0, "score_max": 0}, "above 0"),
    ],
)
def test_half_a_scale_or_one_upside_down_is_refused(underwriter, scale, why):
    answer = signed_in(underwriter).post("/cases/new/", APPLICATION | scale)
    assert (answer.status_code, why in answer.text, Case.objects.count()) == (422, True, 0)


def test_the_notice_form_suggests_the_scale_of_an_undated_score(underwriter):
    case = denied(underwriter, assessed(DECLINE, score_min=250, score_max=900))
    suggested = FactsForm(Draft(case)).initial
    assert (suggested["score_lowest"], suggested["score_highest"]) == (250, 900)


@pytest.mark.parametrize(("application", "whose"), [(CLEAN, ""), (COUPLE, ""), (COUPLE, "co_")])
def test_an_old_score_refers_the_case(application, whose):
    def concerns(days_old):
        dated = {f"{whose}score_date": in_days(-days_old)}
        case = assessed(application, reference=f"LN-{days_old}", applicant_id="", **dated)
        return {finding.rule for finding in case.reviews.get().policy_check.concerns}

    assert concerns(130) - concerns(110) == {"credit_report_age"}


def test_each_of_two_applicants_is_told_their_own(underwriter):
    theirs = score_details("co_") | {"co_key_factors": "Too few accounts"}
    denied(underwriter, case := assessed(COUPLE, **score_details(), **theirs))
    printed_batch(underwriter)
    first, second = (read(notice.pdf) for notice in case.notices.order_by("applicant"))
    assert ("Too few accounts" in first, "Too few accounts" in second) == (False, True)
    assert ("on cards" in first, "on cards" in second) == (True, False)


def test_they_do_not_explain_a_corrected_score(underwriter):
    case = assessed(DECLINE, **score_details())
    decide(
        case, underwriter, "request_more_info", adjustments={"corrections": {"credit_score": 560}}
    )
    missing = Draft(denied(underwriter, case)).missing
    assert missing == [Fact.BUREAU, Fact.SCORE_BASIS, Fact.KEY_FACTORS]


def test_what_cannot_go_in_a_letter_is_asked_for(underwriter):
    doubtful = {"credit_bureau": "Zenith", "score_date": in_days(-400), "key_factors": "None"}
    case = denied(underwriter, **doubtful)
    assert Draft(case).missing == [Fact.BUREAU, Fact.SCORE_BASIS, Fact.KEY_FACTORS]
    assert "“Zenith” is not on compliance's list" in Draft(case).obstacle
    CreditBureau.objects.create(name="Zenith", address="PO Box 1", phone="800-555-0133")
    assert Fact.BUREAU not in Draft(case).missing


@pytest.mark.parametrize("column", ["credit_bureau", "key_factors", "co_key_factors"])
def test_the_applicants_name_and_address_in_them_are_masked(column):
    case = assessed(COUPLE, **{column: f"{COUPLE.applicant_name} of {COUPLE.applicant_address}"})
    assert case.supplied[column] == "[applicant] of [address]"


@pytest.mark.parametrize("column", ["co_credit_bureau", "co_key_factors"])
def test_a_name_in_one_column_of_an_absent_second_applicant_is_refused(underwriter, column):
    fields = APPLICATION | {"reference": "P-2", column: "Zephyrine Quillfeather"}
    assert signed_in(underwriter).post("/cases/new/", fields).status_code == 422


def test_factors_may_be_on_lines_or_between_bars():
    assert (
        COLUMNS["key_factors"].parse("Too new |Late, twice\nToo many;")
        == "Too new; Late, twice; Too many"
    )


@pytest.mark.parametrize(
    ("column", "text", "why"),
    [
        ("key_factors", "38; 14", "is a code"),
        ("co_key_factors", "Too new;" * 6, "five at most"),
        ("key_factors", "Too new, " * 40, "too long"),
        ("score_date", "2999-01-01", "in the future"),
        ("score_percentile", "101", "too large"),
    ],
)
def test_a_slip_is_refused(column, text, why):
    with pytest.raises(InvalidValue, match=why):
        COLUMNS[column].parse(text)
