"""Reading one row cheaply, for the few reads that every case or API request makes."""

import json
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import JSONField, Model

M = TypeVar("M", bound=Model)


def first_row(model: type[M], clauses: str, *parameters: Any) -> M | None:
    """`clauses` is the SQL after the table's name, and is written in the source.

    The statement is prepared once for each connection. The ORM, even through `raw`, spends several
    times as long on building it and reading its columns as Postgres does on answering.
    """
    backend: Any = connections[DEFAULT_DB_ALIAS]
    with backend.preparing_cursor() as cursor:
        cursor.execute(f"{_select(model)} {clauses}", parameters)
        if (row := cursor.fetchone()) is None:
            return None
    fields = model._meta.concrete_fields
    values = [
        json.loads(value) if value and isinstance(field, JSONField) else value
        for field, value in zip(fields, row, strict=True)
    ]
    return model.from_db(DEFAULT_DB_ALIAS, [field.attname for field in fields], values)


@cache
def _select(model: type[Model]) -> str:
    """Not `*`, which a prepared statement refuses once a migration has added a column."""
    listed = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    return f"SELECT {listed} FROM {model._meta.db_table}"
