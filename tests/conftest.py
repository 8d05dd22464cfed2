"""Real Postgres and Temporal: embedded, unless DATABASE_URL or TEMPORAL_ADDRESS names a server."""

import os
import signal
import tempfile
from contextlib import contextmanager
from pathlib import Path

import hypothesis
import pytest
from django.conf import settings

from underwriting.embedded import EmbeddedError
from underwriting.embedded.ports import HOST
from underwriting.embedded.postgres import USER, Postgres
from underwriting.embedded.temporal import Temporal

pytest_plugins = [
    "tests.support.browser",
    "tests.support.feed",
    "tests.support.record",
    "tests.support.gateway",
    "tests.support.locks",
    "tests.support.model",
    "tests.support.smartapi",
    "tests.support.worker",
]


hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    # A run that is terminated then tears down its fixtures, as it does on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def embedded(service, **options):
    with tempfile.TemporaryDirectory(prefix="underwriting-test-") as folder:
        try:
            with service(Path(folder), **options) as running:
                yield running
        except EmbeddedError as error:
            pytest.exit(str(error), returncode=1)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """pytest-django calls for this just before it builds the test database."""
    database = settings.DATABASES["default"]
    if os.environ.get("DATABASE_URL"):
        database["TEST"]["NAME"] = f"test_underwriting_{os.getpid()}"
        yield
        return
    with embedded(Postgres, durable=False) as postgres:
        database.update(
            HOST=HOST, PORT=postgres.port, USER=USER, PASSWORD=postgres.password, NAME="postgres"
        )
        yield


@pytest.fixture(scope="session")
def temporal_address():
    if address := os.environ.get("TEMPORAL_ADDRESS"):
        yield address
        return
    with embedded(Temporal) as temporal:
        yield temporal.address
