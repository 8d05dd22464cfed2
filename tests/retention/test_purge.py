import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

import pytest
from bs4 import BeautifulSoup
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone
from temporalio.client import Client
from temporalio.common import WorkflowIDReusePolicy
from temporalio.service import RPCError

from tests.notices.letters import CREDIT_FACTS, denied, issue, send_off
from tests.support.audit import tamper
from tests.support.cases import assessed, do, eventually, reaches, send, take_in
from tests.support.commands import manage
from tests.support.database import in_thread, login, sql
from tests.support.pages import parsed, signed_in
from tests.support.quality import answered, drawn
from tests.support.receiver import Receiver
from tests.support.restoring import postgres_tool, restored
from tests.support.worker import history_of, running_worker, with_client, with_workflow
from underwriting.cases.receiving import Intake
from underwriting.compliance.holds import holds_on, place_hold
from underwriting.compliance.quality.reviewing import record_finding
from underwriting.compliance.retention.expiry import Retention, kept_through
from underwriting.compliance.retention.removal import case_tables, remove_cases
from underwriting.compliance.retention.role import ROLE, as_purge_role, create_purge_role
from underwriting.embedded.ports import free_port
from underwriting.embedded.samples import CLEAN, load_sample_lender
from underwriting.feed.exporter import export_round
from underwriting.feed.history import History
from underwriting.models import (
    Case,
    Event,
    EventKind,
    Source,
    StatusChange,
    Tombstone,
    UnfinishedPurge,
    WebhookMessage,
)
from underwriting.record.casefile import open_case
from underwriting.record.workflow_ids import workflow_id
from underwriting.site.models import SentForm
from underwriting.site.posted import STAMP_FIELD
from underwriting.webhooks.changes import publish
from workflows.client import start_case
from workflows.order_tally import read_tally, write_tally
from workflows.purge import finish_purges

YEARS_LATER = timedelta(days=6 * 365)


@pytest.fixture
def role(transactional_db, policy):
    create_purge_role()


@pytest.fixture
def later(monkeypatch):
    now = timezone.now

    def move(by=YEARS_LATER):
        monkeypatch.setattr(timezone, "now", lambda: now() + by)

    return move


def withdrawn(user, **changes):
    case = assessed(**changes)
    do(case, user, "withdraw")
    return case


def hold(file):
    file.case.on_hold = True
    file.log(EventKind.HOLD_CHANGED, actor="compliance", reason="Litigation")


def tables_that_mention(*words):
    tables = sql("SELECT tablename FROM pg_tables WHERE schemaname IN ('public', 'agent_ops')")
    search = "SELECT 1 FROM {} t WHERE t::text LIKE ANY (%s) LIMIT 1"
    as_bytes = [word.encode().hex() for word in words if len(word) > 8]  # as bytea is spelled
    patterns = [f"%{word}%" for word in (*words, *as_bytes)]
    return {table for (table,) in tables if sql(search.format(table), [patterns])}


def runs_of(case):
    async def listed(client):
        query = f"WorkflowId = '{workflow_id(case.id)}'"
        return [run.run_id async for run in client.list_workflows(query)]

    return with_client(listed)


def run_again(case):
    again = WorkflowIDReusePolicy.ALLOW_DUPLICATE
    with_workflow(case, lambda workflow: workflow.result())
    with_client(lambda client: start_case(client, case.id, id_reuse_policy=again))
    with_workflow(case, lambda workflow: workflow.result())


def hold_export_and_release(client, case):
    """Through the admin site's forms, whose guard keeps each answer."""
    page = f"/admin/underwriting/case/{case.id}"

    def send_hold_form(**fields):
        shown = BeautifulSoup(client.get(f"{page}/change/").text, "html.parser")
        stamp = shown.select_one(f"form[action$='/hold/'] [name={STAMP_FIELD}]")["value"]
        assert case.id in client.post(f"{page}/hold/", fields | {STAMP_FIELD: stamp}).url

    send_hold_form(reason="A suit.")
    assert client.post(f"{page}/examiner-file/").status_code == 200
    [number] = holds_on(case)
    send_hold_form(reason="Settled.", lift=number)
    assert SentForm.objects.count() == 2


