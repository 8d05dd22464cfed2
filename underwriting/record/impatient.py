"""Changing many cases in turn, where one that is locked must not hold up the rest."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction

from underwriting.plumbing.outages import DatabaseTrouble, database_trouble
from underwriting.record.casefile import CaseFile, open_case


class CaseLocked(Exception):
    """Someone else is changing the case, and is taking long over it."""


@contextmanager
def open_case_or_give_up(case_id: str) -> Iterator[CaseFile]:
    """Raises CaseLocked after a moment's wait. Even opening a case's page locks it briefly."""
    with giving_up(case_id, after_milliseconds=200), open_case(case_id) as file:
        yield file


@contextmanager
def giving_up(case_id: str, *, after_milliseconds: int) -> Iterator[None]:
    """A transaction about one case, which raises CaseLocked if any lock takes longer to get."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL lock_timeout = {after_milliseconds}")
            yield
            cursor.execute("SET LOCAL lock_timeout TO DEFAULT")  # for an outer transaction
    except OperationalError as error:
        if database_trouble(error) is DatabaseTrouble.LOCKED:
            raise CaseLocked(case_id) from error
        raise
