"""Work that can wait goes slowly while people are busy, so that their pages stay quick."""

from datetime import timedelta
from time import monotonic

from django.utils import timezone

from underwriting.models import Event, EventKind
from underwriting.models.integration import TOKEN_MARK

BUSY_VIEWS, BUSY_WITHIN = 5, timedelta(seconds=2)
RESTS_PER_WORK = 9
LONGEST_REST_SECONDS = 5


def is_desk_busy() -> bool:
    """Whether people are opening cases so often that other work should give way."""
    lately = Event.objects.filter(kind=EventKind.VIEWED, at__gt=timezone.now() - BUSY_WITHIN)
    return lately.exclude(actor__endswith=TOKEN_MARK)[:BUSY_VIEWS].count() == BUSY_VIEWS


class Stint:
    """One batch of a long job. If it gives way, keep the batch small and rest after it."""

    def __init__(self) -> None:
        self.gives_way = is_desk_busy()
        self._began = monotonic()

    @property
    def rest_seconds(self) -> float:
        worked = monotonic() - self._began
        return min(RESTS_PER_WORK * worked, LONGEST_REST_SECONDS) if self.gives_way else 0
