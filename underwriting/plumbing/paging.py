"""Walking a whole table."""

from collections.abc import Iterator
from typing import Any, TypeVar

from django.db.models import QuerySet

Row = TypeVar("Row")


def pages(rows: "QuerySet[Any, Row]", *, by: str, size: int) -> Iterator[list[Row]]:
    """In the order of a unique column. No transaction stays open and nothing is counted first."""
    ordered = remaining = rows.order_by(by)
    while page := list(remaining[:size]):
        remaining = ordered.filter(**{f"{by}__gt": getattr(page[-1], by)})
        yield page
