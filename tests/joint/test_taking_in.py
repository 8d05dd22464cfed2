"""A second applicant, housing and payoffs, by form, file and API."""

import pytest

from tests.intake.files import ANN, HEADER, as_csv, as_xlsx
from tests.intake.reader import read
from tests.support.commands import manage
from tests.support.pages import Form, parsed, signed_in, text_of
from underwriting.compliance.audit.verify import verify_cases
from underwriting.models import Case

FIRST = dict(zip(HEADER, ANN, strict=True)) | {"purpose": "debt_consolidation"}
JOINT = FIRST | {
    "applicant_id": "C-1",
    "monthly_debt": "1900",
    "payoffs": "Quillfeather's Visa: 220, balance 4,800; Store card: $35 / 610.50",
    "co_applicant_name": "Tobias Quillfeather",
    "co_applicant_address": "41 Heronsgate Road",
    "co_stated_annual_income": "$85,000",
    "co_credit_score": "713",
    "co_ssn": "666-05-2222",
    "joint_intent": "yes",
}

pytestmark = pytest.mark.usefixtures("policy")


@pytest.fixture
def post(client):
    headers = {"Authorization": f"Bearer {manage('api_token', 'website').strip()}"}
    return lambda body: client.post(
        "/api/v1/applications", body, "application/json", headers=headers
    )


def new_application(user):
    return Form(signed_in(user), "/cases/new/", "Enter the application")


def test_form_file_and_api_take_the_same_joint_application(underwriter, post, tmp_path):
    assert new_application(underwriter).send(**JOINT).status_code == 302
    case = Case.objects.get()
    second = case.applicants.get(position=2)
    assert (second.name, second.address) == ("Tobias Quillfeather", "41 Heronsgate Road")
    assert (case.supplied["co_credit_score"], case.supplied["joint_intent"]) == (713, True)
    assert [it["balance"] for it in case.adjustments["payoffs"]] == ["4800", "610.50"]
    assert "Quillfeather" not in str(Case.objects.values().get())
    assert verify_cases([case.id]) == []

    (path := tmp_path / "joint.csv").write_bytes(as_csv(JOINT, JOINT.values()))
    assert "1 already there" in manage("import_applications", path)
    assert post(JOINT).status_code == 200
    assert post(JOINT | {"co_applicant_name": "Someone Else"}).status_code == 409
    assert post(JOINT | {"co_ssn": "666-05-2223"}).status_code == 409
    assert "666052222" not in str([*Case.objects.values(), *case.applicants.values()])


def test_the_form_asks_for_joint_intent_and_keeps_what_was_typed(underwriter):
    answer = new_application(underwriter).send(**JOINT | {"joint_intent": ""})
    assert "mean to apply jointly" in text_of(parsed(answer), "#second-applicant[open]")
    assert not Case.objects.exists()


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"co_applicant_name": None}, "co_applicant_name"),
        ({"co_stated_annual_income": None}, "co_stated_annual_income"),
        ({"joint_intent": False}, "joint_intent"),
        ({"co_applicant_id": "C-1"}, "co_applicant_id"),
        ({"shared_monthly_debt": "1901"}, "shared_monthly_debt"),
        ({"housing_payment": "1901"}, "monthly_debt"),
        ({"reference": "Tobias-Quillfeather"}, "reference"),
        ({"payoffs": "Mortgage: 1500"}, "payoffs"),
        ({"payoffs": "Mortgage: 1500, balance 184000"}, "payoffs"),
        ({"payoffs": "Visa: 4800, balance 220"}, "payoffs"),
        ({"payoffs": "Visa: 2000, balance 4800", "co_monthly_debt": "50"}, "payoffs"),
        ({"purpose": "medical"}, "payoffs"),
    ],
)
def test_values_that_do_not_fit_together_are_refused(post, changes, field):
    answer = post(JOINT | changes)
    assert answer.status_code == 422
    assert [error["field"] for error in answer.json()["errors"]] == [field]
    assert not Case.objects.exists()


def test_zeros_in_the_columns_of_nobody_leave_one_applicant(post):
    assert post(FIRST | {"co_stated_annual_income": "0", "joint_intent": False}).status_code == 201
    assert Case.objects.get().supplied == {}


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
def test_a_map_can_take_the_second_applicant_from_joint_totals(save):
    column_map = """[columns]
    co_applicant_name = { pattern = "Second {reference}", only_with = "both" }
    co_stated_annual_income = { from = "both", subtract = "stated_annual_income" }"""
    rows = [[*ANN, both] for both in ("115,000.50", "", "100")]
    joint, alone, wrong = read(save([*HEADER, "both"], *rows), column_map)
    assert (joint.co_applicant_name, joint.co_stated_annual_income) == ("Second 001", 33_000.5)
    assert (alone.co_applicant_name, alone.co_stated_annual_income) == ("", None)
    assert "100 less 82000 is below zero" in wrong


def test_the_second_address_may_come_in_parts_and_other_headers_are_not_taken_for_theirs():
    more = {
        "co_applicant_name": "Tobias Quillfeather",
        "co_applicant_address": "41 Heronsgate Road",
        "co_applicant_city": "Peoria",
        "co_applicant_state": "IL",
        "co_applicant_zip": "61602",
    }
    [application] = read(as_csv([*HEADER, *more], [*ANN, *more.values()]))
    assert application.co_applicant_address == "41 Heronsgate Road, Peoria, IL 61602"
    others = {"applicant_id": "C-1", "applicant_state": "IL", "applicant_age": "40"}
    assert read(as_csv([*HEADER, *others], [*ANN, *others.values()]))[0].reference == "001"
