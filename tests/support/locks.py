"""Holding cases' locks, and giving up on them as the web server and the worker do."""

from contextlib import contextmanager

import psycopg
import pytest
from django.db import connection

from underwriting.site.postgres.limits import LimitedConnection, limit_waits


@contextmanager
def locked(*cases):
    with psycopg.connect(**connection.get_connection_params()) as holder:
        ids = [case.id for case in cases]
        holder.execute("SELECT FROM agent_runs WHERE id = ANY (%s) FOR UPDATE", [ids])
        yield


@pytest.fixture
def limited(transactional_db, monkeypatch):
    """The limits that the web server and the worker set, made short."""

    def reconnect():
        connection.close()
        connection.close_pool()

    options = connection.settings_dict["OPTIONS"]
    with monkeypatch.context() as patch:
        patch.setitem(options, "options", options["options"])
        patch.setattr(LimitedConnection, "patience_seconds", None)
        limit_waits(lock=0.2, statement=2, idle_transaction=2)
        reconnect()
        yield
    reconnect()