def test_a_cases_status_changes_go_with_it_even_if_undelivered(role, underwriter, later):
    with Receiver().serving() as receiver:
        manage("webhook", "add", receiver.url)
    gone, kept = withdrawn(underwriter, reference="Gone-7"), take_in(reference="Open-7")
    publish()
    assert WebhookMessage.objects.filter(change__case=gone).count() == 4
    later()
    with as_purge_role():
        assert remove_cases([gone.id], Retention(60), actor="operator") == [gone]
    assert StatusChange.objects.get().case == WebhookMessage.objects.get().change.case == kept


def test_a_quality_review_goes_with_its_case_unless_that_is_held(
    role, underwriter, supervisor, later
):
    load_sample_lender()
    cases = []
    for word in ("GONE", "HELD"):  # One at a time, or the supervisor could be handed either.
        cases.append(case := denied(underwriter, reference=word))
        send_off(issue(case, underwriter, **CREDIT_FACTS), underwriter)
        drawn(case)
        review = answered(supervisor, rationale=f"{case}-answer")
        record_finding(review, supervisor, severity="minor", text=f"{case}-finding")
    with open_case(cases[1].id) as file:
        hold(file)
    later()
    with as_purge_role():
        remove_cases([case.id for case in cases], Retention(60), actor="operator")
    assert tables_that_mention("GONE") == set()
    assert tables_that_mention(cases[0].id) == {"tombstones", "unfinished_purges"}
    kept_in = tables_that_mention("HELD-answer", "HELD-finding")
    assert kept_in == {"quality_answers", "quality_findings"}


def test_a_purged_case_is_in_no_store_and_a_held_one_is_in_all(
    feed, role, underwriter, compliance, temporal, later, client
):
    load_sample_lender()
    cases = []
    with running_worker():
        for word in ("Gone", "Held"):
            case = take_in(reference=f"{word}-7", applicant_name=f"Ida {word}ovich")
            reaches(case, status="awaiting_review")
            send(case, underwriter, "deny", f"{word}-rationale", reasons=["delinquency"])
            reaches(case, outcome="denied")
            send_off(issue(case, underwriter, **CREDIT_FACTS), underwriter)
            LogEntry.objects.log_actions(compliance.pk, [case], CHANGE)
            cases.append(case)
        gone, held = cases
        run_again(gone)
        for case in cases:
            with_client(partial(write_tally, case_id=case.id, sends=1))
    eventually(lambda: len(runs_of(gone)) == 2)
    client.force_login(compliance)
    hold_export_and_release(client, gone)
    export_round()
    with open_case(gone.id) as file:  # this change is still in the outbox at the purge
        file.log(EventKind.NOTED, reason="Gone-note")
    with open_case(held.id) as file:
        hold(file)
    runs = feed.path / "lb_agent_runs_history"
    for litter in ("killed.parquet", "killed.parquet#1"):
        (runs / litter).write_bytes(next(runs.glob("part-*")).read_bytes())
    assert "Gone-rationale" in feed.everything()
    held_in = tables_that_mention(held.id)
    later()

    assert "Kept 1 more: on legal hold" in manage("purge", "--execute")

    assert tables_that_mention("Gone") == set()
    assert tables_that_mention(gone.id) == {"tombstones"}
    assert sql("TABLE tombstones") == [(gone.id,)]
    assert runs_of(gone) == []
    assert [with_client(partial(read_tally, case_id=case.id)) for case in cases] == [0, 1]
    with pytest.raises(RPCError, match="not found"):
        history_of(gone)
    assert "matches Postgres" in manage("change_feed", "--verify")
    files = feed.everything()
    assert "Gone" not in files
    assert gone.id not in files
    assert not list(runs.glob("killed*"))

    assert tables_that_mention(held.id) == held_in - {"feed_changes"} >= {"notices", "applicants"}
    assert history_of(held).events
    assert "Held-rationale" in files
    manage("verify_audit")
    with Intake(source=Source.IMPORT) as intake:
        [refusal] = intake.add([replace(CLEAN, reference=gone.reference)])
    assert "purged" in refusal.cause


