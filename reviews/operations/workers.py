"""The workers, as their heartbeats describe them. It is all that the pages know of Temporal."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from underwriting.models import WorkerHealth

MOST_LISTED = 100


@dataclass(frozen=True)
class Workers:
    alive: list[WorkerHealth]
    silent: list[WorkerHealth]  # stopped without signing off, or cut off from the database

    @property
    def reaching_temporal(self) -> int:
        return sum(worker.temporal_reachable for worker in self.alive)

    def database_trouble(self, within: timedelta) -> WorkerHealth | None:
        """The worker that last came back from trouble with the database, if that was lately."""
        since = timezone.now() - within
        ended = {each.trouble_ended_at: each for each in self.alive if each.trouble_ended_at}
        return ended[max(ended)] if ended and max(ended) > since else None


def workers() -> Workers:
    heard = list(WorkerHealth.objects.order_by("-seen_at")[:MOST_LISTED])
    since = timezone.now() - WorkerHealth.SILENT_AFTER
    return Workers(
        alive=sorted((each for each in heard if each.seen_at >= since), key=lambda each: each.name),
        silent=[each for each in heard if each.seen_at < since],
    )
