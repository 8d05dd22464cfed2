"""Cheap reads, for the few that every case or API request makes. All others use the ORM.

Each statement is prepared once for a connection. The ORM, even through `raw`, spends several times
as long on building one and reading its columns as Postgres does on answering.
"""

import json
from functools import cache
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import JSONField, Model

M = TypeVar("M", bound=Model)


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Runs one statement, prepared, and returns its rows. `sql` is written in the source."""
    backend: Any = connections[DEFAULT_DB_ALIAS]
    with backend.preparing_cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.rownumber is not None else []


def rows_with(model: type[M], **column_values: Any) -> list[M]:
    """As `model.objects.filter(...)`, for columns that equal values."""
    return all_rows(model, where(column_values), *column_values.values())


def row_by_key(model: type[M], key: Any, *, lock: bool = False) -> M:
    """As `model.objects.get(pk=key)`. The lock does not hold up rows that refer to this one."""
    clauses = where({model._meta.pk.attname: key}) + (" FOR NO KEY UPDATE" if lock else "")
    if not (found := all_rows(model, clauses, key)):
        missing: type[ObjectDoesNotExist] = model.DoesNotExist  # type: ignore[attr-defined]
        raise missing(key)
    return found[0]


def first_row(model: type[M], clauses: str, *parameters: Any) -> M | None:
    return next(iter(all_rows(model, clauses, *parameters)), None)


def all_rows(model: type[M], clauses: str, *parameters: Any) -> list[M]:
    """`clauses` is the SQL after the table's name, and is written in the source."""
    return [_loaded(model, row) for row in execute(f"{_select(model)} {clauses}", *parameters)]


def where(column_values: dict[str, Any]) -> str:
    return "WHERE " + " AND ".join(f'"{column}" = %s' for column in column_values)


def _loaded(model: type[M], row: tuple[Any, ...]) -> M:
    values = list(row)
    for position in _json_positions(model):
        values[position] = values[position] and json.loads(values[position])
    return model.from_db(DEFAULT_DB_ALIAS, (), values)  # names are needed only if some are left out


@cache
def _json_positions(model: type[Model]) -> list[int]:
    fields = model._meta.concrete_fields
    return [position for position, field in enumerate(fields) if isinstance(field, JSONField)]


@cache
def _select(model: type[Model]) -> str:
    """Not `*`, which a prepared statement refuses once a migration has added a column."""
    listed = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    return f"SELECT {listed} FROM {model._meta.db_table}"
