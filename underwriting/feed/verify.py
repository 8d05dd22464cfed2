"""Proof that Delta's current state is what Postgres holds, taken while both keep changing."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from underwriting.feed.catalog import Table
from underwriting.feed.compare import Pair, pairs
from underwriting.feed.export import TableExport
from underwriting.feed.lock import feed_lock
from underwriting.feed.source import BATCH_ROWS, exported_state
from underwriting.models import UnfinishedPurge

EXAMPLES = 5


@dataclass
class Findings:
    rows: int = 0
    differences: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, difference: str) -> None:
        self.differences += 1
        if len(self.examples) < EXAMPLES:
            self.examples.append(difference)


def verify_table(destination: str, table: Table, advance: Callable[[int], None]) -> Findings:
    """Lets the feed catch up, then compares. `advance` is told of rows as they are checked."""
    findings = Findings()
    with ExitStack() as reading:
        # Both sides are fixed under the lock. The exporter may go on while they are read.
        with feed_lock():
            export = TableExport(destination, table)
            if export.is_out_of_step:
                findings.add("its last batch is not the one that Postgres recorded")
                export.history.fit(table)
            else:
                export.run()
            batches = reading.enter_context(exported_state(table))
        being_purged = set(UnfinishedPurge.objects.values_list("case_id", flat=True))
        for pair in pairs(table, batches, export.history):
            if pair.postgres:
                findings.rows += 1
                if findings.rows % BATCH_ROWS == 0:
                    advance(BATCH_ROWS)
            if pair.postgres != pair.delta:
                row = dict(zip(table.types, pair.postgres or pair.delta or (), strict=True))
                if row.get(table.case_column or "") not in being_purged:
                    findings.add(f"{'/'.join(row[key] for key in table.keys)} {_how(table, pair)}")
    return findings


def _how(table: Table, pair: Pair) -> str:
    if not pair.delta:
        return "is missing from Delta"
    if not pair.postgres:
        return "is only in Delta"
    values = zip(table.types, pair.postgres, pair.delta, strict=True)
    return "differs in " + ", ".join(name for name, ours, theirs in values if ours != theirs)
