"""The geometry of the charts. Templates draw it as SVG, whose attributes the CSP allows."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import log10

from reviews.operations.measures import Spread
from reviews.operations.wording import span

EDGES_MS = (30, 100, 300, 1000, 3000, 10_000, 60_000)
TALLEST = 64  # pixels
LONGEST_MS = 30 * 86_400_000
TICKS = {"1 s": 1000, "1 min": 60_000, "1 h": 3_600_000, "1 d": 86_400_000}


@dataclass(frozen=True)
class Column:
    label: str
    count: int
    left: float  # percent
    width: float
    height: int

    @property
    def middle(self) -> float:
        return round(self.left + self.width / 2, 2)


def columns(counts: Mapping[str, int], scale_to: int = 0) -> list[Column]:
    """Anything above zero gets some height, for the rare ones are what a reader looks for.

    Charts that are to be compared pass their greatest count as `scale_to`.
    """
    most, room = max(*counts.values(), scale_to, 1), 100 / len(counts)
    return [
        Column(
            label,
            count,
            left=round(room * (place + 0.15), 2),
            width=round(room * 0.7, 2),
            height=count and max(2, round(TALLEST * count / most)),
        )
        for place, (label, count) in enumerate(counts.items())
    ]


def by_duration(spread: Spread) -> dict[str, int]:
    edges = [span(timedelta(milliseconds=edge)).replace(" ", "") for edge in EDGES_MS]
    counts = Counter(bisect_left(EDGES_MS, each) for each in spread.milliseconds)
    labels = [*(f"≤{edge}" for edge in edges), "more"]
    return {label: counts[place] for place, label in enumerate(labels)}


def by_ordinal(counts: Counter[int]) -> dict[str, int]:
    first = {label: counts[n] for n, label in enumerate(("1st", "2nd", "3rd", "4th"), start=1)}
    return first | {"later": counts.total() - sum(first.values())}


def on_log_scale(milliseconds: float) -> float:
    """A percentage. The agent takes milliseconds and people take days, and both must show."""
    return round(min(100, max(1, 100 * log10(max(milliseconds, 1)) / log10(LONGEST_MS))), 1)
