"""The SQL that purges Lakebase's native feed, run on Postgres in place of Databricks.

That shows which rows it deletes. It does not show that Databricks takes its syntax.
"""

import re
from datetime import timedelta

import pytest
from django.db import ProgrammingError, transaction
from django.utils import timezone

from tests.support.cases import assessed, do
from tests.support.database import sql
from underwriting.compliance.retention.expiry import Retention
from underwriting.compliance.retention.removal import case_tables, remove_cases
from underwriting.compliance.retention.role import ROLE, as_purge_role, create_purge_role
from underwriting.feed.catalog import fed_tables, history_name
from underwriting.feed.erase import lakebase_erasure

IN_PLPGSQL = {
    r"^BEGIN\s+DECLARE absent STRING (.*?;)": r"DECLARE absent text \1 BEGIN",
    r"DECLARE EXIT HANDLER FOR TABLE_OR_VIEW_NOT_FOUND SET (.*?;)(.*?)END;": (
        r"\2 EXCEPTION WHEN undefined_table THEN \1 END;"
    ),
    r"REORG TABLE (\w+) APPLY \(PURGE\);\s+VACUUM \1;": "",
    r"SELECT absent AS \w+;": "RETURN absent;",
}


def erase():
    """Returns the history tables that the script did not find."""
    script = lakebase_erasure()
    for databricks, postgres in IN_PLPGSQL.items():
        script = re.sub(databricks, postgres, script, flags=re.DOTALL)
    sql(f"CREATE OR REPLACE FUNCTION erase() RETURNS text LANGUAGE plpgsql AS $${script}$$")
    return set(sql("SELECT erase()")[0][0].split())


@pytest.fixture
def native(transactional_db):
    sql("CREATE SCHEMA native")
    yield
    sql("DROP SCHEMA native CASCADE")


def use_native_schema():
    sql("SET LOCAL search_path = native")


def copy_to_native(name):
    """The table's changes, as our own feed's triggers captured them."""
    sql(
        f"CREATE TABLE native.{history_name(name)} AS"
        " SELECT r.*, c.change_type AS _pg_change_type, c.xid AS _pg_xid, c.id AS _sort_by"
        f" FROM feed_changes c, json_populate_record(NULL::{name}, c.image::json) r"
        f" WHERE c.table_name = '{name}'"
    )


def test_it_erases_only_purged_cases_and_steps_over_tables_that_never_had_a_row(
    native, feed, policy, underwriter, monkeypatch
):
    gone, back, kept, vanished = (assessed(reference=f"LN-{n}") for n in range(4))
    for case in (gone, back):
        do(case, underwriter, "withdraw")
    of_cases = {
        name: table.case_column for name, table in fed_tables().items() if table.case_column
    }
    fed = {name: column for name, column in of_cases.items() if sql(f"SELECT 1 FROM {name}")}
    sql("CREATE TABLE native.backup AS SELECT * FROM agent_runs WHERE reference = 'LN-1'")
    create_purge_role()
    years_later = timezone.now() + timedelta(days=6 * 365)
    monkeypatch.setattr(timezone, "now", lambda: years_later)
    with as_purge_role():
        assert len(remove_cases([gone.id, back.id], Retention(60), actor="operator")) == 2
    sql("INSERT INTO agent_runs TABLE native.backup")
    with transaction.atomic():  # Deleted, but not by a purge.
        sql(f"SET LOCAL ROLE {ROLE}")
        for model, path in case_tables().items():
            rows = model._base_manager.filter(**{path: vanished.id})
            rows._raw_delete(rows.db)
    for name in fed:
        copy_to_native(name)
    # As when a restore lost the case's rows in one table, so that the purge deleted none there.
    sql("DELETE FROM native.lb_agent_tool_calls_history WHERE _pg_change_type = 'delete'")

    def rows_of(case):
        count = "SELECT count(*) FROM native.{} WHERE {} = %s"
        return [sql(count.format(history_name(n), fed[n]), [case.id])[0][0] for n in fed]

    assert all(rows_of(gone))
    before = [rows_of(case) for case in (back, kept, vanished)]
    for _ in range(2):
        with transaction.atomic():
            use_native_schema()
            absent = erase()
        assert absent == set(map(history_name, of_cases.keys() - fed.keys())) != set()
        assert not any(rows_of(gone))
        assert [rows_of(case) for case in (back, kept, vanished)] == before


def test_it_fails_in_a_schema_that_is_not_the_feeds(native):
    with transaction.atomic():
        use_native_schema()
        with pytest.raises(ProgrammingError, match="lb_agent_events_history"), transaction.atomic():
            erase()
