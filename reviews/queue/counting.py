"""How many cases a listing holds. Closed cases pile up for ever, so a count may stop short."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import OperationalError, connection, transaction
from django.db.models import Q
from psycopg.errors import QueryCanceled

from reviews.queue.paging import Page, Run
from underwriting.models import Case

MOST_COUNTED = 10_000
MILLISECONDS_TO_COUNT = 20


class Total(NamedTuple):
    number: int
    is_exact: bool = True  # otherwise there are at least this many


def total_of(page: Page, runs: Sequence[Run], wanted: Q, *, in_full: bool = False) -> Total:
    """`in_full` is for a reader who has asked for the exact number, and will wait for it."""
    if not (page.has_previous or page.next_cursor):
        return Total(len(page.cases))
    matches = [Case.objects.filter(run.condition, wanted) for run in runs]
    if in_full:
        return Total(sum(cases.count() for cases in matches))
    if page.milliseconds > MILLISECONDS_TO_COUNT:  # Counting them all would take longer still.
        return Total(len(page.cases), is_exact=False)
    number = 0
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL statement_timeout = {MILLISECONDS_TO_COUNT}")
            for cases in matches:
                number += cases[: MOST_COUNTED - number].count()
            transaction.set_rollback(True)  # or the time limit would last in an outer transaction
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        return Total(max(number, len(page.cases)), is_exact=False)
    return Total(number, is_exact=number < MOST_COUNTED)
