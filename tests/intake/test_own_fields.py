"""The lender's own fields arrive by form, by file and from the gateway."""

import asyncio
import io

import pytest

from tests.support.cases import advance, take_in
from tests.support.desk import APPLICATION
from tests.support.policies import INQUIRIES, publish_with
from underwriting.evidence.gateway import Gateway
from underwriting.intake.column_map import ColumnMap
from underwriting.intake.importing import ImportOptions, import_file
from underwriting.models import Case
from underwriting.plumbing.services import CallFailed
from underwriting.record.casefile import open_case

KINDS = ("number", "money", "yes_no", "text", "date")
FIELDS = "".join(f'[fields.my_{kind}]\nkind = "{kind}"\nlabel = "My {kind}"\n' for kind in KINDS)
TYPED = {
    "inquiries_6m": "4",
    "my_number": "-1.125",
    "my_money": "$1,200.50",
    "my_yes_no": "no",
    "my_text": "Sent by post",
    "my_date": "March 4 2026",
}
STORED = {
    "inquiries_6m": 4,
    "my_number": "-1.125",
    "my_money": "1200.5",
    "my_yes_no": False,
    "my_text": "Sent by post",
    "my_date": "2026-03-04",
}


@pytest.fixture(autouse=True)
def own_fields(db):
    publish_with(INQUIRIES + FIELDS)


def imported(row, column_map=""):
    lines = (",".join(f'"{cell}"' for cell in cells) for cells in (row, row.values()))
    options = ImportOptions(ColumnMap.load(io.BytesIO(column_map.encode())))
    return import_file(io.BytesIO("\n".join(lines).encode()), options)


def test_a_form_and_a_file_give_the_same_application(client, underwriter):
    row = APPLICATION | TYPED | {"reference": "LN-1", "applicant_state": "NY"}
    client.force_login(underwriter)
    assert "Inquiries in 6 months" in client.get("/cases/new/").text
    client.post("/cases/new/", row)
    case = Case.objects.get()
    assert case.supplied["fields"] == STORED
    assert imported(row | {"applicant_state": "new york"}).already_there == 1
    assert imported(row | {"inquiries_6m": "5"}).invalid == 1
    advance(case)
    assert case.main_concern == "Inquiries in 6 months: 4"


def test_a_map_may_name_a_field_and_a_bad_value_names_its_column():
    row, column_map = APPLICATION | {"reference": "LN-1"}, '[columns]\ninquiries_6m = "inq"'
    [error] = imported(row | {"inq": "few"}, column_map).errors
    assert error.column == "inquiries_6m (inq)"
    imported(row | {"inq": "0", "my_text": ""}, column_map)
    assert Case.objects.get().supplied["fields"] == {"inquiries_6m": 0}


def pulled(gateway, **reply):
    gateway.reports["credit"] |= reply
    case, provider = take_in(applicant_name="Avery Sample", fields={"inquiries_6m": 1}), Gateway()

    async def perform(prepared):
        return await asyncio.gather(*(provider.perform(*each) for each in prepared))

    calls = advance(case).calls
    with open_case(case.id) as file:
        prepared = [(call, provider.prepare(file, call)) for call in calls]
    results = asyncio.run(perform(prepared))
    with open_case(case.id) as file:
        for call, result in zip(calls, results, strict=True):
            provider.store(file, call, result)
    advance(case)
    return case.reviews.get().policy_check.facts


def test_the_gateways_fields_and_flags_are_evidence(gateway):
    reply = STORED | {"my_text": TYPED["my_text"], "fields": {"ssn": "000-00-0000"}}
    facts = pulled(gateway, **reply, ofac_match=True, military=False)
    assert (facts.fields, facts.sources["inquiries_6m"]) == (STORED, "Loopback bureau")
    assert (facts.ofac_match, facts.military, facts.deceased) == (True, False, None)


@pytest.mark.parametrize(
    "wrong",
    [{"inquiries_6m": True}, {"my_date": 0}, {"my_number": "1e-999999"}, {"ofac_match": "no"}],
    ids=str,
)
def test_a_field_of_the_wrong_kind_is_refused_and_not_dropped(gateway, wrong):
    with pytest.raises(CallFailed, match=f"not valid in {next(iter(wrong))}"):
        pulled(gateway, **wrong)
