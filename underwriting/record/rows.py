"""Storing new rows of several models in one statement.

A step in a case's life adds rows to several tables. The ORM would build and send a statement for
each table, which costs more than running them. Here the rows travel as JSON, in one statement that
is prepared once per connection. Nearly everything else goes through the ORM.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from pydantic_core import to_json


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Runs one statement, prepared, and returns its rows. `sql` is written in the source."""
    backend: Any = connections[DEFAULT_DB_ALIAS]
    with backend.preparing_cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.rownumber is not None else []


@cache
def columns(model: type[Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields if not field.generated)


def values(row: Model, names: Iterable[str] | None = None) -> dict[str, Any]:
    loaded = row.__dict__
    return {name: loaded[name] for name in names or columns(type(row))}


def insert(rows: Iterable[Model], along_with: str = "SELECT", *parameters: Any) -> None:
    """Inserts rows of any models in one statement. If there are any, it also runs `along_with`."""
    by_model = defaultdict(list)
    for row in rows:
        by_model[type(row)].append(values(row))
    if by_model:
        steps = ", ".join(f"t{n} AS ({_insert_sql(model)})" for n, model in enumerate(by_model))
        execute(f"WITH {steps} {along_with}", *map(_json, by_model.values()), *parameters)


def insert_new(rows: Sequence[Model]) -> set[str]:
    """Inserts those rows of one model that are not there yet, and returns their ids."""
    if not rows:
        return set()
    model = type(rows[0])
    sql = f"{_insert_sql(model)} ON CONFLICT DO NOTHING RETURNING {model._meta.pk.attname}"
    return {inserted for (inserted,) in execute(sql, _json([values(row) for row in rows]))}


@cache
def _insert_sql(model: type[Model]) -> str:
    table, listed = model._meta.db_table, ", ".join(f'"{name}"' for name in columns(model))
    return (
        f"INSERT INTO {table} ({listed})"
        f" SELECT {listed} FROM json_populate_recordset(NULL::{table}, %s)"
    )


def _json(value: Any) -> str:
    return to_json(value).decode()
