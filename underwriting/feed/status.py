"""How the feed is doing, cheaply enough for a page that polls."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from underwriting.models import Feed, FeedChange

EXACT_BACKLOG = 10_000


@dataclass(frozen=True)
class FeedStatus:
    on: bool
    backlog: int  # changes that wait; above EXACT_BACKLOG, an upper bound
    oldest_age: timedelta | None
    polled_at: datetime | None  # when an exporter last finished a round, with or without work
    last_batch_at: datetime | None
    last_batch_rows: int
    last_error: str  # empty once a round has succeeded


def feed_status() -> FeedStatus:
    feed = Feed.objects.first() or Feed(on=False)
    waiting = FeedChange.objects.order_by("id").values_list("id", "captured_at")
    oldest = waiting.first()
    backlog = waiting[: EXACT_BACKLOG + 1].count() if oldest else 0
    if oldest and backlog > EXACT_BACKLOG and (newest := waiting.last()):
        backlog = newest[0] - oldest[0] + 1
    return FeedStatus(
        on=feed.on,
        backlog=backlog,
        oldest_age=timezone.now() - oldest[1] if oldest else None,
        polled_at=feed.polled_at,
        last_batch_at=feed.last_batch_at,
        last_batch_rows=feed.last_batch_rows,
        last_error=feed.last_error,
    )
