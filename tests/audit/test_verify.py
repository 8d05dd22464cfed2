import io
from threading import Thread

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.utils import timezone

from tests.support.audit import storied_case, tamper
from tests.support.cases import assessed, send
from tests.support.database import in_thread
from underwriting.compliance.audit import verify
from underwriting.compliance.retention.expiry import Retention
from underwriting.compliance.retention.removal import mark_purged
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import Case, Event, EventKind, PolicyVersion, Tombstone, case_id_for
from underwriting.record.casefile import open_case
from underwriting.record.chain import log_installation_event
from underwriting.record.marks import marks_for
from underwriting.webhooks.changes import publish

ID = case_id_for("LN-7")
OURS = f"case_id = '{ID}'"
LAST = f"(SELECT max(number) FROM agent_events WHERE {OURS})"
TYPED = f"command_id IN (SELECT id FROM agent_commands WHERE {OURS})"
WHOLE_CASE = "".join(
    f"DELETE FROM {model._meta.db_table} WHERE {OURS};" for model in (*verify.VOUCHED, verify.Event)
) + (f"DELETE FROM agent_runs WHERE id = '{ID}'")


def verify_audit(*references):
    out = io.StringIO()
    try:
        call_command("verify_audit", *references, stdout=out)
    except CommandError as error:
        return error.returncode, out.getvalue()
    return 0, out.getvalue()


def look_at(case_id):
    with open_case(case_id) as file:
        file.log(EventKind.VIEWED, actor="compliance")


def copy_of(table, **changes):
    return (
        f"CREATE TEMP TABLE forged AS SELECT * FROM {table} WHERE {OURS} LIMIT 1;"
        f"UPDATE forged SET {', '.join(f'{name} = {new!r}' for name, new in changes.items())};"
        f"INSERT INTO {table} TABLE forged"
    )


@pytest.fixture
def case(policy, underwriter, underwriter2):
    """Beside it is a case with a command pending, which no event vouches for yet."""
    command = send(assessed(BORDERLINE), underwriter, "request_more_info")
    assert command.status == "pending"
    return storied_case(underwriter, underwriter2)


def test_an_untouched_trail_is_intact(case):
    publish()  # which numbers the status changes after they were signed
    assert verify_audit() == (0, "2 cases checked: the audit trail is intact.\n")
    assert verify_audit("LN-7")[0] == 0
    assert verify_audit("LN-8")[0] == 1


def test_every_table_of_a_case_is_vouched_for_but_these():
    tables = {related.related_model for related in Case._meta.get_fields(include_hidden=True)}
    others = {model.__name__ for model in tables - {None, PolicyVersion, *verify.VOUCHED}}
    assert others == {
        *("Event", "Delivery", "AttemptMetric", "TurnMetric", "WorkflowMetric"),
        *("WaitingReading", "DatabaseFailure", "QualityGlimpse"),
    }


def test_an_empty_installation_is_intact(db):
    assert verify_audit()[0] == 0


TAMPERING = [
    (f"UPDATE agent_events SET actor = 'x' WHERE {OURS} AND number = 3", "event 3 was changed"),
    (f"UPDATE agent_events SET covers = '7' WHERE {OURS} AND number = 3", "event 3 was changed"),
    (f"DELETE FROM agent_events WHERE {OURS} AND number = 2", "event 2 is missing"),
    (f"UPDATE agent_events SET number = 7 - number WHERE {OURS} AND number IN (3, 4)", "moved"),
    (f"DELETE FROM agent_events WHERE {OURS} AND number = {LAST}", "is missing"),
    (f"DELETE FROM agent_events WHERE {OURS}", "events 1 to"),
    (copy_of("agent_events", id="forged", number=99), "not the one that was sealed"),
    (f"UPDATE agent_tool_calls SET result = '{{}}' WHERE {OURS} AND tool = 'credit'", "changed"),
    (f"UPDATE agent_review_decisions SET decided_by = 'x' WHERE {OURS}", "decision, named"),
    (f"UPDATE agent_reviews SET memo = 'x' WHERE {OURS}", "agent_reviews/"),
    (f"UPDATE notes SET text = 'x' WHERE {OURS}", "notes/"),
    (f"UPDATE applicants SET name = 'x' WHERE {OURS}", "applicants/"),
    (f"DELETE FROM agent_commands WHERE {OURS} AND status = 'rejected'", "was removed"),
    (f"UPDATE typed_commands SET rationale = 'x' WHERE {TYPED}", "typed_commands/"),
    (f"DELETE FROM typed_commands WHERE {TYPED}", "was removed"),
    (f"UPDATE notices SET pdf = 'x' WHERE {OURS}", "notices/"),
    (f"UPDATE notices SET sent_on = sent_on - 9 WHERE {OURS}", "the sending of"),
    (f"UPDATE status_changes SET status = 'cancelled' WHERE {OURS}", "status_changes/"),
    (f"UPDATE status_changes SET at = now() WHERE {OURS} AND sequence > 1", "was changed"),
    (f"DELETE FROM status_changes WHERE {OURS} AND sequence = 1", "by event 1, was removed"),
    (f"DELETE FROM status_changes WHERE {OURS} AND status = 'completed'", "was removed"),
    (copy_of("status_changes", id="forged", sequence=2), "vouches for status_changes/forged"),
    (copy_of("agent_tool_calls", id="forged"), "no event vouches for agent_tool_calls/forged"),
    (copy_of("agent_review_decisions", id="forged", review_id="x"), "no event vouches"),
    (f"UPDATE agent_runs SET amount = 1 WHERE id = '{ID}'", "agent_runs/"),
    (f"UPDATE agent_runs SET outcome = 'denied' WHERE id = '{ID}'", "seal is broken"),
    (f"UPDATE agent_runs SET closed_at = '2001-01-01' WHERE id = '{ID}'", "seal is broken"),
]


