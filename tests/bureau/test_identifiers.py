"""An SSN and a birth date are encrypted at rest, and go only to the provider."""

from dataclasses import replace
from datetime import date

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import IntegrityError, transaction
from django.test import Client

from tests.bureau.steps import APPLICATION, work
from tests.support import desk
from tests.support.cases import take_in
from tests.support.commands import manage
from tests.support.pages import Form, case_page, parsed, signed_in
from tests.support.smartapi import BORN, SSN
from underwriting.cases.identity import correct_identity
from underwriting.cases.receiving import Intake
from underwriting.cases.recognizing import Stored
from underwriting.intake.columns import COLUMNS
from underwriting.lending.people import Identifiers
from underwriting.models import Applicant, Source
from underwriting.plumbing.text import InvalidValue
from underwriting.record.applicants import identifiers_of

TYPED = desk.APPLICATION | {"reference": "F-1", "ssn": "666-12-3456", "date_of_birth": "7/19/1984"}


def in_the_clear():
    stored = str([list(model.objects.values_list()) for model in apps.get_models()])
    return [secret for secret in (SSN, TYPED["ssn"], str(BORN), "1984, 7") if secret in stored]


def test_they_come_by_form_and_by_file(policy, underwriter, tmp_path, capsys):
    Form(signed_in(underwriter), "/cases/new/", "Enter the application").send(**TYPED)
    row = TYPED | {"reference": "F-2"}
    (file := tmp_path / "one.csv").write_text(f"{','.join(row)}\n{','.join(row.values())}\n")
    checked = manage("import_applications", file, "--dry-run") + capsys.readouterr().err
    manage("import_applications", file)
    assert list(map(identifiers_of, Applicant.objects.all())) == [Identifiers(SSN, BORN)] * 2
    assert ("Ending in 3456" in checked, SSN in checked, "1984" in checked) == (True, False, False)
    assert in_the_clear() == []


def test_a_form_kept_through_signing_in_is_encrypted(policy, underwriter):
    form = Form(signed_in(underwriter), "/cases/new/", "Enter the application")
    form.client = Client()
    assert "unsent" in form.send(**TYPED)["Location"]
    assert TYPED["ssn"] not in str(dict(form.client.session))


def sent_again(client, refused, **changes):
    """The inputs of the form that came back, which must show neither identifier."""
    assert (TYPED["ssn"] in refused.text, TYPED["date_of_birth"] in refused.text) == (False, False)
    inputs = parsed(refused).select("main form input[name]")
    fields = {each["name"]: each.get("value", "") for each in inputs}
    assert fields["ssn"] == "•••-••-3456"
    return client.post("/cases/new/", TYPED | fields | changes)


@pytest.mark.parametrize(
    ("changes", "ssn"), [({}, SSN), ({"ssn": "666000111"}, "666000111"), ({"ssn": ""}, "")]
)
def test_a_refused_form_keeps_them_without_showing_them(policy, underwriter, changes, ssn):
    form = Form(signed_in(underwriter), "/cases/new/", "Enter the application")
    refused = form.send(**TYPED | {"amount": "lots"})
    refused = sent_again(form.client, refused, amount=TYPED["amount"], ssn="•••-••-3457")
    assert (refused.status_code, Applicant.objects.count()) == (422, 0)
    refused = form.send(**TYPED | {"amount": "lots"})
    sent_again(form.client, sent_again(form.client, refused), amount=TYPED["amount"], **changes)
    assert identifiers_of(Applicant.objects.get()) == Identifiers(ssn, BORN)


def test_a_form_offered_after_signing_in_keeps_them_without_showing_them(policy, underwriter):
    form = Form(signed_in(underwriter), "/cases/new/", "Enter the application")
    form.client = Client(enforce_csrf_checks=True)
    form.client.force_login(underwriter)
    offered = form.send(**TYPED)
    assert "Not saved yet" in offered.text
    sent_again(form.client, offered)
    assert identifiers_of(Applicant.objects.get()) == Identifiers(SSN, BORN)


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("ssn", "666-12-345"),
        ("ssn", "XXX-XX-3456"),
        *(("date_of_birth", day) for day in ("31/31/1984", "3/4/1984", "2084-07-19")),
    ],
)
def test_an_error_does_not_quote_them(column, text):
    with pytest.raises(InvalidValue) as refused:
        COLUMNS[column].parse(text)
    assert text not in str(refused.value)


def test_the_fingerprint_says_nothing_of_them_and_yet_others_are_other_content(policy, underwriter):
    def add(*changes):
        with Intake(source=Source.IMPORT) as intake:
            results = intake.add([replace(APPLICATION, **each) for each in changes])
        return [result if isinstance(result, Stored) else "refused" for result in results]

    others = [{"ssn": "666123457"}, {"date_of_birth": date(1990, 1, 1)}, {"ssn": ""}]
    expected = [Stored.ALREADY_THERE, *["refused"] * 3]
    assert add({}, {}, *others) == [Stored.ADDED, *expected]
    applicant = Applicant.objects.get()
    correct_identity(
        applicant.case_id, underwriter, 1, Identifiers("666123457"), address="", reason="Slip"
    )
    assert add({}, *others) == expected
    guess = Intake(source=Source.IMPORT).draft(replace(APPLICATION, **others[0] | others[1]))
    assert guess.fingerprint == applicant.fingerprint


def test_the_database_refuses_a_change_that_is_no_correction(policy):
    take_in(APPLICATION)
    with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
        Applicant.objects.update(identifiers="")


def test_keys_rotate_and_a_missing_one_is_named(policy, bureau, underwriter, settings):
    settings.DATA_KEYS = ["old"]
    case = work(take_in(APPLICATION))
    settings.DATA_KEYS = ["new"]
    assert "a key is missing" in case_page(underwriter, case).text
    for command in ("verify_audit", "rotate_data_keys"):
        with pytest.raises(CommandError, match="2"):
            manage(command)
    settings.DATA_KEYS = ["new", "old"]
    manage("rotate_data_keys")
    settings.DATA_KEYS = ["new"]
    assert "SSN ending in 3456" in case_page(underwriter, case).text
    manage("verify_audit")
    assert in_the_clear() == []


def test_what_the_audit_keys_encrypted_opens_once_data_keys_are_set(policy, settings):
    case = take_in(APPLICATION)
    settings.DATA_KEYS, settings.AUDIT_KEYS = ["first"], ["newer", *settings.AUDIT_KEYS]
    assert identifiers_of(case.applicant).ssn == SSN


@pytest.mark.parametrize("reference", [SSN, f"LN-{SSN[:3]}-{SSN[3:5]}-{SSN[5:]}"])
def test_a_reference_that_holds_the_ssn_is_refused(policy, reference):
    with Intake(source=Source.API) as intake:
        [refusal] = intake.add([replace(APPLICATION, reference=reference)])
    assert "leave the applicant's SSN out" in refusal.cause
