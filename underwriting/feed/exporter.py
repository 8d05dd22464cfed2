"""The exporter: a round over every table, again and again. Any number of them may run."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from django import db
from django.conf import settings
from django.utils import timezone

from underwriting.feed import FeedError
from underwriting.feed.capture import capture_new_tables
from underwriting.feed.catalog import fed_tables
from underwriting.feed.export import export_table
from underwriting.feed.lock import feed_lock
from underwriting.models import Feed, FeedChange, FeedTable

log = logging.getLogger(__name__)


def export_forever(given_destination: str) -> NoReturn:
    """Needs no orderly stop: it is safe to kill at any moment."""
    while True:
        due = time.monotonic() + settings.FEED_INTERVAL_SECONDS
        try:
            if Feed.objects.filter(on=True).exists() or FeedChange.objects.exists():
                export_round(given_destination)
        except (FeedError, db.Error) as error:
            log.error("The change feed is behind. %s", error)
        finally:
            db.connection.close()
        time.sleep(max(0, due - time.monotonic()))


def export_round(given_destination: str = "") -> int:
    """Returns the number of rows written. One table's failure does not hold up the others."""
    errors: list[str] = []
    rows = 0
    with feed_lock():
        place = recorded_destination(given_destination)
        with _noting(errors, "New tables"):
            capture_new_tables()
        tables = fed_tables()
        for name in FeedTable.objects.order_by("name").values_list("name", flat=True):
            with _noting(errors, name):
                rows += export_table(place, name, tables)
        now = timezone.now()
        batch = {"last_batch_at": now, "last_batch_rows": rows} if rows else {}
        Feed.objects.update(polled_at=now, last_error=errors[0] if errors else "", **batch)
    if errors:
        raise FeedError("\n".join(errors))
    return rows


def recorded_destination(given: str = "") -> str:
    """Two exporters with different destinations would each get half of the changes."""
    recorded = Feed.objects.get().destination
    if recorded and given and given != recorded:
        raise FeedError(
            f"The feed goes to {recorded}, not to {given}. "
            "To move it, run `change_feed --on` with the new destination."
        )
    return recorded


@contextmanager
def _noting(errors: list[str], subject: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # deltalake's errors share no narrower base class
        if isinstance(error, db.Error) and not db.connection.is_usable():
            raise  # the lock went with the connection
        errors.append(f"{subject}: {' '.join(str(error).split())[:500]}")
