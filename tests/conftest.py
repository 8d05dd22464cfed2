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
from underwriting.embedded.temporal import ENVIRONMENT as TEMPORALS_ENVIRONMENT
from underwriting.embedded.temporal import Temporal
from underwriting.site.startup import collect_garbage_less_often

pytest_plugins = [
    "tests.support.browser",
    "tests.support.feed",
    "tests.support.readings",
    "tests.support.record",
    "tests.support.gateway",
    "tests.support.locks",
    "tests.support.model",
    "tests.support.smartapi",
    "tests.support.worker",
]

# These start first. One that started last would run alone while the other processes sat idle.
LONGEST_FILES = [
    "tests/drills/test_short_drill.py",
    "tests/upgrade/test_format_1.py",
    "tests/site/test_installation.py",
    "tests/embedded/test_demo.py",
    "tests/site/test_every_form.py",
    "tests/api/test_connecting_page.py",
    "tests/intake/test_limits.py",
    "tests/operations/test_outage.py",
    "tests/workflows/test_case_workflow.py",
    "tests/site/test_lakebase.py",
    "tests/site/test_startup.py",
    "tests/plumbing/test_capped.py",
    "tests/lending/test_second_evaluator.py",
]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    # A run that is terminated then tears down its fixtures, as it does on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_garbage_less_often()
    TEMPORALS_ENVIRONMENT["GOGC"] = "400"  # The same for Temporal's servers, which are short-lived.


def pytest_collection_modifyitems(config, items):
    places = {config.rootpath / file: place for place, file in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path, len(places)))


def pytest_collection_finish():
    collect_garbage_less_often()  # Again, now that the tests and all that they import are loaded.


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
