"""Taking purged cases out of the analytical history."""

from collections.abc import Iterator, Sequence
from datetime import date

from deltalake.exceptions import DeltaError

from underwriting.feed import FeedError
from underwriting.feed.catalog import fed_tables, history_name
from underwriting.feed.export import export_table
from underwriting.feed.history import History
from underwriting.feed.lock import feed_lock
from underwriting.models import Case, Event, EventKind, Feed, FeedTable, Tombstone

CLOCK_SKEW_SECONDS = 10

# The native feed makes no history table until the table in Postgres has had a row. The handler
# leaves only this block, so the tables after it are still erased.
ERASE_IF_THERE = """\
  BEGIN
    DECLARE EXIT HANDLER FOR TABLE_OR_VIEW_NOT_FOUND SET absent = concat(absent, ' {history}');
    DELETE FROM {history} WHERE {column} IN (
      {purged_here}
      UNION {purged_cases}
      EXCEPT SELECT id FROM live_cases);
    REORG TABLE {history} APPLY (PURGE);
    VACUUM {history};
  END;"""
DELETED_BY_A_PURGE = (
    "SELECT h.{column} FROM {history} h JOIN purges p ON p.xid = h._pg_xid"
    " WHERE h._pg_change_type = 'delete'"
)


def erase_from_delta(case_ids: Sequence[str]) -> None:
    """The cases must have tombstones already: those keep exporters from writing them again."""
    with feed_lock():
        tables = fed_tables()
        for progress in FeedTable.objects.order_by("name"):
            place, name = Feed.objects.get().destination, progress.name
            if progress.written and name in tables and not History.find(place, name):
                raise FeedError(
                    f"There is no {history_name(name)} at {place}. Run purge where that can be "
                    "reached. If it was removed on purpose, run `change_feed --once` first."
                )
            export_table(place, name, tables)  # drops the cases' waiting changes
            if history := History.find(place, name):
                history.erase(case_ids)
        for history in _former_histories():
            history.erase(case_ids)


def _former_histories() -> Iterator[History]:
    """The tables that were left behind when the feed was moved."""
    names = FeedTable.objects.values_list("name", flat=True)
    for place, left_at in (Feed.objects.first() or Feed()).former_destinations.items():
        advice = f"If it was deleted, run `change_feed --forget {place}`."
        try:
            found = [history for name in names if (history := History.find(place, name))]
        except (DeltaError, OSError) as error:
            raise FeedError(f"The feed's former destination: {error}\n{advice}") from error
        if not found:
            raise FeedError(f"There are no tables at {place}, where the feed once went. {advice}")
        # A copy of the database, as for a test, must not erase the original's history.
        if max(history.written for history in found) / 1e6 > left_at + CLOCK_SKEW_SECONDS:
            raise FeedError(
                f"Another installation has written to {place} since this feed left it, "
                f"so it is not ours to purge. Run `change_feed --forget {place}`."
            )
        yield from found


def lost_cases(before: date) -> list[str]:
    """The ids of cases that only Delta has, since a restore before that day lost them.

    Delta may show no deletion of such a case, if the feed was moved straight after the restore.
    """
    feed, name = Feed.objects.exclude(destination="").first(), Case._meta.db_table
    histories = [feed and History.find(feed.destination, name), *_former_histories()]
    of_cases = [history for history in histories if history and history.name == name]
    old = History.cases_unchanged_since(before, of_cases) if of_cases else []
    known = {
        *Case.objects.filter(pk__in=old).values_list("pk", flat=True),
        *Tombstone.objects.filter(pk__in=old).values_list("pk", flat=True),
    }
    return [case_id for case_id in old if case_id not in known]


def lakebase_erasure() -> str:
    """Databricks SQL for the native feed.

    Purge events list no ids, so `delete` rows say which cases to erase. Only deletions in the
    transaction of a purge event count, so the history of a case that someone removed by hand is
    kept. So is that of a purged case which a restore has brought back.

    A table may have no deletion of its own, if a restore lost the case's rows in it. So each is
    also given those of the table of cases, which is erased last.
    """
    *others, cases = (
        {"history": history_name(table.name), "column": table.case_column}
        for table in sorted(fed_tables().values(), key=lambda it: it.name == Case._meta.db_table)
        if table.case_column
    )
    purges = (
        f"SELECT DISTINCT _pg_xid FROM {history_name(Event._meta.db_table)}"
        f" WHERE kind = '{EventKind.PURGED}'"
    )
    live_cases = (
        f"SELECT id FROM {cases['history']} GROUP BY id"
        " HAVING max(_sort_by) = max(CASE WHEN _pg_change_type <> 'delete' THEN _sort_by END)"
    )
    lines = [
        "BEGIN",
        "  DECLARE absent STRING DEFAULT '';",
        # Outside any handler, so that a run in the wrong schema fails and does not pass for done.
        f"  CREATE OR REPLACE TEMPORARY VIEW purges (xid) AS {purges};",
        f"  CREATE OR REPLACE TEMPORARY VIEW live_cases (id) AS {live_cases};",
        *(
            ERASE_IF_THERE.format(
                purged_here=DELETED_BY_A_PURGE.format(**table),
                purged_cases=DELETED_BY_A_PURGE.format(**cases),
                **table,
            )
            for table in (*others, cases)
        ),
        "  SELECT absent AS history_tables_not_found;",
        "END;",
    ]
    return "\n".join(lines)
