"""POST /cases/<reference>/commands/"""

import pytest

from tests.support.cases import advance, assessed, do, in_days, send
from tests.support.pages import parsed, post_command, signed_in, text_of
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import Command

pytestmark = pytest.mark.usefixtures("policy")


@pytest.mark.parametrize("action", ["approve", "request_more_info"])
def test_four_fields_are_enough_and_202_means_stored(underwriter, action):
    response = post_command(underwriter, assessed(), action)
    assert response.status_code == 202
    assert "safe, and waiting" in response.text  # no worker is running
    assert Command.objects.get().status == "pending"


def test_other_actions_fields_are_ignored(underwriter):
    noise = {"reasons": "nonsense", "amount": "lots", "correct_credit_score": "9", "items": "x"}
    assert post_command(underwriter, assessed(), "approve", **noise).status_code == 202
    assert Command.objects.get().arguments == {}


def test_an_id_is_good_for_one_content(underwriter):
    case = assessed()
    for _ in range(2):
        assert post_command(underwriter, case, "approve", command_id="c1").status_code == 202
    advance(case)
    assert "Accepted" in post_command(underwriter, case, "approve", command_id="c1").text
    assert post_command(underwriter, case, "withdraw", command_id="c1").status_code == 409
    assert Command.objects.count() == 1


def test_the_loser_of_a_race_learns_who_won(underwriter, underwriter2):
    case = assessed()
    send(case, underwriter2, "approve")
    response = post_command(underwriter, case, "request_more_info", rationale="My own words")
    assert response.status_code == 409
    assert "underwriter2 approved the loan at" in response.text
    assert "My own words" in response.text


def test_whoever_entered_a_case_cannot_post_a_decision(underwriter):
    response = post_command(underwriter, assessed(entered_by=underwriter), "approve")
    assert response.status_code == 422
    assert "You entered this case" in response.text


@pytest.mark.parametrize("headers", [{"HX-Request": "true"}, {}])
@pytest.mark.parametrize(
    ("action", "fields", "error"),
    [
        ("", {}, "Choose what to do"),
        ("launch", {}, "Choose one of the actions offered"),
        ("approve", {"rationale": " "}, "Give your reason"),
        ("approve", {"rationale": "a\x07"}, "control or damaged character (U+0007)."),
        ("approve", {"rationale": "x" * 4001}, "at most 4000"),
        ("approve", {"command_id": "a b"}, "Command id"),
        ("deny", {}, "Choose at least one"),
        ("counteroffer", {"amount": "1e9x"}, "Amount"),
        ("ask_applicant", {"items": "x" * 301, "respond_by": "2030-01-01"}, "Items needed"),
        ("request_more_info", {"correct_credit_score": "9"}, "Credit score"),
        ("request_more_info", {"payoffs": "Visa"}, "a payment and a balance"),
    ],
)
def test_an_invalid_command_is_explained_and_not_stored(
    underwriter, action, fields, error, headers
):
    response = post_command(underwriter, assessed(), action, headers=headers, **fields)
    assert response.status_code == 422
    assert error in text_of(parsed(response), "#status [role=alert], .banner.bad")
    assert not Command.objects.exists()


def test_typed_values_are_read_as_a_file_s_are(underwriter):
    typed = {
        "refresh": "credit",
        "correct_late_payments": "0",
        "correct_monthly_debt": "$2,100.50",
        "payoffs": "Visa: $220, balance $4,800\r\n\r\nCar: 2019: 80 / 900",
        "try_term_months": "48 months",
    }
    post_command(underwriter, assessed(BORDERLINE), "request_more_info", **typed)
    assert Command.objects.get().arguments == {
        "refresh": ["credit"],
        "adjustments": {
            "corrections": {"late_payments": 0, "monthly_debt": "2100.50"},
            "payoffs": [
                {"creditor": "Visa", "monthly_payment": "220", "balance": "4800"},
                {"creditor": "Car: 2019", "monthly_payment": "80", "balance": "900"},
            ],
            "term_months": 48,
        },
    }


def test_without_htmx_a_stale_command_gets_the_page_with_its_rationale(underwriter, underwriter2):
    case = assessed()
    old = case.review_id
    do(case, underwriter, "request_more_info")
    response = post_command(underwriter, case, "approve", headers={}, review_id=old)
    page = parsed(response)
    assert response.status_code == 409
    assert text_of(page, "#id_rationale") == "Checked the file."
    assert not page.select("[name=action][checked]")


def test_without_htmx_an_invalid_form_keeps_its_review(underwriter):
    case = assessed()
    old = case.review_id
    do(case, underwriter, "request_more_info")
    sent = {"review_id": old, "respond_by": in_days(3)}
    page = parsed(post_command(underwriter, case, "ask_applicant", headers={}, **sent))
    assert page.select_one("[name=review_id]")["value"] == old


def test_a_command_is_never_a_get(underwriter):
    assert signed_in(underwriter).get(f"/cases/{assessed()}/commands/").status_code == 405
