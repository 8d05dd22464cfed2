"""Following imported cases until the agent has done with them."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from underwriting.models import GATHERING, Case, case_id_for

WINDOW = 1000
PAUSE_SECONDS = 0.3


def follow(references: Iterable[str]) -> Iterator[Counter[str]]:
    """Yields the statuses reached so far after each look, and ends when none is gathering.

    Cases start in the order that they came, so only the oldest unfinished ones are looked at:
    a look costs the same for any size of file.
    """
    upcoming = map(case_id_for, references)
    watched: list[str] = []
    reached: Counter[str] = Counter()
    while watched := watched + list(islice(upcoming, WINDOW - len(watched))):
        statuses = dict(Case.objects.filter(pk__in=watched).values_list("pk", "status"))
        reached.update(status for status in statuses.values() if status not in GATHERING)
        watched = [case_id for case_id, status in statuses.items() if status in GATHERING]
        yield reached
        if watched:
            time.sleep(PAUSE_SECONDS)
