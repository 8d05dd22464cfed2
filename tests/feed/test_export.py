import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from deltalake import DeltaTable
from deltalake.exceptions import CommitFailedError
from django.core.management import CommandError, call_command
from django.db import connection

from tests.support.cases import take_in
from tests.support.commands import manage
from tests.support.database import in_thread, login, sql
from underwriting.feed import FeedError, export, history, source, status
from underwriting.feed.catalog import fed_tables
from underwriting.feed.erase import erase_from_delta
from underwriting.feed.export import TableExport
from underwriting.feed.exporter import export_round
from underwriting.feed.history import History
from underwriting.feed.status import feed_status
from underwriting.models import EventKind, FeedChange, FeedTable, Tombstone
from underwriting.models.integration import TOKEN_MARK
from underwriting.record import giving_way, readings

ROOT = Path(__file__).parents[2]


class Killed(BaseException):
    pass


@pytest.fixture
def fed(things):
    manage("change_feed", "--on", things.path)
    export_round()
    return things


def changes(lake, columns="id, name"):
    return lake.history("agent_things", f"_pg_change_type, {columns}")


def add(first, last=None):
    sql("INSERT INTO agent_things SELECT generate_series(%s, %s), 'a'", [first, last or first])


def verified():
    return "matches Postgres" in manage("change_feed", "--verify")


@pytest.mark.parametrize(("reader", "batches"), [("uma", [2, 2, 1]), (f"los{TOKEN_MARK}", [5])])
def test_batches_are_small_while_people_are_busy(fed, monkeypatch, reader, batches):
    monkeypatch.setattr(export, "GENTLE_BATCH_ROWS", 2)
    monkeypatch.setattr(giving_way, "BUSY_WITHIN", timedelta(hours=1))
    case, append, sent = take_in(), History.append, []
    for _ in range(giving_way.BUSY_VIEWS):
        readings.log_reading(case.id, EventKind.VIEWED, actor=reader)

    def counting(history, table, rows, through):
        sent.append(len(rows))
        append(history, table, rows, through)

    add(1, 5)
    monkeypatch.setattr(History, "append", counting)
    export.export_table(str(fed.path), "agent_things", fed_tables())
    assert sent == batches


def test_each_kind_of_change_arrives_in_the_shape_of_lakebases_feed(fed):
    add(1, 2)
    sql("UPDATE agent_things SET name = 'b' WHERE id = 1; DELETE FROM agent_things WHERE id = 2")
    sql("TRUNCATE agent_things")
    assert export_round() == 6
    assert changes(fed) == [
        *(("insert", 1, "a"), ("insert", 2, "a")),
        *(("update_preimage", 1, "a"), ("update_postimage", 1, "b")),
        *(("delete", 2, "a"), ("delete", 1, "b")),
    ]
    system = "_pg_change_type", "_pg_lsn", "_pg_xid", "_timestamp", "_sort_by"
    types = fed.history("agent_things", ", ".join(f"typeof({name})" for name in system))[0]
    assert types == ("VARCHAR", "BIGINT", "INTEGER", "TIMESTAMP", "BIGINT")
    assert len(set(fed.history("agent_things", "_pg_xid"))) == 3
    assert not FeedChange.objects.exists()
    assert verified()


def test_existing_rows_come_first_and_as_they_were(things):
    add(1, 3)
    manage("change_feed", "--on", things.path)
    sql("UPDATE agent_things SET name = 'b' WHERE id = 1; DELETE FROM agent_things WHERE id = 2")
    add(4)
    export_round()
    assert changes(things) == [
        *(("insert", number, "a") for number in (1, 2, 3)),
        *(("update_preimage", 1, "a"), ("update_postimage", 1, "b")),
        *(("delete", 2, "a"), ("insert", 4, "a")),
    ]


