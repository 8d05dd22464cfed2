"""Opening a connection, and telling a refused login from a database that is not there."""

import logging
import re
from typing import Any

import psycopg

from underwriting.plumbing.databricks import NoToken, Tokens
from underwriting.plumbing.outages import LoginRefused, Unreachable
from underwriting.site.postgres.lakebase import Endpoint, Passwords
from underwriting.site.postgres.limits import LimitedConnection

log = logging.getLogger(__name__)

# libpq passes on no error code from a failed login, only the server's words.
REFUSAL = re.compile(
    r"no password supplied|(FATAL|ERROR):.*"
    r"(authenticat|authoriz|password|token|pg_hba|role \"|permission denied)",
    re.IGNORECASE,
)


class Login:
    """Stands in for the pool's connection class, so that each connection has the latest token."""

    def __init__(self, endpoint: Endpoint | None) -> None:
        self.tokens = Tokens(Passwords(endpoint).fetch, "database") if endpoint else None
        self.failure: LoginRefused | Unreachable | None = None  # of the latest attempt

    def connect(self, conninfo: str = "", **options: Any) -> psycopg.Connection[Any]:
        try:
            connection = self._connect(conninfo, options)
        except (LoginRefused, Unreachable) as failure:
            if type(failure) is not type(self.failure):
                log.error("%s", failure)
            self.failure = failure
            raise
        self.failure = None
        return connection

    def _connect(self, conninfo: str, options: dict[str, Any]) -> psycopg.Connection[Any]:
        if self.tokens is None or "password" in options:
            return _attempt(conninfo, **options)
        try:
            token = self.tokens.get()
            try:
                return _attempt(conninfo, **options, password=token)
            except LoginRefused:
                log.info("The database refused our token, so we are fetching another")
                return _attempt(conninfo, **options, password=self.tokens.get(instead_of=token))
        except NoToken as error:
            raise LoginRefused(
                f"The database login needs a new token, and Databricks gave none ({error})"
            ) from None


def _attempt(conninfo: str, **options: Any) -> psycopg.Connection[Any]:
    try:
        return LimitedConnection.connect(conninfo, **options)
    except psycopg.OperationalError as error:
        said = " ".join(str(error).split())
        if REFUSAL.search(said):
            raise LoginRefused(f"The database refused the login: {said}") from None
        raise Unreachable(f"The database cannot be reached: {said}") from None
