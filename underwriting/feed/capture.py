"""Switching the feed on and off. Only the tables' owner can, since it is done with triggers."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection, transaction
from psycopg.errors import LockNotAvailable

from underwriting.feed import FeedError
from underwriting.feed.catalog import SCHEMA, Table, fed_tables
from underwriting.feed.lock import feed_lock
from underwriting.models import Feed, FeedChange, FeedTable

# One insert for each statement, however many rows it touched. The writer still holds its row
# locks, so the changes to any one row get their ids in the order in which they commit.
# It runs as the owner: writers need no grant on the outbox, and cannot forge a change.
_FUNCTION = """
CREATE OR REPLACE FUNCTION public.capture_changes() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lsn bigint := pg_current_wal_insert_lsn() - '0/0';
    xid integer := pg_current_xact_id()::text::bigint::bit(32)::integer;
    moment timestamptz := clock_timestamp();
BEGIN
    IF TG_OP = 'INSERT' THEN
        {store} SELECT TG_TABLE_NAME, lsn, xid, moment, *
        FROM (SELECT 'insert', row_to_json(r.*) FROM new_rows r) images;
    ELSIF TG_OP = 'UPDATE' THEN
        {store} SELECT TG_TABLE_NAME, lsn, xid, moment, *
        FROM (SELECT 'update_preimage', row_to_json(r.*) FROM old_rows r UNION ALL
              SELECT 'update_postimage', row_to_json(r.*) FROM new_rows r) images;
    ELSIF TG_OP = 'DELETE' THEN
        {store} SELECT TG_TABLE_NAME, lsn, xid, moment, *
        FROM (SELECT 'delete', row_to_json(r.*) FROM old_rows r) images;
    ELSE
        EXECUTE format(
            '{store} SELECT $1, $2, $3, $4, ''delete'', row_to_json(r.*) FROM %s r',
            TG_RELID::regclass
        ) USING TG_TABLE_NAME, lsn, xid, moment;
    END IF;
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION public.capture_changes() FROM PUBLIC;
ALTER TABLE public.feed_changes SET (toast_tuple_target = 8160)  -- too short-lived to compress
""".format(
    store="INSERT INTO public.feed_changes (table_name, lsn, xid, captured_at, change_type, image)"
)

_TRIGGERS = {
    "feed_insert": "AFTER INSERT ON {} REFERENCING NEW TABLE new_rows",
    "feed_update": "AFTER UPDATE ON {} REFERENCING OLD TABLE old_rows NEW TABLE new_rows",
    "feed_delete": "AFTER DELETE ON {} REFERENCING OLD TABLE old_rows",
    "feed_truncate": "BEFORE TRUNCATE ON {}",
}


def destination(given: str = "") -> str:
    """The one given, else the configured one, else where the feed has gone so far."""
    feed = Feed.objects.first()
    place = given or settings.FEED_URL or (feed and feed.destination) or settings.HOME / "delta"
    place = str(place).removeprefix("file://")
    return place.rstrip("/") if "://" in place else str(Path(place).expanduser().resolve())


def switch_on(place: str) -> None:
    _require_owner("Switching the feed on")
    with feed_lock():
        feed = Feed.objects.first() or Feed()
        left = feed.former_destinations
        if FeedTable.objects.filter(written__gt=0).exists():
            left[feed.destination] = time.time()
        left.pop(place, None)
        _store(on=True, destination=place, former_destinations=left, last_error="")
        capture_new_tables()


def forget(place: str) -> None:
    """Stops `purge` from looking for a destination that the feed has left."""
    with feed_lock():
        feed = Feed.objects.first() or Feed()
        if place not in feed.former_destinations:
            known = ", ".join(feed.former_destinations) or "none"
            raise FeedError(f"{place} is not one of the feed's former destinations ({known}).")
        del feed.former_destinations[place]
        _store(former_destinations=feed.former_destinations)


def switch_off() -> None:
    """Changes that were already captured still wait for an exporter."""
    _require_owner("Switching the feed off")
    with feed_lock():
        _store(on=False)
        for table in fed_tables().values():
            drops = (f"DROP TRIGGER IF EXISTS {name} ON {table.sql}" for name in _TRIGGERS)
            _between_writers(partial(_execute, ";".join(drops)))


def follow_migration(**_: Any) -> None:
    """A table may have been renamed, written to and renamed again, all unknown to the exporter."""
    names = FeedChange.objects.values_list("table_name", flat=True).distinct()
    FeedTable.objects.bulk_create([FeedTable(name=name) for name in names], ignore_conflicts=True)
    capture_new_tables()


def capture_new_tables() -> None:
    """Runs after `migrate`, and in each round of an exporter in case that is the owner too."""
    if not _uncaptured():
        return
    with feed_lock():
        if tables := _uncaptured():
            _require_owner(f"Capturing {', '.join(table.name for table in tables)} (`migrate`)")
            _between_writers(partial(_execute, _FUNCTION))
            for table in tables:
                _between_writers(partial(_capture, table))


def _uncaptured() -> list[Table]:
    if not Feed.objects.filter(on=True).exists():
        return []
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT relname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid"
            " JOIN feed_tables ON name = relname"
            " WHERE relnamespace = %s::regnamespace AND tgname = ANY (%s) AND tgenabled <> 'D'"
            " GROUP BY relname HAVING count(*) = %s",
            [SCHEMA, list(_TRIGGERS), len(_TRIGGERS)],
        )
        captured = {name for (name,) in cursor.fetchall()}
    return [table for name, table in fed_tables().items() if name not in captured]


def _capture(table: Table) -> None:
    for name, event in _TRIGGERS.items():
        _execute(
            f"CREATE OR REPLACE TRIGGER {name} {event.format(table.sql)}"
            " EXECUTE FUNCTION public.capture_changes()"
        )
    # If changes from before the feed was switched off still wait, exporting them would undo the
    # snapshot. Storing no shape makes the exporter compare the table again after them.
    left_over = FeedChange.objects.filter(table_name=table.name).exists()
    progress = {"needs_snapshot": True, "shape": "" if left_over else table.shape}
    FeedTable.objects.update_or_create(name=table.name, defaults=progress)


def _between_writers(change: Callable[[], None]) -> None:
    """Makes a change that needs a table's lock, without holding up the application.

    While we wait for the lock, all later writers wait behind us. So we wait briefly, and try again.
    """
    while True:
        try:
            with transaction.atomic():
                _execute("SET LOCAL lock_timeout = '1500ms'")
                return change()
        except OperationalError as error:
            if not isinstance(error.__cause__, LockNotAvailable):
                raise
            time.sleep(3)


def _require_owner(step: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT relowner::regrole::text, pg_has_role(relowner, 'USAGE') FROM pg_class"
            " WHERE oid = 'feed_changes'::regclass"
        )
        owner, is_owner = cursor.fetchone()
    if not is_owner:
        raise FeedError(f"{step} needs the tables' owner: run it with DATABASE_URL for {owner}.")


def _store(**fields: Any) -> None:
    Feed.objects.update_or_create(pk=1, defaults=fields)


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