def test_tampering_exits_1_and_names_the_case_and_no_other(case):
    for sql, found in TAMPERING:
        with transaction.atomic():
            tamper(sql)
            status, report = verify_audit()
            assert status == 1, sql
            assert found in report, sql
            assert all(line.startswith("Case LN-7: ") for line in report.splitlines()), sql
            transaction.set_rollback(True)


def test_a_later_event_does_not_bless_a_shortened_chain(case):
    look_at(ID)
    tamper(f"DELETE FROM agent_events WHERE {OURS} AND number = {LAST}")
    tamper(
        "UPDATE agent_runs SET (event_count, audit_head) ="
        f" (SELECT number, hash FROM agent_events WHERE {OURS} AND number = {LAST})"
        f" WHERE id = '{ID}'"
    )
    look_at(ID)
    assert "Case LN-7: the seal is broken" in verify_audit()[1]


def test_a_missing_case_is_excused_only_by_a_tombstone_and_a_purge_event(case, settings):
    missing = "the whole case is missing (installation event 3 took it in)"

    def assert_missing():
        assert verify_audit() == (1, f"Case with id {ID}: {missing}\n")
        assert verify_audit("LN-7") == (1, f"Case LN-7: {missing} (id {ID})\n")

    tamper(WHOLE_CASE)
    settings.AUDIT_KEYS = ["a new key", *settings.AUDIT_KEYS]
    assert_missing()
    with transaction.atomic():
        Tombstone.objects.create(case_id=ID)
        assert_missing()
        transaction.set_rollback(True)
    log_installation_event(EventKind.PURGED, actor="ines", data=marks_for("purged", [ID]))
    assert_missing()
    lists = Event.objects.filter(data__has_key="marks").values_list("data__marks", flat=True)
    assert len(marks := [mark for listed in lists for mark in listed]) == len(set(marks)) >= 2

    Tombstone.objects.create(case_id=ID)
    settings.AUDIT_KEYS = ["a newer key", *settings.AUDIT_KEYS]
    assert verify_audit()[0] == 0
    purged = f"only its tombstone remains, since ines purged it on {timezone.localdate()}"
    assert verify_audit("LN-7")[1] == f"Case LN-7: {purged} (id {ID})\n"
    tamper("UPDATE agent_events SET actor = 'someone else' WHERE kind = 'purged'")
    assert missing in verify_audit("LN-7")[1]


def test_a_tombstone_that_no_purge_made_is_found(db):
    assert verify_audit("LN-7") == (1, f"Case LN-7: there is no such case (id {ID})\n")
    Tombstone.objects.create(case_id=ID)
    forged = "it has a tombstone that no purge event lists"
    assert verify_audit() == (1, f"Case with id {ID}: {forged}\n")
    assert forged in verify_audit("LN-7")[1]


def test_a_case_that_the_first_release_listed_by_id_may_be_purged_by_its_mark(db):
    log_installation_event(EventKind.INTAKE, data={"cases": [ID]})
    assert verify_audit()[1].startswith(f"Case with id {ID}: the whole case is missing")
    mark_purged([ID], Retention(60), actor="ines")
    assert verify_audit()[0] == 0


@pytest.mark.parametrize(
    ("sql", "found"),
    [
        ("UPDATE agent_policy_versions SET content = '{}'", "agent_policy_versions/1, named"),
        ("DELETE FROM agent_events WHERE id = 'installation:3'", "event 3 is missing"),
        ("DELETE FROM agent_events WHERE id = 'installation:3'", "Case LN-7: no intake event"),
        (
            """UPDATE agent_events SET data = '{"marks": [7, "00", ""]}' WHERE kind = 'intake'""",
            "Case LN-7: no intake event",
        ),
        ("DELETE FROM installation", "not the one that was sealed"),
    ],
)
def test_the_installations_chain_is_checked_too(case, sql, found):
    tamper(sql)
    status, report = verify_audit()
    assert status == 1
    assert found in report


def test_any_listed_key_may_have_signed(case, settings):
    settings.AUDIT_KEYS = ["a new key", *settings.AUDIT_KEYS]
    look_at(ID)
    log_installation_event(EventKind.EXPORTED)
    assert verify_audit()[0] == 0
    settings.AUDIT_KEYS = ["a new key"]
    assert "its key is not set" in verify_audit()[1]


@pytest.mark.django_db(transaction=True)
def test_an_event_added_during_the_check_is_no_problem(case):
    count = Case.objects.get(pk=ID).event_count

    def write_before_events_are_read(execute, sql, *rest):
        if "FROM agent_events" in sql:
            (writer := Thread(target=in_thread(look_at), args=[ID])).start()
            writer.join()
        return execute(sql, *rest)

    with connection.execute_wrapper(write_before_events_are_read):
        assert verify.verify_cases([ID]) == []
    assert Case.objects.get(pk=ID).event_count == count + 1
