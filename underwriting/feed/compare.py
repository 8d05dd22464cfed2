"""Where Delta's current state differs from Postgres. Both sides stream, in key order."""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from underwriting.feed.catalog import Table
from underwriting.feed.history import History, as_in_delta
from underwriting.feed.source import Row


class Pair(NamedTuple):
    """One row on both sides; None where a side lacks it."""

    postgres: Row | None
    delta: Row | None


def pairs(table: Table, batches: Iterable[list[Row]], history: History) -> Iterator[Pair]:
    key = itemgetter(*(n for n, column in enumerate(table.columns) if column.is_key))
    in_delta = history.current_state(table)
    theirs = next(in_delta, None)
    for batch in batches:
        for ours in as_in_delta(table, batch):
            while theirs and key(theirs) < key(ours):
                yield Pair(None, theirs)
                theirs = next(in_delta, None)
            if theirs and key(theirs) == key(ours):
                yield Pair(ours, theirs)
                theirs = next(in_delta, None)
            else:
                yield Pair(ours, None)
    while theirs:
        yield Pair(None, theirs)
        theirs = next(in_delta, None)
