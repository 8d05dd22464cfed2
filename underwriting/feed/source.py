"""Rows out of Postgres. Every value comes as text, which Arrow parses a column at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction

from underwriting.feed.catalog import Column, Table, quoted

BATCH_ROWS = 10_000

Row = tuple[Any, ...]

_CLAIMED = "c.id = ANY ((SELECT claimed FROM feed_tables WHERE name = %s)::bigint[])"


def claimed_columns(table_name: str) -> list[str]:
    """The columns that the table had when the claimed changes were captured."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT DISTINCT json_object_keys(image::json) FROM feed_changes c WHERE {_CLAIMED}",
            [table_name],
        )
        return sorted(name for (name,) in cursor.fetchall())


def claimed_changes(table: Table) -> list[Row]:
    """The table's values, then change type, WAL position and transaction id; oldest first."""
    columns = ", ".join(f"{quoted(column.name)} {column.type}" for column in table.columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {_as_text(table)}, c.change_type, c.lsn::text, c.xid::text"
            f" FROM feed_changes c, json_to_record(c.image::json) r ({columns})"
            f" WHERE {_CLAIMED} AND {_not_purged(table)} ORDER BY c.id",
            [table.name],
        )
        return list(cursor.fetchall())


@contextmanager
def exported_state(table: Table) -> Iterator[Iterator[list[Row]]]:
    """The rows that Delta should hold at this moment, in key order. No writer is held up.

    Delta does not yet have the changes in the outbox, so those are undone: such a row is given as
    it was before the first of them. Changes from before a key was renamed have no key, and are left
    out.
    """
    keys = [quoted(key) for key in table.keys]
    of_row = ", ".join(f"r.{key}" for key in keys)
    with transaction.atomic(), connection.chunked_cursor() as cursor:
        with connection.cursor() as settings:
            # The outbox's statistics are always stale, and a nested loop over it would not end.
            settings.execute(
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
                f"SET LOCAL enable_nestloop = off; LOCK {table.sql} IN ACCESS SHARE MODE"
            )
        cursor.execute(
            f"""
            WITH first AS (
                SELECT DISTINCT ON ({of_row}) c.change_type, r.*::{table.sql} AS image
                FROM feed_changes c, json_populate_record(NULL::{table.sql}, c.image::json) r
                WHERE c.table_name = %s ORDER BY {of_row}, c.id
            )
            SELECT {_as_text(table)} FROM (
                SELECT * FROM {table.sql} r WHERE NOT EXISTS (
                    SELECT FROM first
                    WHERE {" AND ".join(f"(first.image).{key} = r.{key}" for key in keys)})
                UNION ALL
                SELECT (image).* FROM first WHERE change_type IN ('update_preimage', 'delete')
            ) r
            WHERE ({of_row}) IS NOT NULL AND {_not_purged(table)}
            ORDER BY {", ".join(f'r.{key}::text COLLATE "C"' for key in keys)}
            """,
            [table.name],
        )
        yield iter(lambda: cursor.fetchmany(BATCH_ROWS), [])


def wal_position() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT (pg_current_wal_insert_lsn() - '0/0')::text")
        return str(cursor.fetchone()[0])


def _not_purged(table: Table) -> str:
    if not table.case_column:
        return "true"
    return f"NOT EXISTS (SELECT FROM tombstones t WHERE t.case_id = r.{table.case_column}::text)"


def _as_text(table: Table) -> str:
    return ", ".join(map(_value, table.columns))


def _value(column: Column) -> str:
    text = f"r.{quoted(column.name)}::text"
    # An image cannot tell JSON's null from SQL's, so neither may the table.
    return f"nullif({text}, 'null')" if column.type in ("json", "jsonb") else text
