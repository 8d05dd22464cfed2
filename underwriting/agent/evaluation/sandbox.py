"""A record that lasts as long as one connection, and that no other connection can see."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import connection


@contextmanager
def scratch_record() -> Iterator[None]:
    """Stands an empty temporary table in for each of ours. With nothing else on the search path,
    a real table cannot be reached even by mistake, and no transaction need stay open.

    The caller must stop at a database error: a new connection would have the real tables.
    """
    models = apps.get_app_config("underwriting").get_models(include_auto_created=True)
    tables = {model._meta.db_table for model in models if model._meta.managed}
    with connection.cursor() as cursor:
        try:
            for table in map(connection.ops.quote_name, sorted(tables)):
                cursor.execute(f"CREATE TEMPORARY TABLE {table} (LIKE {table} INCLUDING ALL)")
            cursor.execute("SET search_path = pg_temp")
            yield
        finally:
            cursor.execute("DISCARD TEMP; RESET search_path")
