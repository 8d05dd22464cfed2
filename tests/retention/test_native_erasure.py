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
from underwriting.compliance.retention.removal import remove_cases
from underwriting.compliance.retention.role import as_purge_role, create_purge_role
from underwriting.feed.catalog import fed_tables, history_name
from underwriting.feed.erase import lakebase_erasure

DATABRICKS_FUNCTIONS = """
CREATE FUNCTION get_json_object(jsonb, jsonpath) RETURNS jsonb
    RETURN jsonb_path_query_first($1, $2);
CREATE FUNCTION from_json(jsonb, text) RETURNS text[]
    RETURN ARRAY(SELECT jsonb_array_elements_text($1));
CREATE FUNCTION explode(text[]) RETURNS SETOF text LANGUAGE sql AS 'SELECT unnest($1)';
"""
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
    sql(f"CREATE FUNCTION erase() RETURNS text LANGUAGE plpgsql AS $${script}$$")
    return set(sql("SELECT erase()")[0][0].split())


@pytest.fixture
def native(transactional_db):
    sql("CREATE SCHEMA native")
    yield
    sql("DROP SCHEMA native CASCADE")


def use_native_schema():
    sql(f"SET LOCAL search_path = native; {DATABRICKS_FUNCTIONS}")


def test_it_erases_only_purged_cases_and_steps_over_tables_that_never_had_a_row(
    native, policy, underwriter, monkeypatch
):
    gone, kept = assessed(reference="GONE-1"), assessed(reference="KEPT-1")
    do(gone, underwriter, "withdraw")
    of_cases = {
        name: table.case_column for name, table in fed_tables().items() if table.case_column
    }
    fed = {name: column for name, column in of_cases.items() if sql(f"SELECT 1 FROM {name}")}
    for name in fed:
        sql(f"CREATE TABLE native.{history_name(name)} AS TABLE {name}")
    create_purge_role()
    years_later = timezone.now() + timedelta(days=6 * 365)
    monkeypatch.setattr(timezone, "now", lambda: years_later)
    with as_purge_role():
        assert remove_cases([gone.id], Retention(60), actor="operator") == [gone]
    sql("INSERT INTO native.lb_agent_events_history SELECT * FROM agent_events WHERE kind='purged'")

    def rows_of(case):
        count = "SELECT count(*) FROM native.{} WHERE {} = %s"
        return [sql(count.format(history_name(n), fed[n]), [case.id])[0][0] for n in fed]

    assert all(rows_of(gone))
    before = rows_of(kept)
    with transaction.atomic():
        use_native_schema()
        absent = erase()
    assert absent == set(map(history_name, of_cases.keys() - fed.keys())) != set()
    assert not any(rows_of(gone))
    assert rows_of(kept) == before


def test_it_fails_in_a_schema_that_is_not_the_feeds(native):
    with transaction.atomic():
        use_native_schema()
        with pytest.raises(ProgrammingError, match="lb_agent_events_history"), transaction.atomic():
            erase()