@pytest.mark.parametrize("committed", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("nth", [1, 3], ids=["snapshot", "batch"])
def test_a_crash_around_the_commit_to_delta_loses_and_doubles_nothing(
    things, monkeypatch, nth, committed
):
    monkeypatch.setattr(source, "BATCH_ROWS", 2)
    add(1, 4)
    manage("change_feed", "--on", things.path)
    add(5, 8)
    append, calls = History.append, []

    def dying(*arguments):
        calls.append(1)
        if committed or len(calls) != nth:
            append(*arguments)
        if len(calls) == nth:
            raise Killed

    monkeypatch.setattr(History, "append", dying)
    with pytest.raises(Killed):
        export_round()
    add(9)
    export_round()
    assert changes(things) == [("insert", number, "a") for number in range(1, 10)]


def test_an_exporter_that_lost_its_turn_cannot_write_its_batch_again(fed, monkeypatch):
    add(1)
    append = History.append

    def overtaken(*arguments):
        monkeypatch.setattr(History, "append", append)
        assert export_round() == 1
        append(*arguments)

    monkeypatch.setattr(History, "append", overtaken)
    with pytest.raises(CommitFailedError):
        TableExport(str(fed.path), fed_tables()["agent_things"]).run()
    assert export_round() == 0
    assert changes(fed) == [("insert", 1, "a")]


def test_two_exporters_and_a_verifier_keep_up_with_racing_writers(fed):
    add(1)
    sql("UPDATE agent_things SET name = '0'")
    done = threading.Event()

    def write():
        while not done.wait(0.002):
            sql("UPDATE agent_things SET name = name::integer + 1")

    with ThreadPoolExecutor(5) as pool:
        writers = [pool.submit(in_thread(write)) for _ in range(2)]
        readers = [
            pool.submit(in_thread(lambda work=work: [work() for _ in range(4)]))
            for work in (export_round, export_round, verified)
        ]
        try:
            first, second, verdicts = (reader.result() for reader in readers)
        finally:
            done.set()
        [writer.result() for writer in writers]
    export_round()
    assert sum(first)
    assert sum(second)
    assert all(verdicts)
    [(last,)] = sql("SELECT name::integer FROM agent_things")
    counted = [int(name) for kind, _, name in changes(fed) if kind == "update_postimage"]
    assert counted == list(range(last + 1))


def test_a_late_commit_is_not_skipped_and_a_rollback_never_shows(fed):
    with connection.connect_outside_pool() as slow:
        with slow.transaction(force_rollback=True):
            slow.execute("INSERT INTO agent_things VALUES (0, 'undone')")
        with slow.transaction():
            slow.execute("INSERT INTO agent_things VALUES (1, 'late')")
            add(2)
            assert export_round() == 1
            assert verified()
    export_round()
    assert changes(fed) == [("insert", 2, "a"), ("insert", 1, "late")]


def test_a_new_column_flows_through_with_the_default_that_old_rows_got(fed):
    add(1, 2)
    export_round()
    sql("UPDATE agent_things SET name = 'b' WHERE id = 2")
    sql("ALTER TABLE agent_things ADD size integer DEFAULT 7")
    sql("INSERT INTO agent_things VALUES (3, 'c', 8)")
    export_round()
    assert dict(fed.history("agent_things", "id, size")) == {1: 7, 2: 7, 3: 8}
    assert verified()


def test_a_column_may_be_retyped_or_dropped(fed):
    sql("ALTER TABLE agent_things ADD at timestamptz DEFAULT now(), ADD price numeric(4, 2)")
    add(1)
    export_round()
    sql("ALTER TABLE agent_things ALTER id TYPE bigint, DROP name")
    sql("INSERT INTO agent_things VALUES (5000000000)")
    export_round()
    assert changes(fed) == [("insert", 1, "a"), ("insert", 5_000_000_000, None)]
    assert verified()


@pytest.mark.parametrize("exported_before", [True, False])
def test_a_dropped_tables_waiting_changes_arrive(things, exported_before):
    manage("change_feed", "--on", things.path)
    if exported_before:
        export_round()
    add(1)
    sql("UPDATE agent_things SET name = 'b'; DROP TABLE agent_things")
    assert export_round() == 3
    assert changes(things, "id::integer, name") == [
        *(("insert", 1, "a"), ("update_preimage", 1, "a"), ("update_postimage", 1, "b"))
    ]
    assert not FeedChange.objects.exists()


def test_a_renamed_tables_changes_arrive_under_the_name_that_it_had(fed):
    add(1)
    sql("ALTER TABLE agent_things RENAME TO agent_between")
    sql("INSERT INTO agent_between VALUES (2, 'b')")
    sql("ALTER TABLE agent_between RENAME TO agent_others")
    manage("migrate")
    sql("DELETE FROM agent_others WHERE id = 1")
    export_round()
    assert changes(fed) == [("insert", 1, "a")]
    assert fed.history("agent_between", "name") == [("b",)]
    assert fed.history("agent_others", "_pg_change_type, id") == [
        *(("insert", 1), ("insert", 2), ("delete", 1))
    ]
    assert verified()


def test_a_renamed_columns_waiting_values_arrive_with_their_type(fed):
    sql("ALTER TABLE agent_things ADD price numeric(4, 2)")
    export_round()
    sql("INSERT INTO agent_things VALUES (1, 'a', 1.25); UPDATE agent_things SET price = 2.5")
    sql("ALTER TABLE agent_things RENAME price TO cost")
    export_round()
    assert changes(fed, "price, cost") == [
        *(("insert", Decimal("1.25"), None), ("update_preimage", Decimal("1.25"), None)),
        *(("update_postimage", Decimal("2.5"), None), ("insert", None, Decimal("2.5"))),
    ]
    assert verified()


def test_a_key_may_be_renamed(fed):
    add(1, 2)
    sql("DELETE FROM agent_things WHERE id = 2; ALTER TABLE agent_things RENAME id TO number")
    export_round()
    assert changes(fed, "id, number") == [
        *(("insert", 1, None), ("insert", 2, None), ("delete", 2, None), ("insert", None, 1))
    ]
    assert verified()


def test_a_purged_cases_waiting_changes_do_not_arrive_from_a_dropped_table(fed):
    sql("ALTER TABLE agent_things ADD case_id text")
    sql("INSERT INTO agent_things VALUES (1, 'a', 'purged'), (2, 'b', 'kept')")
    sql("DROP TABLE agent_things")
    Tombstone.objects.create(case_id="purged")
    erase_from_delta(["purged"])
    assert not FeedChange.objects.exists()
    assert changes(fed, "case_id") == [("insert", "kept")]


def test_values_survive_the_trip(things):
    sql(
        "ALTER TABLE agent_things ADD n numeric(26, 8), ADD loose numeric, ADD yes boolean,"
        ' ADD day date, ADD at timestamptz, ADD r float8, ADD "Odd name" jsonb'
    )
    text = 'O\'Brien \\ "é東🙂"\n\t,'
    row = (
        "INSERT INTO agent_things VALUES (%s, %s, 123456789012345678.00000001, 1.10, true,"
        """ '2027-01-31', '2027-01-31 23:59:59.999999-05', 0.1, '{"a": [1.50, null]}')"""
    )
    sql(row, [1, text])
    manage("change_feed", "--on", things.path)
    sql(row, [2, text])
    export_round()
    columns = 'name, n, loose, yes, day, make_timestamp(epoch_us("at")), r, "Odd name"'
    moment = datetime.fromisoformat("2027-02-01T04:59:59.999999")
    expected = (text, Decimal("123456789012345678.00000001"), "1.10", True, date(2027, 1, 31))
    assert things.history("agent_things", columns) == 2 * [
        (*expected, moment, 0.1, '{"a": [1.50, null]}')
    ]
    assert verified()


def test_a_value_that_delta_cannot_hold_waits_in_sight_and_stops_no_other_table(fed):
    sql("CREATE TABLE agent_ops.agent_others (id text PRIMARY KEY, day date)")
    manage("migrate")
    sql("INSERT INTO agent_others VALUES ('x', 'infinity')")
    add(1)
    with pytest.raises(FeedError, match="agent_others: Column day"):
        export_round()
    assert changes(fed) == [("insert", 1, "a")]
    assert (feed_status().backlog, feed_status().last_error[:12]) == (1, "agent_others")


def test_small_files_are_compacted(fed, monkeypatch):
    monkeypatch.setattr(history, "SMALL_FILES", 3)
    for number in (1, 2, 3):
        add(number)
        export_round()
    assert len(DeltaTable(fed.path / "lb_agent_things_history").file_uris()) == 1
    add(4)
    export_round()
    assert changes(fed) == [("insert", number, "a") for number in (1, 2, 3, 4)]


def test_off_captures_nothing_and_on_again_puts_delta_right(fed):
    add(1, 3)
    manage("change_feed", "--off")
    sql("UPDATE agent_things SET name = 'b' WHERE id = 1; DELETE FROM agent_things WHERE id = 2")
    add(4)
    assert sql("SELECT tgname FROM pg_trigger WHERE tgname LIKE 'feed%'") == []
    assert (feed_status().on, feed_status().backlog) == (False, 0)
    with pytest.raises(CommandError, match="is off"):
        verified()
    manage("change_feed", "--on")
    export_round()
    assert changes(fed)[3:] == [("insert", 1, "b"), ("delete", 2, "a"), ("insert", 4, "a")]


def test_changes_left_from_before_a_gap_do_not_have_the_last_word(fed):
    add(1)
    sql("ALTER TABLE agent_things DISABLE TRIGGER USER; UPDATE agent_things SET name = 'b'")
    export_round()
    assert changes(fed) == [("insert", 1, "a"), ("insert", 1, "b")]


def test_verify_names_what_differs(fed, capsys):
    add(1, 3)
    export_round()
    DeltaTable(fed.path / "lb_agent_things_history").delete("id = 1")
    sql(
        "BEGIN; SET LOCAL session_replication_role = replica;"
        "UPDATE agent_things SET name = NULL WHERE id = 2; DELETE FROM agent_things WHERE id = 3;"
        "COMMIT"
    )
    with pytest.raises(CommandError, match="differs from Postgres"):
        call_command("change_feed", "--verify")
    assert capsys.readouterr().out.splitlines() == [
        "agent_things: 2 rows, 3 different",
        "  1 is missing from Delta",
        "  2 differs in name",
        "  3 is only in Delta",
    ]


def test_a_lost_table_fails_verification_until_the_exporter_rebuilds_it(fed):
    add(1)
    export_round()
    shutil.rmtree(fed.path)
    with pytest.raises(CommandError, match="differs"):
        verified()
    export_round()
    assert changes(fed) == [("insert", 1, "a")]


def test_after_postgres_is_restored_delta_follows_it_back(fed):
    add(1)
    export_round()
    backup = FeedTable.objects.get()
    add(2)
    export_round()
    sql("DELETE FROM agent_things WHERE id = 2; DELETE FROM feed_changes")
    backup.save()
    add(3)
    export_round()
    assert changes(fed)[2:] == [("delete", 2, "a"), ("insert", 3, "a")]


@pytest.mark.parametrize("batches_sent", [1, 3])
def test_changes_that_waited_in_a_restored_backup_arrive_once(fed, monkeypatch, batches_sent):
    monkeypatch.setattr(source, "BATCH_ROWS", 2)  # so that a batch ends inside the first statement
    add(1, 3)
    sql("UPDATE agent_things SET name = 'b' WHERE id = 1")
    backup = [FeedTable.objects.get(), *FeedChange.objects.order_by("id")]
    for unsent in backup[1 + 2 * batches_sent :]:
        FeedChange.objects.filter(pk=unsent.pk).delete()
    assert export_round() == min(2 * batches_sent, 5)
    for row in backup:
        row.save()
    add(4)
    export_round()
    assert changes(fed) == [
        *(("insert", number, "a") for number in (1, 2, 3)),
        *(("update_preimage", 1, "a"), ("update_postimage", 1, "b"), ("insert", 4, "a")),
    ]
    assert verified()


def test_an_exporter_with_another_destination_is_refused(fed, tmp_path):
    add(1)
    with pytest.raises(CommandError, match="To move it"):
        manage("change_feed", "--once", tmp_path / "elsewhere")
    assert feed_status().backlog == 1


def test_moving_the_feed_names_the_copies_that_purge_still_clears(fed, tmp_path):
    add(1)
    export_round()
    assert "purge" not in manage("change_feed", "--on", fed.path)
    assert f"still clears {fed.path}." in manage("change_feed", "--on", tmp_path / "elsewhere")
    assert f"still clears {fed.path}." not in manage("change_feed", "--on", fed.path)


def test_the_status_shows_the_backlog_without_counting_a_large_one(fed, monkeypatch):
    monkeypatch.setattr(status, "EXACT_BACKLOG", 3)
    add(1, 9)
    assert feed_status().backlog == 9
    assert feed_status().oldest_age.total_seconds() > 0
    export_round()
    after = feed_status()
    assert (after.on, after.backlog, after.oldest_age, after.last_batch_rows) == (True, 0, None, 9)


def test_an_ordinary_owner_switches_it_on_and_the_documented_grants_run_it(things):
    grants = (ROOT / "docs/change-feed.md").read_text().split("```sql")[-1].split("```")[0]
    owned = ("agent_things", "feed", "feed_tables", "feed_changes")
    with login("feed_owner"), login("feed_app"):
        sql(grants.replace("underwriting_app", "feed_app"))
        sql("DROP FUNCTION IF EXISTS capture_changes; GRANT INSERT ON agent_things TO feed_app")
        sql("GRANT ALL ON SCHEMA public, agent_ops TO feed_owner")
        try:
            sql(";".join(f"ALTER TABLE {table} OWNER TO feed_owner" for table in owned))
            sql("SET ROLE feed_owner")
            manage("change_feed", "--on", things.path)
            sql("SET ROLE feed_app")
            add(1)
            assert export_round() == 1
            assert verified()
            with pytest.raises(CommandError, match="DATABASE_URL for feed_owner"):
                manage("change_feed", "--off")
        finally:
            sql("RESET ROLE; REASSIGN OWNED BY feed_owner TO CURRENT_USER")
