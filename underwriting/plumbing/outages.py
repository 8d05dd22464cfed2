"""Deciding whether an error is the database's fault, such as an outage, or that of our own work."""

import threading
from collections.abc import Iterator
from time import monotonic

import psycopg
from django import db
from django.db import models

SILENCE_SECONDS = 2  # the shortest `connect_timeout` there is


class DatabaseTrouble(models.TextChoices):
    UNREACHABLE = "unreachable", "Database unreachable"
    LOGIN = "login", "Database login refused"
    UNWRITABLE = "unwritable", "Database refusing writes"
    LOCKED = "locked", "Waiting for a lock"
    REFUSING = "refusing", "Database refusing work"  # too slow, or lacking a grant or a table


OUT_OF_REACH = (DatabaseTrouble.UNREACHABLE, DatabaseTrouble.LOGIN)
_BY_CODE = {
    "25006": DatabaseTrouble.UNWRITABLE,  # read-only
    "53100": DatabaseTrouble.UNWRITABLE,  # the disk is full
    "58030": DatabaseTrouble.UNWRITABLE,  # the disk is failing
    "55P03": DatabaseTrouble.LOCKED,
    "40P01": DatabaseTrouble.LOCKED,  # a deadlock
}


class LoginRefused(psycopg.OperationalError):
    """Django raises its own OperationalError, with this as `__cause__`."""


class Unreachable(psycopg.OperationalError):
    pass


def database_trouble(error: BaseException | None) -> DatabaseTrouble | None:
    """The trouble behind an error, if the database is to blame and not the data."""
    failed = _database_error(error)
    if failed is None or isinstance(failed, db.DataError | db.IntegrityError):
        return None
    if isinstance(failed.__cause__, LoginRefused):
        return DatabaseTrouble.LOGIN
    # Class 57P is a server that is shutting down or starting, and 08 a broken connection.
    code = getattr(failed.__cause__, "sqlstate", None)
    if code and not code.startswith(("57P", "08")):
        return _BY_CODE.get(code, DatabaseTrouble.REFUSING)
    unsent = isinstance(failed, db.ProgrammingError)  # psycopg found fault with the statement
    return DatabaseTrouble.REFUSING if unsent else DatabaseTrouble.UNREACHABLE


def error_name(error: BaseException | None) -> str:
    """Such as "DiskFull (53100)". Postgres's own message is left out: it can quote an applicant."""
    failed = _database_error(error)
    cause = (failed and failed.__cause__) or error
    code = getattr(cause, "sqlstate", None)
    return type(cause).__name__ + (f" ({code})" if code else "")


def _database_error(error: BaseException | None) -> db.Error | None:
    return next((each for each in exception_chain(error) if isinstance(each, db.Error)), None)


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

    def look(self) -> None:
        """Trips if the database is silent. Refusing one more connection is no outage."""
        began = monotonic()
        try:
            db.connection.connect_outside_pool().close()  # type: ignore[attr-defined]
        except psycopg.OperationalError:
            # Not by the error's type, which is only that of the last of a host's addresses.
            if monotonic() - began >= SILENCE_SECONDS:
                self.tripped = True


breaker = Breaker()
