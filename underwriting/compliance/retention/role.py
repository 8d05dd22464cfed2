"""The database role that alone may delete from the record."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import DataError, ProgrammingError, connection

from underwriting.compliance.retention import RetentionError
from underwriting.compliance.retention.removal import case_tables

ROLE = "underwriting_purge"  # the triggers know it by name

_OTHER_GRANTS = [
    "USAGE ON SCHEMA public, agent_ops",
    "UPDATE (revision) ON agent_runs",  # locking a row takes some right to update it
    "SELECT, INSERT ON tombstones, agent_events",
    "SELECT, INSERT, UPDATE ON installation",
    "SELECT, INSERT, DELETE ON unfinished_purges",
    "SELECT, DELETE ON django_admin_log",
    "SELECT ON django_content_type, checked_database",
    # It drains the change feed.
    "SELECT ON ALL TABLES IN SCHEMA agent_ops",
    "SELECT ON feed",
    "SELECT, UPDATE ON feed_tables",
    "SELECT, DELETE ON feed_changes",
]


def grant_purge_role(**_: Any) -> None:
    """Runs after `migrate`, so a new table is covered as soon as it exists."""
    if _role_exists():
        tables = ", ".join(model._meta.db_table for model in case_tables())
        with connection.cursor() as cursor:
            for grant in (f"SELECT, DELETE ON {tables}", *_OTHER_GRANTS):
                cursor.execute(f"GRANT {grant} TO {ROLE}")


def create_purge_role() -> None:
    """For `demo`, whose one login does everything."""
    if not _role_exists():
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE ROLE {ROLE}; GRANT {ROLE} TO CURRENT_USER")
    grant_purge_role()


@contextmanager
def as_purge_role() -> Iterator[None]:
    """Signs in again, and takes the role. No connection that has it goes back to the app."""
    usual, given = connection.settings_dict, settings.PURGE_DATABASE
    options = usual["OPTIONS"] | given.get("OPTIONS", {})
    _reconnect({**usual, **given, "ENGINE": usual["ENGINE"], "OPTIONS": options})
    try:
        _take_role()
        yield
    finally:
        _reconnect(usual)


def _reconnect(database: dict[str, Any]) -> None:
    backend: Any = connection
    backend.close()
    backend.close_pool()
    backend.settings_dict = database


def _take_role() -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"SET ROLE {ROLE}")
    except (ProgrammingError, DataError) as error:
        raise RetentionError(
            f"This login cannot act as {ROLE}. Set UNDERWRITING_PURGE_DATABASE_URL to one that "
            "has been granted that role; docs/retention.md has the SQL."
        ) from error


def _role_exists() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM pg_roles WHERE rolname = %s", [ROLE])
        return bool(cursor.rowcount)