def test_no_table_names_a_case_out_of_purges_sight(db):
    naming = sql(
        "SELECT table_name FROM information_schema.columns"
        " WHERE column_name ~ '^(case|review|command)_id$' AND table_schema !~ '^pg_'"
    )
    reached = {model._meta.db_table for model in case_tables()}
    assert {table for (table,) in naming} - reached == {"tombstones", "unfinished_purges"}


def test_after_a_restore_nothing_is_purged_until_compliance_confirms_the_holds(
    role, underwriter, compliance, temporal, later, tmp_path
):
    held, _ = (withdrawn(underwriter, reference=name) for name in ("HELD", "OLD"))
    postgres_tool("pg_dump", "--format=custom", f"--file={tmp_path / 'dump'}")
    place_hold(held.id, actor="compliance", reason="A suit.")
    assert not parsed(signed_in(compliance).get("/admin/")).select("#restored")
    later()

    with restored(tmp_path / "dump"):
        manage("migrate")
        assert "until compliance confirms" in manage("purge")
        with pytest.raises(CommandError, match="until compliance confirms"):
            manage("purge", "--execute")
        assert list(Case.objects.values_list("on_hold", flat=True)) == [False, False]

        place_hold(held.id, actor="compliance", reason="A suit.")
        client = signed_in(compliance)
        stamp = parsed(client.get("/admin/")).select_one(f"#restored [name={STAMP_FIELD}]")["value"]
        for _ in range(2):
            assert client.post("/admin/", {STAMP_FIELD: stamp}).status_code == 302
        assert not parsed(client.get("/admin/")).select("#restored")
        assert Event.objects.get(kind=EventKind.SETTING_CHANGED).actor == compliance.username
        manage("purge", "--execute")
        assert Case.objects.get().reference == "HELD"


def test_a_dry_run_lists_only_what_may_go_and_removes_nothing(policy, underwriter, later):
    withdrawn(underwriter, reference="OLD")
    assessed(reference="OPEN")
    denied(underwriter, reference="OWED")
    assert "Would purge 0 cases" in manage("purge")
    later()
    listing, *totals, _ = manage("purge").splitlines()
    assert listing.startswith("Would purge OLD,")
    assert totals == [
        "Would purge 1 case past the retention of 60 months.",
        "Kept 1 more: owes a notice.",
    ]
    assert Case.objects.count() == 3


@pytest.mark.parametrize(
    ("outcome", "notified_on", "closed_on", "through"),
    [
        ("denied", "2027-02-03", "2027-01-20", "2029-03-03"),
        ("denied", "2027-01-31", "2027-01-20", "2029-02-28"),
        ("incomplete", "2027-01-10", "2027-03-01", "2029-04-01"),
        ("", None, "2027-03-01", "2029-04-01"),
        ("withdrawn", None, "2027-03-01", "2029-02-05"),
    ],
)
def test_the_last_day_of_retention(outcome, notified_on, closed_on, through):
    case = Case(
        outcome=outcome,
        received_on=date(2027, 1, 5),
        notified_on=notified_on and date.fromisoformat(notified_on),
        closed_at=datetime.fromisoformat(f"{closed_on}T17:00Z"),
    )
    assert str(kept_through(case, 25)) == through


@pytest.mark.parametrize(("today", "count"), [("2022-02-28", 0), ("2022-03-01", 1)])
def test_a_case_is_kept_through_its_last_day(policy, underwriter, later, today, count):
    withdrawn(underwriter, received_on=date(2020, 1, 31))
    later(datetime.fromisoformat(f"{today}T17:00Z") - timezone.now())
    assert f"Would purge {count} case" in manage("purge", "--months", 25)


