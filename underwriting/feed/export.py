"""Moving one table's changes from the outbox to Delta, exactly once.

A batch is first noted in Postgres, then appended to Delta with its number, and then removed from
the outbox. After a crash, the number in Delta shows whether the append happened. A batch is a list
of ids and not a range, so a change that commits late is not skipped: it goes in a later batch.
"""

import time
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from django.db import connection, transaction
from django.db.models import Max

from underwriting.feed import FeedError, source
from underwriting.feed.catalog import Column, Table, fed_tables
from underwriting.feed.compare import pairs
from underwriting.feed.history import History
from underwriting.models import FeedChange, FeedTable
from underwriting.record.giving_way import Stint

KEY_TYPES = ("string", "short", "integer", "long", "date")  # spelled alike on both sides
GENTLE_BATCH_ROWS = 1000  # while people are busy


def export_table(destination: str, name: str, tables: Mapping[str, Table]) -> int:
    """Returns the number of rows written. A table that has gone may have left changes waiting."""
    if name not in tables and not FeedChange.objects.filter(table_name=name).exists():
        return 0
    export = TableExport(destination, tables.get(name, Table(name, [])))
    export.run()
    return export.rows


class TableExport:
    """Hold the feed's lock for as long as this is in use."""

    def __init__(self, destination: str, table: Table) -> None:
        has_usable_key = table.keys and all(table.types[key] in KEY_TYPES for key in table.keys)
        if table.columns and not has_usable_key:
            raise FeedError("It needs a primary key of text, whole numbers or dates.")
        self.table = table
        self.rows = 0
        self._progress = FeedTable.objects.get(name=table.name)
        self.history = History.find(destination, table.name) or History.create(destination, table)
        if self._progress.claimed and self.history.written >= self._progress.claimed_through:
            self._settle(self._progress.claimed_through)

    @property
    def is_out_of_step(self) -> bool:
        """Delta was replaced or rolled back, or Postgres was restored from a backup."""
        return not self._progress.needs_snapshot and self.history.written != self._progress.written

    def run(self) -> None:
        """Exports all that was committed before the call."""
        if self.history.written > self._progress.written:
            self._drop_changes_sent_since_backup()
        waiting = FeedChange.objects.filter(table_name=self.table.name)
        newest = waiting.aggregate(id=Max("id"))["id"] or 0
        exists = bool(self.table.columns)
        if exists and (self._progress.needs_snapshot or self.is_out_of_step):
            self._snapshot()
        while self._send_batch(newest):
            pass
        # A new column's default reaches old rows without firing a trigger. This comes last
        # because images from before the column existed would undo it.
        if exists and self._progress.shape != self.table.shape:
            self._snapshot()
            self._save(shape=self.table.shape)
        if self.rows:
            self.history.compact()

    def _drop_changes_sent_since_backup(self) -> None:
        """A restore brings back the changes that were waiting then, and Delta may have them now."""
        changes = FeedChange.objects.filter(table_name=self.table.name).order_by("id")
        by_statement = defaultdict(list)
        for change_id, lsn, xid in changes.values_list("id", "lsn", "xid"):
            by_statement[lsn, xid].append(change_id)
        sent = [
            change_id
            for lsn, xid, count in self.history.statements_after(self._progress.written)
            for change_id in by_statement.get((lsn, xid), [])[:count]
        ]
        with transaction.atomic():
            self._save(claimed=sent, needs_snapshot=True)
            self._settle(self.history.written)

    def _send_batch(self, newest: int) -> bool:
        """False if nothing was waiting."""
        if not (newest or self._progress.claimed):
            return False
        stint = Stint()
        most = GENTLE_BATCH_ROWS if stint.gives_way else source.BATCH_ROWS
        if not (self._progress.claimed or self._claim(newest, most)):
            return False
        self._send()
        time.sleep(stint.rest_seconds)
        return True

    def _claim(self, newest: int, most: int) -> bool:
        waiting = FeedChange.objects.filter(table_name=self.table.name, id__lte=newest)
        if ids := list(waiting.order_by("id").values_list("id", flat=True)[:most]):
            self._save(claimed=ids, claimed_through=self.history.sort_key_after(len(ids)))
        return bool(ids)

    def _send(self) -> None:
        table = self._as_captured()
        if changes := source.claimed_changes(table):
            self.history.append(table, changes, self._progress.claimed_through)
            self.rows += len(changes)
        self._settle(self.history.written)

    def _as_captured(self) -> Table:
        """The table, with any columns that a migration has taken from it since the claimed changes.

        Those values go to the Delta column that holds the rest of their history.
        """
        name, in_delta = self.table.name, self.history.types()
        table = fed_tables().get(name, Table(name, []))  # read again, to miss no new column
        gone = [
            Column.gone(column, in_delta.get(column, "string"))
            for column in source.claimed_columns(name)
            if column not in table.types
        ]
        return Table(name, table.columns + gone)

    def _settle(self, written: int) -> None:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(
                "DELETE FROM feed_changes"
                " WHERE id = ANY ((SELECT claimed FROM feed_tables WHERE name = %s)::bigint[])",
                [self.table.name],
            )
            self._save(claimed=[], written=written)

    def _snapshot(self) -> None:
        """Appends whatever Delta lacks or has wrong. Run again after a crash, it adds the rest."""
        self._save(needs_snapshot=True, claimed=[])
        self.history.fit(self.table)
        with source.exported_state(self.table) as batches:
            origin = (source.wal_position(), None)
            corrections = (
                (*ours, "insert", *origin) if ours else (*(theirs or ()), "delete", *origin)
                for ours, theirs in pairs(self.table, batches, self.history)
                if ours != theirs
            )
            while batch := list(islice(corrections, source.BATCH_ROWS)):
                self.history.append(self.table, batch, self.history.sort_key_after(len(batch)))
                self.rows += len(batch)
        self._save(needs_snapshot=False, written=self.history.written)

    def _save(self, **fields: object) -> None:
        FeedTable.objects.filter(name=self.table.name).update(**fields)
        self._progress.__dict__.update(fields)
