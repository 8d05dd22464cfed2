"""What reports are asked, and what they answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from underwriting.lending.deadlines import end_of_day, start_of_day


@dataclass(frozen=True)
class Scope:
    first_day: date
    last_day: date
    underwriter: str = ""
    purpose: str = ""

    @property
    def start(self) -> datetime:
        return start_of_day(self.first_day, timezone.get_default_timezone())

    def during(self, field: str) -> dict[str, datetime]:
        """Filters that keep a time within the lender's days."""
        end = end_of_day(self.last_day, timezone.get_default_timezone())
        return {f"{field}__gte": self.start, f"{field}__lt": end}

    def narrowed(self, *, underwriter: str, purpose: str) -> dict[str, str]:
        """Filters, given the names that the two fields have on the model at hand."""
        chosen = {underwriter: self.underwriter, purpose: self.purpose}
        return {name: value for name, value in chosen.items() if value}


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    source: Sequence[Any] | QuerySet[Any]
    cells: Callable[[Any], Sequence[object]] = tuple
    note: str = ""

    def first(self, count: int) -> list[Sequence[object]]:
        return [self.cells(row) for row in self.source[:count]]

    def stream(self) -> Iterator[Sequence[object]]:
        source = self.source
        return map(self.cells, source.iterator() if isinstance(source, QuerySet) else source)


@dataclass(frozen=True)
class Report:
    name: str
    summary: str
    tables: Callable[[Scope], list[Table]]


def tenths(value: Decimal | float) -> Decimal:
    return Decimal(value).quantize(Decimal("0.1"), ROUND_HALF_UP)


def share(part: int, whole: int) -> Decimal | None:
    """In percent."""
    return tenths(Decimal(100 * part) / whole) if whole else None
