"""A case may have two applicants, and a name or address may be corrected."""

import json

import pytest
from django.db import IntegrityError, connection, transaction

from tests.support.audit import tamper
from tests.support.cases import assessed
from underwriting.cases import search
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.audit.verify import verify_cases
from underwriting.compliance.holds import place_hold
from underwriting.compliance.retention.removal import case_tables
from underwriting.models import Applicant, Case, EventKind
from underwriting.record import chain
from underwriting.record.applicants import correct_applicant
from underwriting.record.casefile import open_case
from underwriting.record.signatures import Signer


@pytest.fixture(params=["1", "2"], ids=["format 1", "format 2"])
def case(request, policy, settings, monkeypatch):
    with monkeypatch.context() as earlier:
        signer = Signer(settings.AUDIT_KEYS[0], request.param)
        earlier.setattr(chain, "current_signer", lambda: signer)
        return assessed(applicant_name="Jon Smyth", applicant_address="1 Wrong Way, Reno")


@pytest.fixture
def joint(policy):
    case = assessed(applicant_name="Jon Smyth")
    second = Applicant(
        id=Applicant.id_for(case.id, 2),
        case=case,
        position=2,
        name="Odile Smyth",
        address="8 Fig Street, Reno",
        lender_id="C-2",
    )
    with open_case(case.id) as file:
        file.log(EventKind.RECEIVED, second)
    return case


def correct(case, **details):
    with open_case(case.id) as file:
        correct_applicant(file, file.applicant, actor="underwriter", **details)


def test_a_correction_keeps_the_original_and_is_recorded_once(case, underwriter):
    for _ in range(2):
        correct(case, name="John Smith", reason="Smyth is Smith on the licence.")
    correct(case, address="9 Right Road, Reno")
    place_hold(case.id, actor="compliance", reason="Smyth or Smith, of 1 Wrong Way")

    assert (case.applicant.name, case.applicant.as_of(1).name) == ("John Smith", "Jon Smyth")
    events = case.events.filter(kind__in=["applicant_corrected", "hold_changed"]).order_by("number")
    assert [event.reason for event in events] == [
        "[applicant] is [applicant] on the licence.",
        "",
        "[applicant] or [applicant], of [address]",
    ]
    assert verify_cases([case.id]) == []
    document = examiner_file(case.id, actor="a")[1]["examiner-file.html"].decode()
    assert all(text in document for text in ("Jon Smyth", "John Smith", "Smyth is Smith"))


FORGED = """name = 'X', corrections = corrections || jsonb_build_object(
    'event', {}, 'reason', '', 'before', jsonb_build_object('name', name, 'address', address))"""


def test_tampering_with_a_corrected_applicant_is_found(case):
    correct(case, name="John Smith", address="9 Right Road, Reno")
    for change in (
        *("name = 'X'", "address = ''", "position = 2", "corrections = '7'", "corrections = '[7]'"),
        "corrections = jsonb_set(corrections, '{0,before,name}', '\"X\"')",
        "corrections = jsonb_set(corrections, '{0,reason}', '\"X\"')",
        "corrections = '[]', name = 'Jon Smyth', address = '1 Wrong Way, Reno'",
        *(FORGED.format(1), FORGED.format(999)),
    ):
        with transaction.atomic():
            tamper(f"UPDATE applicants SET {change}")
            assert "applicants/" in str(verify_cases([case.id])), change
            transaction.set_rollback(True)


@pytest.mark.parametrize("change", ["name = 'X'", FORGED.format(2), FORGED.format(999)])
def test_a_correction_does_not_bless_earlier_tampering(case, change):
    tamper(f"UPDATE applicants SET {change}")
    correct(case, address="9 Right Road, Reno")
    assert "applicants/" in str(verify_cases([case.id]))


@pytest.mark.parametrize(
    "change", ["name = 'X'", "address = 'X'", "corrections = '[]'", "position = 2", "id = 'X'"]
)
def test_the_database_refuses_a_change_that_loses_what_was_there(policy, change):
    correct(assessed(), name="John Smith")
    with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
        connection.cursor().execute(f"UPDATE applicants SET {change}")


def test_a_second_applicant_is_vouched_for_masked_exported_and_purged(joint):
    assert verify_cases([joint.id]) == []
    with open_case(joint.id) as file:
        assert file.mask("Odile, of Fig Street") == "[applicant], of [address]"
        assert file.mask.whole("File of SMYTH, ODILE") == "File of [applicant]"
    files = examiner_file(joint.id, actor="a")[1]
    record = json.loads(files["record.json"])
    assert [each["name"] for each in record["applicants"]] == ["Jon Smyth", "Odile Smyth"]
    assert record["applicant"]["name"] == "Jon Smyth"
    assert b"Odile Smyth" in files["examiner-file.html"]
    assert Applicant.objects.filter(**{case_tables()[Applicant]: joint.id}).count() == 2
    tamper("UPDATE applicants SET address = 'X' WHERE position = 2")
    assert "applicant:2, named by" in str(verify_cases([joint.id]))


@pytest.mark.parametrize("few", [0, 9], ids=["many matches", "few matches"])
@pytest.mark.parametrize("text", ["odile", "smyth", "C-2"])
def test_either_applicant_finds_the_case_once(joint, monkeypatch, text, few):
    assessed(reference="OTHER")
    monkeypatch.setattr(search, "FEW_MATCHES", few)
    assert list(Case.objects.filter(search.matching(text))) == [joint]


def test_a_list_has_each_case_once_with_its_first_applicant(joint, django_assert_num_queries):
    with django_assert_num_queries(1):
        assert [case.applicant.name for case in Case.objects.with_applicant()] == ["Jon Smyth"]
