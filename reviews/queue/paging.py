"""Keyset paging. A page starts after a row's sort keys, so the last costs as much as the first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from time import perf_counter
from typing import Any

from django.core import signing
from django.db.models import (
    Expression,
    F,
    Field,
    Func,
    Q,
    Value,
)
from django.db.models.lookups import GreaterThan, LessThan

from reviews.queue.rows import listed_cases
from underwriting.models import Case
from underwriting.plumbing.prepared import execute, written_out

PAGE_SIZE = 50

Place = Sequence[Any]  # where a case is in a listing: the number of its run, then its sort keys


class Row(Func):
    function = "ROW"
    output_field: "Field[Any, Any]" = Field()


@dataclass(frozen=True)
class Run:
    """One stretch of a listing, such as the open cases. It must match an index to be fast."""

    condition: Q
    keys: tuple[F | Expression, ...]
    backwards: bool = False


@lru_cache  # Most people ask for the same few first pages.
def _keys_after(run: Run, start: tuple[Any, ...], wanted: Q, limit: int) -> str:
    """The SQL for each case's sort keys, of which its id is the last."""
    named = {f"key{number}": key for number, key in enumerate(run.keys)}
    cases = Case.objects.filter(run.condition, wanted).annotate(**named)
    if start:
        beyond = LessThan if run.backwards else GreaterThan
        cases = cases.filter(beyond(Row(*run.keys), Row(*map(Value, start))))
    order = [F(name).desc() if run.backwards else F(name).asc() for name in named]
    return written_out(cases.order_by(*order).values_list(*named)[:limit])


@dataclass(frozen=True)
class Page:
    cases: list[Case]
    has_previous: bool
    previous_cursor: str  # empty also if every case has left this page
    next_cursor: str
    milliseconds: float  # that it took to find its cases


def page_of(
    listing: str, runs: Sequence[Run], wanted: Q, *, after: str = "", before: str = ""
) -> Page:
    """Pages through the runs one after another. Another listing's cursor starts from the top."""
    signer = signing.Signer(salt=f"queue:{listing}")

    def cursor_at(place: Place) -> str:
        return signer.sign(json.dumps(place, default=str))

    try:
        start = json.loads(signer.unsign(before or after))
    except signing.BadSignature:
        start = []
    began = perf_counter()
    if start and before:
        found = _places_beyond(start, runs, wanted, backwards=True)
        if len(found) <= PAGE_SIZE:
            return page_of(listing, runs, wanted)
        places, more = found[:PAGE_SIZE][::-1], True
    else:
        found = _places_beyond(start, runs, wanted)
        places, more = found[:PAGE_SIZE], len(found) > PAGE_SIZE
    milliseconds = (perf_counter() - began) * 1000
    return Page(
        listed_cases([place[-1] for place in places]),
        has_previous=bool(start),
        previous_cursor=cursor_at(places[0]) if start and places else "",
        next_cursor=cursor_at(places[-1]) if more else "",
        milliseconds=milliseconds,
    )


def _places_beyond(
    start: Place, runs: Sequence[Run], wanted: Q, *, backwards: bool = False
) -> list[Place]:
    """A page of them and one more, nearest first."""
    first, *keys = start or [0]
    found: list[Place] = []
    for number in range(first, -1, -1) if backwards else range(first, len(runs)):
        run = replace(runs[number], backwards=runs[number].backwards != backwards)
        if room := PAGE_SIZE + 1 - len(found):
            rows = execute(_keys_after(run, tuple(keys), wanted, room))
            found += [(number, *row) for row in rows]
        keys = []
    return found
