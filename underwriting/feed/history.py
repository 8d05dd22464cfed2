"""One `lb_<table>_history` Delta table. Only the processes that write one import this."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from arro3.core import Array, DataType, RecordBatch
from deltalake import (
    CommitProperties,
    DeltaTable,
    Field,
    QueryBuilder,
    Schema,
    SessionConfig,
    Transaction,
    write_deltalake,
)
from deltalake.exceptions import TableNotFoundError
from deltalake.schema import PrimitiveType

from underwriting.feed import FeedError
from underwriting.feed.catalog import Table, case_column, history_name, quoted
from underwriting.feed.source import Row

APP_ID = "underwriting-change-feed"
SYSTEM_COLUMNS = {
    "_pg_change_type": "string",
    "_pg_lsn": "long",
    "_pg_xid": "integer",
    "_timestamp": "timestamp_ntz",
    "_sort_by": "long",
}
PROPERTIES = {
    # The log outlives a purge, so it gets no minimum or maximum of any case's values.
    "delta.dataSkippingStatsColumns": "_sort_by,_timestamp",
    # The history is in the rows. Old versions only serve queries that are still running.
    "delta.deletedFileRetentionDuration": "interval 6 hours",
    "delta.logRetentionDuration": "interval 1 days",
    "delta.checkpointInterval": "20",
}
FILE_BYTES = 16 * 2**20
SMALL_FILES = 40  # ten minutes' worth

# Sorts spill to disk past this.
_SESSION = SessionConfig().with_target_partitions(1).with_memory_limit(128 * 2**20)
_SESSION = _SESSION.with_batch_size(2048).set("datafusion.execution.time_zone", "UTC")


class History:
    """Opened at one version. A write fails if another exporter has written since."""

    def __init__(self, name: str, delta: DeltaTable) -> None:
        self.name = name
        self._delta = delta

    @classmethod
    def find(cls, destination: str, name: str) -> Self | None:
        try:
            return cls(name, DeltaTable(f"{destination}/{history_name(name)}"))
        except TableNotFoundError:
            return None

    @classmethod
    def create(cls, destination: str, table: Table) -> Self:
        uri = f"{destination}/{history_name(table.name)}"
        schema = _schema(table.types | SYSTEM_COLUMNS)
        return cls(table.name, DeltaTable.create(uri, schema, configuration=PROPERTIES))

    @property
    def written(self) -> int:
        """The last `_sort_by`, which each batch commits together with its rows."""
        return self._delta.transaction_version(APP_ID) or 0

    def sort_key_after(self, count: int) -> int:
        """Taken from the clock, so a database restored from a backup never uses one again."""
        return max(self.written, time.time_ns() // 1000) + count

    def append(self, table: Table, changes: Sequence[Row], through: int) -> None:
        """`changes` are as `claimed_changes` gives them. The last is numbered `through`."""
        self.fit(table)
        now = datetime.now(UTC).replace(tzinfo=None).isoformat()
        numbers = map(str, range(through - len(changes) + 1, through + 1))
        columns = [*zip(*changes, strict=True), [now] * len(changes), list(numbers)]
        write_deltalake(
            self._delta,
            _parsed(columns, table.types | SYSTEM_COLUMNS),
            mode="append",
            schema_mode="merge",  # a dropped column stays, and is null from now on
            commit_properties=CommitProperties(app_transactions=[Transaction(APP_ID, through)]),
            session_config=_SESSION,
        )

    def fit(self, table: Table) -> None:
        """Adds the table's new columns, and converts the history of those with a new type."""
        stored = self.types()
        if added := {name: kind for name, kind in table.types.items() if name not in stored}:
            self._delta.alter.add_columns(_schema(added).fields)
        if any(stored.get(name, kind) != kind for name, kind in table.types.items()):
            values = (
                f"CAST({quoted(name)} AS {_sql_type(kind)}) AS {quoted(name)}"
                for name, kind in (self.types() | table.types).items()
            )
            converted = self._query().execute(f"SELECT {', '.join(values)} FROM history")
            write_deltalake(self._delta, converted, mode="overwrite", schema_mode="overwrite")

    def current_state(self, table: Table) -> Iterator[Row]:
        """Each row as its last change left it, in key order, spelled as by `as_in_delta`."""
        keys = [f"CAST({quoted(key)} AS VARCHAR)" for key in table.keys]
        # A window function would pick the last change too, but holds on to all that it has read.
        batches = self._query().execute(
            f"SELECT {', '.join(map(quoted, table.types))}, _pg_change_type FROM history"
            # Rows from before a key was renamed have none, and are inserted again with it.
            f" WHERE {' AND '.join(f'{key} IS NOT NULL' for key in keys)}"
            f" ORDER BY {', '.join(keys)}, _sort_by DESC"
        )
        previous = None
        for batch in batches:
            live = []
            marks = _spelled(batch.select([*table.keys, "_pg_change_type"]))
            for number, (*key, change_type) in enumerate(marks):
                if key != previous and change_type in ("insert", "update_postimage"):
                    live.append(number)
                previous = key
            if live:
                rows = batch.select(list(table.types)).take(Array(live, DataType.int32()))
                yield from _spelled(rows)

    def statements_after(self, sort_key: int) -> Iterator[tuple[int, ...]]:
        """Each later statement's WAL position and transaction id, and how many changes it has."""
        batches = self._query().execute(
            "SELECT _pg_lsn, _pg_xid, count(*) FROM history"
            f" WHERE _sort_by > {sort_key} AND _pg_xid IS NOT NULL GROUP BY _pg_lsn, _pg_xid"
        )
        return (tuple(map(int, row)) for batch in batches for row in _spelled(batch))

    @classmethod
    def cases_unchanged_since(cls, day: date, histories: Sequence[Self]) -> list[str]:
        """Cases with no legal hold at their last change, in whichever of the histories that is."""
        query, changes = QueryBuilder(_SESSION), []
        for number, history in enumerate(histories):
            query = query.register(f"history_{number}", history._delta)
            changes.append(f"SELECT id, on_hold, _timestamp, _sort_by FROM history_{number}")
        batches = query.execute(
            f"SELECT CAST(id AS VARCHAR) AS id FROM ({' UNION ALL '.join(changes)}) GROUP BY id"
            f" HAVING max(_timestamp) < TIMESTAMP '{day} 00:00:00'"
            " AND max(_sort_by) = max(CASE WHEN NOT on_hold THEN _sort_by END)"
        )
        return sorted(case_id for batch in batches for (case_id,) in _spelled(batch))

    def compact(self) -> None:
        sizes = self._delta.get_add_actions().column("size_bytes").to_pylist()
        if sum(size < FILE_BYTES // 4 for size in sizes) >= SMALL_FILES:
            self._delta.optimize.compact(
                target_size=FILE_BYTES, max_concurrent_tasks=1, session_config=_SESSION
            )
            self._delta.vacuum(dry_run=False, full=True)

    def erase(self, case_ids: Sequence[str]) -> None:
        """Leaves no file with a row of these cases. Hold the feed's lock."""
        if not (column := case_column(self.name, list(self.types()))):
            return
        listed = ", ".join("'" + case_id.replace("'", "''") + "'" for case_id in case_ids)
        self._remove_rows(f"{column} IN ({listed})")
        # `full` also takes the files of batches that were killed before their commit.
        self._delta.vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
        if (uri := self._delta.table_uri).startswith("file://"):
            for half_written in Path(unquote(uri.removeprefix("file://"))).glob("*.parquet#*"):
                half_written.unlink()  # vacuum does not see these

    def _remove_rows(self, condition: str) -> None:
        """Rewrites the stretch of the history that has such rows, without them.

        Delta's own `delete` would leave the condition, and so the cases' ids, in its dated log.
        """
        ends = f"SELECT min(_sort_by), max(_sort_by) FROM history WHERE {condition}"
        [(first, last)] = (row for batch in self._query().execute(ends) for row in _spelled(batch))
        if first is None:
            return
        stretch = f"_sort_by >= {first} AND _sort_by <= {last}"
        others = f"SELECT * FROM history WHERE {stretch} AND ({condition}) IS NOT TRUE"
        write_deltalake(
            self._delta,
            self._query().execute(others),
            mode="overwrite",
            predicate=stretch,
            target_file_size=FILE_BYTES,
            session_config=_SESSION,
        )

    def types(self) -> dict[str, str]:
        return {field.name: str(field.type.type) for field in self._delta.schema().fields}

    def _query(self) -> QueryBuilder:
        return QueryBuilder(_SESSION).register("history", self._delta)


def as_in_delta(table: Table, rows: Sequence[Row]) -> Iterator[Row]:
    """Postgres's text in Arrow's spelling, so that equal values are equal strings."""
    return _spelled(_parsed(list(zip(*rows, strict=True)), table.types))


def _schema(types: Mapping[str, str]) -> Schema:
    return Schema([Field(name, PrimitiveType(kind)) for name, kind in types.items()])


def _sql_type(delta_type: str) -> str:
    return {
        "long": "BIGINT",
        "short": "SMALLINT",
        "timestamp": "TIMESTAMP(6) WITH TIME ZONE",
        "timestamp_ntz": "TIMESTAMP(6)",
    }.get(delta_type, delta_type)


def _parsed(columns: Sequence[Sequence[str | None]], types: Mapping[str, str]) -> RecordBatch:
    schema, arrays = _schema(types).to_arrow(), []
    for values, name in zip(columns, types, strict=True):
        text = Array(values, DataType.string())
        arrays.append(text.cast(schema.field(name).type))
        if arrays[-1].null_count != text.null_count:  # Arrow's answer to what it cannot parse
            raise FeedError(f"Column {name} has a value that Delta's {types[name]} cannot hold.")
    return RecordBatch(arrays, schema=schema)


def _spelled(batch: RecordBatch) -> Iterator[Row]:
    return zip(*(c.cast(DataType.string()).to_pylist() for c in batch.columns), strict=True)
