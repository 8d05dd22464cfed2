"""A process that lacks an audit key changes nothing, and so spoils nothing."""

import pytest

from tests.support.audit import tamper
from tests.support.cases import advance, assessed, eventually, reaches, take_in
from tests.support.worker import running_worker
from underwriting.cases.ownership import add_note
from underwriting.compliance.audit.roll_call import explain_absence, roll_call
from underwriting.compliance.audit.verify import verify_all
from underwriting.models import Case, DatabaseFailure, EventKind
from underwriting.record import chain
from underwriting.record.chain import MissingAuditKey, log_installation_event
from underwriting.record.signatures import Signer, key_id


def problems():
    return "\n".join(map(str, verify_all()))


@pytest.fixture(params=["1", "2"], ids=["format 1", "format 2"])
def case(request, policy, settings, monkeypatch):
    with monkeypatch.context() as earlier:
        signer = Signer(settings.AUDIT_KEYS[0], request.param)
        earlier.setattr(chain, "current_signer", lambda: signer)
        return assessed()


def test_a_process_without_the_key_refuses_every_change(case, underwriter, settings):
    keys, settings.AUDIT_KEYS = settings.AUDIT_KEYS, ["another key"]
    for change in (
        lambda: add_note(case.id, underwriter, "Rang."),
        lambda: advance(case),
        lambda: take_in(reference="NEW"),
    ):
        with pytest.raises(MissingAuditKey, match="UNDERWRITING_AUDIT_KEYS"):
            change()
    settings.AUDIT_KEYS = keys
    assert Case.objects.get().event_count == case.event_count
    assert problems() == ""


def test_the_next_change_seals_with_todays_format_and_first_key(case, underwriter, settings):
    settings.AUDIT_KEYS = ["a new key", *settings.AUDIT_KEYS]
    add_note(case.id, underwriter, "Rang.")
    event = case.events.get(kind=EventKind.NOTED)
    signatures = [Case.objects.get().audit_seal, event.hash, *event.covers.values()]
    assert [signature[:11] for signature in signatures] == 3 * [f"2.{key_id('a new key')}."]
    assert problems() == ""


@pytest.mark.parametrize("change", ["on_hold = true", "due_on = NULL", "audit_seal = ''"])
def test_a_tampered_case_can_be_worked_on_but_is_never_sealed_again(case, underwriter, change):
    tamper(f"UPDATE agent_runs SET {change}")
    add_note(case.id, underwriter, "Rang.")
    add_note(case.id, underwriter, "Rang again.")
    assert case.notes.count() == 2
    assert "the seal is broken" in problems()


def test_work_goes_on_unsealed_once_a_key_is_declared_lost(case, underwriter, settings):
    settings.LOST_AUDIT_KEYS = [key_id(settings.AUDIT_KEYS[0]), "unnamed"]
    settings.AUDIT_KEYS = ["another key"]
    add_note(case.id, underwriter, "Rang.")
    log_installation_event(EventKind.EXPORTED)
    assert Case.objects.get().audit_seal == case.audit_seal
    assert "its key is not set" in problems()


def test_a_seal_of_a_newer_format_is_left_alone(policy, underwriter):
    case = assessed()
    Case.objects.update(audit_seal="3" + case.audit_seal[1:])
    with pytest.raises(MissingAuditKey, match="newer release"):
        add_note(case.id, underwriter, "Rang.")


def test_a_page_says_which_key_is_missing(policy, underwriter, client, settings):
    case, missing = assessed(), key_id(settings.AUDIT_KEYS[0])
    client.force_login(underwriter)
    client.raise_request_exception, settings.AUDIT_KEYS = False, ["another key"]
    response = client.get(f"/cases/{case.reference}/")
    assert response.status_code == 503
    assert f"audit key ({missing})" in response.text


def test_a_worker_without_the_key_waits_and_does_not_block_the_case(
    policy, temporal, settings, caplog
):
    case = take_in()
    keys, settings.AUDIT_KEYS = settings.AUDIT_KEYS, ["another key"]
    with running_worker():
        eventually(DatabaseFailure.objects.filter(case=case, error="MissingAuditKey").exists)
        assert "UNDERWRITING_AUDIT_KEYS" in caplog.text
        assert Case.objects.get().status == "queued"
        settings.AUDIT_KEYS = keys
        reaches(case, status="awaiting_review")
    assert not case.events.filter(kind=EventKind.BLOCKED).exists()
    assert problems() == ""


def test_a_missing_key_is_named_when_the_list_of_cases_cannot_be_read(policy, settings):
    assessed()
    assert roll_call() == []
    doubt = f"or its key is not set ({key_id(settings.AUDIT_KEYS[0])})"
    settings.AUDIT_KEYS = ["another key"]
    (unlisted,) = roll_call()
    assert f"no intake event lists it, {doubt}" in str(unlisted)
    assert doubt in str(explain_absence("LN-GONE"))