@pytest.mark.parametrize(
    "change",
    [
        "outcome = 'denied', closed_at = '2001-01-01', notified_on = '2001-01-01'",
        "received_on = '2001-01-01'",
    ],
)
def test_a_back_dated_case_is_kept_and_named(role, underwriter, temporal, change):
    withdrawn(underwriter, reference="LN-7")
    tamper(f"UPDATE agent_runs SET {change}")
    for options in ([], ["--execute"]):
        printed = manage("purge", *options)
        assert "Keeping LN-7: it does not match its audit trail" in printed
        assert "0 cases past" in printed
    assert Case.objects.exists()


def test_a_retention_under_25_months_is_refused(settings):
    with pytest.raises(CommandError, match="at least 25"):
        manage("purge", "--months", 24, "--execute")
    settings.RETENTION_MONTHS = 12
    with pytest.raises(CommandError, match="at least 25"):
        manage("purge")


def test_a_hold_placed_at_the_same_moment_keeps_the_case(role, underwriter, later):
    case = withdrawn(underwriter)
    later()

    def purge():
        try:
            sql(f"SET ROLE {ROLE}")
            return remove_cases([case.id], Retention(60), actor="test")
        finally:
            sql("RESET ROLE")

    with ThreadPoolExecutor(1) as thread:
        with open_case(case.id) as file:
            purging = thread.submit(in_thread(purge))
            eventually(lambda: sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "purge to wait")
            hold(file)
        assert purging.result() == []
    assert Case.objects.get().on_hold


def test_an_interrupted_purge_is_finished_by_the_next(
    feed, role, underwriter, temporal, later, monkeypatch
):
    withdrawn(underwriter, reference="Gone-7")
    export_round()
    later()

    def unreachable(*_):
        raise OSError("The store is down.")

    with monkeypatch.context() as patch:
        patch.setattr(History, "erase", unreachable)
        with pytest.raises(CommandError, match="store is down"):
            manage("purge", "--execute")
    assert not Case.objects.exists()
    assert "Gone-7" in feed.everything()
    assert "1 still to finish" in manage("purge")
    assert "matches Postgres" in manage("change_feed", "--verify")

    with monkeypatch.context() as patch:
        patch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{free_port()}")
        with pytest.raises(CommandError, match="Temporal may still hold"):
            manage("purge", "--execute")
    assert UnfinishedPurge.objects.exists()

    assert "Purged 1 case " in manage("purge", "--execute")
    assert "Gone-7" not in feed.everything()
    assert not UnfinishedPurge.objects.exists()
    assert Tombstone.objects.count() == Event.objects.filter(kind=EventKind.PURGED).count() == 1


def test_changes_that_were_waiting_do_not_bring_a_purged_case_back(feed, role, underwriter, later):
    case = withdrawn(underwriter, reference="Gone-7")
    assessed(reference="Kept-7")
    later()
    with as_purge_role():
        remove_cases([case.id], Retention(60), actor="test")
    assert tables_that_mention("Gone-7") == {"feed_changes"}
    export_round()
    assert tables_that_mention("Gone-7") == set()
    assert set(feed.history("agent_runs", "reference")) == {("Kept-7",)}


def test_purge_clears_where_the_feed_used_to_go(feed, role, underwriter, temporal, later, tmp_path):
    withdrawn(underwriter, reference="Gone-7")
    take_in(reference="Open-7")
    lost = assessed(reference="Lost-7")
    export_round()
    lose(lost)
    export_round()
    manage("change_feed", "--on", tmp_path / "elsewhere")
    export_round()
    later()
    assert "Purged 2 cases" in manage("purge", "--execute")
    left = feed.everything()
    assert [name in left for name in ("Gone-7", "Lost-7", "Open-7")] == [False, False, True]

    shutil.rmtree(feed.path)
    with pytest.raises(CommandError, match=f"change_feed --forget {feed.path}"):
        manage("purge")
    with pytest.raises(CommandError, match="not one of the feed's former destinations"):
        manage("change_feed", "--forget", tmp_path / "elsewhere")
    manage("change_feed", "--forget", feed.path)
    assert "Purged 0 cases" in manage("purge", "--execute")


