"""Cheap reads, for those that every case, letter or API request makes. Others use the ORM.

Each statement is prepared once for a connection. The ORM, even through `raw`, spends several times
as long on building one and reading its columns as Postgres does on answering.
"""

import json
from collections.abc import Collection
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import EmptyResultSet, ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, JSONField, Model, QuerySet

M = TypeVar("M", bound=Model)


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Runs one prepared statement and returns its rows. Pass any value as a parameter."""
    backend: Any = connections[DEFAULT_DB_ALIAS]
    with backend.preparing_cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.rownumber is not None else []


class Given(Expression):
    """In a query for `written_out`, a value that is passed to `execute` each time."""

    def as_sql(self, *_: Any, **__: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


def written_out(query: QuerySet[Any, Any]) -> str:
    """An ORM query as SQL for `execute`. Cache it, to pay for the ORM only once.

    Its values are quoted and written in, so that Postgres can match them to a partial index.
    """
    try:
        sql, values = query.query.sql_with_params()
    except EmptyResultSet:
        return "SELECT WHERE false"
    quoted = partial(connections[DEFAULT_DB_ALIAS].ops.compose_sql, "%s")  # type: ignore[attr-defined]
    texts = ("%s" if isinstance(it, Given) else quoted([it]).replace("%", "%%") for it in values)
    return sql.replace("%%", "%%%%") % tuple(texts)


def rows_with(model: type[M], **column_values: Any) -> list[M]:
    """As `model.objects.filter(...)`, for columns that equal values."""
    return all_rows(model, where(column_values), *column_values.values())


def row_by_key(model: type[M], key: Any, *, lock: bool = False, without: tuple[str, ...] = ()) -> M:
    """As `model.objects.get(pk=key)`. The lock does not hold up rows that refer to this one."""
    clauses = where({model._meta.pk.attname: key}) + (" FOR NO KEY UPDATE" if lock else "")
    if not (found := all_rows(model, clauses, key, without=without)):
        missing: type[ObjectDoesNotExist] = model.DoesNotExist  # type: ignore[attr-defined]
        raise missing(key)
    return found[0]


def first_row(model: type[M], clauses: str, *parameters: Any) -> M | None:
    return next(iter(all_rows(model, clauses, *parameters)), None)


def rows_among(
    model: type[M], column: str, values: Collection[Any], *, without: tuple[str, ...] = ()
) -> list[M]:
    """As `model.objects.filter(column__in=values).defer(*without)`, in no particular order."""
    clauses = f'WHERE "{column}" = ANY (%s)'
    return all_rows(model, clauses, list(values), without=without) if values else []


def rows_by_key(
    model: type[M], keys: Collection[Any], *, without: tuple[str, ...] = ()
) -> dict[Any, M]:
    """As `model.objects.in_bulk(keys)`."""
    return {row.pk: row for row in rows_among(model, model._meta.pk.attname, keys, without=without)}


def all_rows(
    model: type[M], clauses: str, *parameters: Any, without: tuple[str, ...] = ()
) -> list[M]:
    """`clauses` is the SQL after the table's name. Pass any value as a parameter, never in it."""
    reading = _reading(model, without)
    found = []
    for row in execute(f"{reading.select} {clauses}", *parameters):
        values = list(row)
        for position in reading.json_positions:
            values[position] = values[position] and json.loads(values[position])
        found.append(model.from_db(DEFAULT_DB_ALIAS, reading.names, values))
    return found


def where(column_values: dict[str, Any]) -> str:
    return "WHERE " + " AND ".join(f'"{column}" = %s' for column in column_values)


class _Reading(NamedTuple):
    select: str
    names: list[str]
    json_positions: list[int]


@cache
def _reading(model: type[Model], without: tuple[str, ...]) -> _Reading:
    fields = [field for field in model._meta.concrete_fields if field.name not in without]
    # Not `*`, which a prepared statement refuses once a migration has added a column.
    listed = ", ".join(f'"{field.column}"' for field in fields)
    return _Reading(
        f"SELECT {listed} FROM {model._meta.db_table}",
        [field.attname for field in fields],
        [position for position, field in enumerate(fields) if isinstance(field, JSONField)],
    )
