"""Django's Postgres backend, made to log in with tokens and to recover at once from a restart."""

from typing import Any, ClassVar

import psycopg
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from psycopg_pool import ConnectionPool, PoolTimeout

from underwriting.site.postgres.login import Login


class DatabaseWrapper(base.DatabaseWrapper):
    pool: ConnectionPool[Any] | None
    _logins: ClassVar[dict[str, Login]] = {}  # shared between threads, as the pools are

    @property
    def login(self) -> Login:
        if self.alias not in self._logins:
            self._logins.setdefault(self.alias, Login(self.settings_dict.get("LAKEBASE")))
        return self._logins[self.alias]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if self.pool is None:
            return super().get_new_connection(conn_params)
        self.pool.connection_class = self.login  # type: ignore[assignment]
        if self.login.tokens:
            self.login.tokens.start()  # Before the pool's timeout begins to run.
        connection = self._take_from_pool(conn_params)
        try:
            connection.check()
        except psycopg.Error:
            # After a restart or failover every pooled connection is dead. The pool's own check
            # backs off between them, for up to half a minute; draining replaces them together.
            self.pool.putconn(connection)
            self.pool.drain()
            return self._take_from_pool(conn_params)
        return connection

    def _take_from_pool(self, conn_params: dict[str, Any]) -> Any:
        try:
            return super().get_new_connection(conn_params)
        except PoolTimeout:
            # The pool connects on its own threads, and would say only that time ran out.
            if failure := self.login.failure:
                raise type(failure)(*failure.args) from None
            raise

    def preparing_cursor(self) -> CursorWrapper:
        """A cursor that binds on the server, so that psycopg can prepare its statements."""
        self.ensure_connection()
        wrap = self.make_debug_cursor if self.queries_logged else self.make_cursor
        with self.wrap_database_errors:
            return wrap(psycopg.Cursor(self.connection))  # type: ignore[arg-type]

    def connect_outside_pool(self) -> psycopg.Connection[Any]:
        """A connection to keep for a long time, as LISTEN needs."""
        return self.login.connect(**self.get_connection_params(), autocommit=True)

    def close_pool(self) -> None:
        super().close_pool()
        if (login := self._logins.pop(self.alias, None)) and login.tokens:
            login.tokens.close()
