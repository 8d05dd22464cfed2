"""The real SDK and a real Postgres with TLS. The token service is a loopback stand-in."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from tests.conftest import embedded
from tests.support.cases import eventually
from tests.support.certificates import Authority
from tests.support.lakebase import FakeLakebase
from tests.support.oauth import CLIENT_ID
from underwriting.embedded.ports import free_port
from underwriting.embedded.postgres import Postgres
from underwriting.plumbing import databricks as product
from underwriting.plumbing.outages import LoginRefused, Unreachable
from underwriting.site.environment import Environment
from underwriting.site.postgres.configuration import database


@pytest.fixture(scope="module")
def service():
    with embedded(Postgres, durable=False) as postgres, FakeLakebase(postgres).serving() as fake:
        fake.set_up()
        yield fake


@pytest.fixture
def lakebase(service, monkeypatch, caplog):
    """Every test also shows that no secret is logged, at any level."""
    monkeypatch.setattr(product, "PAUSE_SECONDS", 0.02)
    for name in (None, "databricks.sdk", "psycopg", "psycopg.pool", "underwriting"):
        caplog.set_level(logging.DEBUG, name)
    service.down, service.fetches = False, 0
    service.rotate()
    yield service
    logged = "\n".join(map(logging.Formatter().format, caplog.get_records("call")))
    assert logged
    assert [secret for secret in service.secrets if secret in logged] == []


@pytest.fixture
def configured(lakebase, django_db_blocker, monkeypatch):
    """Django's connections, as the settings would build them from this environment."""
    handlers = []
    # This looks types up through the project's own connections, which these are not among.
    monkeypatch.setattr("django.contrib.postgres.signals.get_type_oids", lambda *_: ((), ()))

    def configure(patience=None, **changes):
        env = Environment()
        env.ENVIRON = lakebase.environment | changes
        entry = database(env, pool_size=4)
        assert env.problems == []
        if patience:
            entry["OPTIONS"]["pool"]["timeout"] = patience
        handlers.append(ConnectionHandler({"default": {}, "lakebase": entry}))
        return handlers[-1]

    with django_db_blocker.unblock():
        yield configure
        for handler in handlers:
            handler["lakebase"].close_pool()


def query(connections, together=None):
    connection = connections["lakebase"]
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT current_user, ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
            if together:
                together.wait(30)
            return cursor.fetchone()
    finally:
        connection.close()


def fill_pool(connections):
    with ThreadPoolExecutor(4) as threads:
        return set(threads.map(query, [connections] * 4, [threading.Barrier(4)] * 4))


def failure_of(connections):
    with pytest.raises(OperationalError) as raised:
        query(connections)
    return raised.value.__cause__


def test_connections_share_one_token_and_use_tls(lakebase, configured):
    connections = configured()
    assert lakebase.fetches == 0

    assert fill_pool(connections) == {(CLIENT_ID, True)}
    assert lakebase.fetches == 1


def test_a_refused_login_fetches_one_new_token_for_the_whole_pool(lakebase, configured):
    fill_pool(connections := configured())
    lakebase.rotate()
    assert not lakebase.accepts(lakebase.tokens[-2])
    assert lakebase.drop_connections() == 4

    assert fill_pool(connections) == {(CLIENT_ID, True)}
    assert lakebase.fetches == 2


def test_a_connection_outside_the_pool_gets_a_new_token_too(lakebase, configured):
    backend = configured()["lakebase"]
    backend.connect_outside_pool().close()
    lakebase.rotate()

    with backend.connect_outside_pool() as connection:
        assert connection.info.password == lakebase.tokens[-1]


def test_a_token_is_replaced_before_it_expires_with_no_login_to_prompt_it(lakebase, configured):
    query(connections := configured())
    lakebase.rotate(seconds=2)
    connections["lakebase"].connect_outside_pool().close()
    lakebase.rotate()
    tokens = connections["lakebase"].login.tokens
    eventually(lambda: tokens.get() == lakebase.tokens[-1], "a refresh")

    lakebase.down = True
    assert lakebase.drop_connections()
    assert query(connections) == (CLIENT_ID, True)


def test_an_expired_token_with_the_service_down_is_a_refused_login(lakebase, configured, caplog):
    query(connections := configured())
    lakebase.down = True
    lakebase.rotate(seconds=-1)
    assert query(connections), "an open connection outlives its token"

    with pytest.raises(LoginRefused, match="Databricks gave none"):
        connections["lakebase"].connect_outside_pool()
    assert "The database login needs a new token" in caplog.text

    lakebase.down = False
    lakebase.rotate()
    lakebase.drop_connections()
    assert query(connections)


def test_a_revoked_workspace_token_is_replaced(lakebase, configured):
    query(connections := configured())
    lakebase.workspace_token += "2"
    lakebase.rotate()
    lakebase.drop_connections()

    assert query(connections)


def test_a_wrong_client_secret_is_named(configured):
    failure = failure_of(configured(patience=0.5, DATABRICKS_CLIENT_SECRET="wrong"))

    assert isinstance(failure, LoginRefused)
    assert "invalid_client" in str(failure)


def test_a_wrong_password_is_not_mistaken_for_an_outage(lakebase, configured, caplog):
    url = lakebase.postgres.url.replace(lakebase.postgres.password, "wrong")
    connections = configured(patience=0.5, DATABASE_URL=url, UNDERWRITING_LAKEBASE_ENDPOINT="")

    assert isinstance(failure_of(connections), LoginRefused)
    assert "The database refused the login" in caplog.text


def test_an_outage_is_not_mistaken_for_a_wrong_token(lakebase, configured, caplog):
    url = f"postgresql://127.0.0.1:{free_port()}/postgres"

    assert isinstance(failure_of(configured(patience=0.5, DATABASE_URL=url)), Unreachable)
    assert "The database cannot be reached" in caplog.text
    assert lakebase.fetches == 1


def test_no_token_goes_to_a_server_that_we_cannot_verify(lakebase, configured, tmp_path):
    url = lakebase.environment["DATABASE_URL"].partition("=")[0]
    connections = configured(DATABASE_URL=f"{url}={Authority(tmp_path).certificate}")

    with pytest.raises(Unreachable, match="SSL error"):
        connections["lakebase"].connect_outside_pool()
