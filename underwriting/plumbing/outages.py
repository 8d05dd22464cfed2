"""Telling a database that is in trouble from a fault in the work that it was given."""

import threading
from collections.abc import Iterator

import psycopg
from django import db
from django.db import models


class DatabaseTrouble(models.TextChoices):
    UNREACHABLE = "unreachable", "Database unreachable"
    LOGIN = "login", "Database login refused"
    REFUSING = "refusing", "Database refusing work"  # read-only, full, or lacking a grant or table


class LoginRefused(psycopg.OperationalError):
    """Django raises its own OperationalError, with this as `__cause__`."""


class Unreachable(psycopg.OperationalError):
    pass


def database_trouble(error: BaseException | None) -> DatabaseTrouble | None:
    """The trouble behind an error, if the database is to blame and not the data."""
    failed = next((each for each in exception_chain(error) if isinstance(each, db.Error)), None)
    if failed is None or isinstance(failed, db.DataError | db.IntegrityError):
        return None
    if isinstance(failed.__cause__, LoginRefused):
        return DatabaseTrouble.LOGIN
    # Class 57P is a server that is shutting down or starting, and 08 a broken connection.
    code = getattr(failed.__cause__, "sqlstate", None)
    answered = code and not code.startswith(("57P", "08"))
    return DatabaseTrouble.REFUSING if answered else DatabaseTrouble.UNREACHABLE


def exception_chain(error: BaseException | None) -> Iterator[BaseException]:
    """The error and what led to it, outermost first."""
    waiting, seen = [error], set()
    while waiting:
        if (error := waiting.pop(0)) is not None and id(error) not in seen:
            seen.add(id(error))
            yield error
            waiting.append(error.__cause__ or error.__context__)
            if isinstance(error, BaseExceptionGroup):
                waiting += error.exceptions


class Breaker:
    """During an outage, one request at a time waits for the database and the rest are told at once.

    Otherwise polls would hold every thread, and a person's request would queue behind them.
    """

    def __init__(self) -> None:
        self.tripped = False
        self._trying = threading.Lock()

    def lets_through(self, patience_seconds: float) -> bool:
        if self.tripped and self._trying.acquire(timeout=patience_seconds):
            try:
                db.connection.ensure_connection()
                self.tripped = False
            except db.OperationalError:
                pass
            finally:
                self._trying.release()
        return not self.tripped


breaker = Breaker()