def test_a_copy_of_the_database_does_not_purge_the_originals_history(
    feed, role, underwriter, later, tmp_path, monkeypatch
):
    withdrawn(underwriter, reference="Kept-7")
    export_round()
    before_that_export = time.time() - 3600
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: before_that_export)
        manage("change_feed", "--on", tmp_path / "the copy's")
    later()
    with pytest.raises(CommandError, match="Another installation has written"):
        manage("purge", "--execute")
    assert "Kept-7" in feed.everything()


def test_only_a_login_with_the_role_can_purge(role, underwriter, temporal, later, settings):
    withdrawn(underwriter)
    later()
    with login("purger", "NOINHERIT") as settings.PURGE_DATABASE:
        with pytest.raises(CommandError, match="UNDERWRITING_PURGE_DATABASE_URL"):
            manage("purge", "--execute")
        assert Case.objects.exists()
        sql(f"GRANT {ROLE} TO purger")
        printed = manage("purge", "--execute")
    assert not Case.objects.exists()
    assert "DELETE FROM lb_agent_runs_history WHERE id IN" in printed  # for the native feed
    assert "DELETE FROM lb_agent_events_history WHERE case_id IN" in printed


def test_temporal_is_asked_for_many_cases_in_one_listing(temporal, monkeypatch):
    UnfinishedPurge.objects.bulk_create(UnfinishedPurge(case_id=f"{n:024x}") for n in range(250))
    list_workflows, queries = Client.list_workflows, []

    def counted(client, query, **options):
        queries.append(query)
        return list_workflows(client, query, **options)

    monkeypatch.setattr(Client, "list_workflows", counted)
    assert finish_purges() == 250
    assert len(queries) == 3  # of 200 ids each, with a workflow and a tally for each case


def lose(*cases):
    """As a restore does: the rows go, and no trigger tells the feed."""
    with transaction.atomic():
        sql("SET LOCAL session_replication_role = replica")
        for model, path in case_tables().items():
            rows = model._base_manager.filter(**{f"{path}__in": [case.id for case in cases]})
            rows._raw_delete(rows.db)
        sql("UPDATE feed_tables SET written = 0")


def test_the_history_of_a_case_that_a_restore_lost_is_purged_in_its_turn(
    feed, role, temporal, later
):
    lost, held, back = (assessed(reference=name) for name in ("Lost-7", "Held-7", "Back-7"))
    with open_case(held.id) as file:
        hold(file)
    export_round()
    lose(lost, held, back)
    export_round()
    take_in(reference="Back-7")
    assert "Would purge 0 cases" in manage("purge")

    later()
    assert f"Would purge the history of case {lost.id}" in manage("purge")
    assert "Lost-7" in feed.everything()
    assert "Purged 1 case " in manage("purge", "--execute")

    left = feed.everything()
    assert [name in left for name in ("Lost-7", "Held-7", "Back-7")] == [False, True, True]


def test_a_lost_case_is_purged_though_the_feed_moved_before_it_told_of_the_loss(
    feed, role, temporal, later, tmp_path
):
    take_in(reference="Open-7")
    lost = assessed(reference="Lost-7")
    export_round()
    lose(lost)
    sql("UPDATE feed_tables SET written = 1")  # the backup's feed had written something
    manage("change_feed", "--on", tmp_path / "elsewhere")
    export_round()
    assert "Would purge 0 cases" in manage("purge")
    later()
    assert "Purged 1 case " in manage("purge", "--execute")
    assert [name in feed.everything() for name in ("Lost-7", "Open-7")] == [False, True]


def test_a_former_destination_does_not_outweigh_a_later_hold_on_a_lost_case(
    feed, role, later, tmp_path
):
    case = assessed(reference="Held-7")
    export_round()
    lose(case)
    export_round()
    manage("change_feed", "--on", tmp_path / "elsewhere")
    with open_case(assessed(reference="Held-7").id) as file:
        hold(file)
    export_round()
    lose(case)
    export_round()
    later()
    assert "Would purge 0 cases" in manage("purge")
