"""How long the web server and the worker wait for Postgres, and how long it waits for them.

Without limits, one lock that is never released takes a thread with each try, until none is left.
Other commands have none, since a migration or an export may rightly take hours.
"""

import select
from time import monotonic
from typing import Any, TypeVar

import psycopg
from django.db import connection
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool

from underwriting.plumbing.outages import Unreachable

T = TypeVar("T")

# A server that takes longer than this to answer an empty statement is taken to be frozen.
ANSWER_SECONDS = 3
TRUSTED_SECONDS = 1  # after its last check, a connection needs no other


def limit_waits(*, lock: float, statement: float, idle_transaction: float) -> None:
    """In seconds, for connections opened from now on. DATABASE_URL's `options` override them."""
    limits = {
        "lock_timeout": lock,
        "statement_timeout": statement,
        "idle_in_transaction_session_timeout": idle_transaction,
    }
    flags = [f"-c {name}={round(seconds * 1000)}" for name, seconds in limits.items()]
    options = connection.settings_dict["OPTIONS"]
    options["options"] = " ".join([*flags, options["options"]])
    LimitedConnection.patience_seconds = statement + ANSWER_SECONDS


class LimitedConnection(psycopg.Connection[Any]):
    """Gives up on a frozen server, which keeps its connections open and enforces no timeout."""

    patience_seconds: float | None = None
    _checked_at = 0.0

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        if timeout is not None or self.patience_seconds is None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, self.patience_seconds)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            self.pgconn.finish()
            raise Unreachable("The database gave no answer in time") from None

    def check(self) -> None:
        """Raises psycopg.Error if the server has gone or is frozen.

        Asking costs as much as a query, so a busy connection asks only once a second. A
        server that has closed the connection shows at once, for that makes the socket readable.
        """
        socket = select.poll()
        socket.register(self.fileno(), select.POLLIN)
        if monotonic() - self._checked_at < TRUSTED_SECONDS and not socket.poll(0):
            return
        self.patience_seconds = ANSWER_SECONDS
        try:
            ConnectionPool.check_connection(self)
        finally:
            del self.patience_seconds
        self._checked_at = monotonic()
