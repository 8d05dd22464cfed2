"""Django's Postgres backend, made to recover at once when the server drops its connections."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    pool: ConnectionPool[Any] | None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if self.pool is None:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.Error:
            # After a restart or failover every pooled connection is dead. The pool's own check
            # backs off between them, for up to half a minute; draining replaces them together.
            self.pool.putconn(connection)
            self.pool.drain()
            return super().get_new_connection(conn_params)
        return connection

    def preparing_cursor(self) -> CursorWrapper:
        """A cursor that binds on the server, so that psycopg can prepare its statements."""
        self.ensure_connection()
        wrap = self.make_debug_cursor if self.queries_logged else self.make_cursor
        with self.wrap_database_errors:
            return wrap(psycopg.Cursor(self.connection))

    def connect_outside_pool(self) -> psycopg.Connection[Any]:
        """A connection to keep for a long time, as LISTEN needs."""
        return psycopg.connect(**self.get_connection_params(), autocommit=True)
