import csv
import json
import re
from decimal import Decimal
from importlib.resources import files
from io import BytesIO, StringIO

import pytest

from tests.api.lender import Lender, problem
from tests.notices import letters
from tests.support.cases import advance, take_in
from tests.support.commands import manage
from tests.support.database import at_once
from tests.support.desk import APPLICATION
from underwriting.intake.columns import COLUMNS
from underwriting.models import Case, Source
from underwriting.policy.versions import publish, read_policy
from underwriting.record.applicants import identifiers_of
from underwriting.record.deliveries import claim_due

OWN_FIELDS = b"""
[fields.inquiries_6m]
kind = "count"
label = "Inquiries in 6 months"

[fields.homeowner]
kind = "yes_no"
label = "Owns their home"
"""


def test_an_application_is_stored_in_the_tokens_name_with_no_worker_running(lender):
    answer = lender.apply(credit_score=785)
    assert (answer.status_code, answer.json()) == (201, {"reference": "WEB-1", "status": "queued"})
    assert answer["Location"] == "/api/v1/applications/WEB-1"
    case = Case.objects.get()
    assert (case.source, case.entered_by) == ("api", "website (API token)")
    assert (case.applicant.name, case.supplied["credit_score"]) == ("Avery Sample", 785)
    assert case.events.get().actor == "website (API token)"


def test_the_same_again_is_safe_and_other_content_conflicts(lender):
    lender.apply()
    advance(Case.objects.get())
    again = lender.apply(amount="12000.00")
    assert (again.status_code, again.json()["status"]) == (200, "awaiting_review")
    assert "other content" in problem(lender.apply(amount="12001"), 409)["reference"]
    assert "letter case" in problem(lender.apply("web-1"), 409)["reference"]
    assert Case.objects.get().amount == 12_000


def test_identifiers_are_taken_and_compared_but_never_given_back(lender):
    person = {"ssn": "219-09-9999", "date_of_birth": "1984-07-19"}
    assert [lender.apply(**person).status_code for _ in range(2)] == [201, 200]
    problem(lender.apply(**person | {"ssn": "219-09-9998"}), 409)
    assert identifiers_of(Case.objects.get().applicant).ssn == "219099999"
    assert not re.search("219-?09-?9999|1984-07", str(lender.read("WEB-1")))


def test_a_second_applicant_is_taken_and_compared_but_never_given_back(lender):
    second = {
        "co_applicant_name": "Teo Brandvold",
        "co_stated_annual_income": "42000.10",
        "co_ssn": "219-09-9999",
    }
    assert [lender.apply(**second).status_code for _ in range(2)] == [201, 200]
    problem(lender.apply(**second | {"co_ssn": "219-09-9998"}), 409)
    advance(case := Case.objects.get())
    stored = case.applicants.get(position=2)
    assert (stored.name, identifiers_of(stored).ssn) == ("Teo Brandvold", "219099999")
    told = [lender.read("WEB-1"), lender.get("applications").json(), lender.get("events").json()]
    assert not re.search("Brandvold|219-?09-?9999", str(told))
    nameless = lender.apply("WEB-2", co_stated_annual_income="42000")
    assert problem(nameless, 422).keys() == {"co_applicant_name"}


def test_of_many_at_once_one_is_stored(transactional_db, lender):
    answers = at_once(lambda _: Lender(lender.token).apply().status_code, range(4))
    assert sorted(answers) == [200, 200, 200, 201]
    assert Case.objects.get().status_changes.count() == 1


def test_every_bad_field_is_named_and_nothing_is_stored(lender):
    bad = {
        "amount": "10.001",
        "ammount": "5",
        "applicant_name": None,
        "purpose": "yacht",
        "credit_score": True,
        "bankruptcies": [0],
        "applicant_id": 7,
        "applicant_address": "1 Main\0St",
        "monthly_debt": float("nan"),
        "\ud800": 1,
    }
    assert problem(lender.apply(**bad), 422).keys() == bad.keys()
    assert problem(lender.apply(purpose="yacht"), 422).keys() == {"purpose"}
    assert not Case.objects.exists()


def test_a_json_number_keeps_every_digit(lender):
    body = json.dumps(APPLICATION | {"reference": "N-1"}).replace('"12000"', "%s")
    refused = lender.post("applications", body % "1e999999999")
    assert problem(refused, 422).keys() == {"amount"}
    assert lender.post("applications", body % "1234567.13").status_code == 201
    assert Case.objects.get().amount == Decimal("1234567.13")
    assert lender.read("N-1")["amount"] == "1234567.13"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("", 400),
        ("[]", 400),
        (b'{"a": "\xff"}', 400),
        ("[" * 50_000, 400),
        ('{"amount": "1", "amount": "2"}', 422),
        (" " * 70_000, 413),
    ],
    ids=["empty", "list", "not UTF-8", "deep", "a field twice", "large"],
)
def test_a_body_that_is_no_application_gets_a_problem(lender, body, status):
    problem(lender.post("applications", body), status)


def test_the_policys_own_fields_are_taken_and_described(lender, client):
    assert "inquiries_6m" in problem(lender.apply(inquiries_6m=2), 422)
    starter = (files("underwriting.policy") / "starter.toml").read_bytes()
    policy = read_policy(BytesIO(starter + OWN_FIELDS))
    publish(policy, source="test", author="one", published_by="other")

    assert lender.apply(inquiries_6m=2, homeowner=False).status_code == 201
    assert Case.objects.get().supplied["fields"] == {"inquiries_6m": 2, "homeowner": False}

    def fields(answer):
        return answer.json()["components"]["schemas"]["NewApplication"]["properties"].keys()

    assert fields(lender.get("openapi.json")) == {*COLUMNS, "inquiries_6m", "homeowner"}
    assert fields(client.get("/api/v1/openapi.json")) == COLUMNS.keys()


def test_a_case_reads_as_it_is_exported_and_names_nobody(lender, underwriter):
    cases = [
        letters.approved(underwriter, reference="A-1"),
        letters.denied(underwriter, reference="D-1"),
        take_in(reference="Q-1"),
    ]
    rows = list(csv.DictReader(StringIO(manage("export_cases"))))
    listed = lender.get("applications").json()["applications"]
    for case, row, summary in zip(cases, rows, listed, strict=True):
        read = lender.read(case.reference)
        assert {name: "" if read[name] is None else str(read[name]) for name in row} == row
        assert summary == {name: read[name] for name in row}
        assert case.applicant.name not in str(read)
    reasons = lender.read("D-1")["principal_reasons"]
    assert [reason["code"] for reason in reasons] == ["excessive_obligations", "delinquency"]
    problem(lender.get("applications/nobody"), 404)


def test_it_waits_for_a_slot_but_ahead_of_imports(transactional_db, lender, settings):
    settings.BULK_SLOTS = 1
    take_in(reference="FILE-1", source=Source.IMPORT)
    lender.apply("WEB-1")
    lender.apply("WEB-2")
    assert [each.case_id for each in claim_due()] == [Case.objects.get(reference="WEB-1").id]
