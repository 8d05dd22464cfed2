"""A lock so that only one process writes to Delta. Postgres releases it if that process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection


@contextmanager
def feed_lock() -> Iterator[None]:
    """Spans transactions, and may be taken again by its holder."""
    with connection.cursor() as cursor:
        # By default Postgres would take two hours to notice that the holder's host has vanished.
        cursor.execute(
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10;"
            "SET tcp_keepalives_count = 3; SELECT pg_advisory_lock(hashtext('change feed'))"
        )
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection took it along
            cursor.execute("SELECT pg_advisory_unlock(hashtext('change feed'))")
