"""Storing new rows of several models in one statement.

A step in a case's life adds rows to several tables. The ORM would build and send a statement for
each table, which costs more than running them. Here the rows travel as JSON, in one statement that
is prepared once per connection. Nearly everything else goes through the ORM.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from django.db.models import Model
from pydantic_core import to_json

from underwriting.plumbing.prepared import execute, where


@cache
def columns(model: type[Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields if not field.generated)


def values(row: Model, names: Iterable[str] | None = None) -> dict[str, Any]:
    loaded = row.__dict__
    return {name: loaded[name] for name in names or columns(type(row))}


def insert(rows: Iterable[Model]) -> None:
    """Inserts rows of any models in one statement."""
    if rows := list(rows):
        _insert_and(rows, "SELECT")


def update(
    row: Model, names: Sequence[str], *, adding: Iterable[Model] = (), **expected: Any
) -> bool:
    """Stores the named fields of `row`, and inserts `adding`, in one statement.

    False if the stored row does not have the `expected` values. The caller must then roll back.
    """
    table, listed = row._meta.db_table, _listed(names)
    expected[row._meta.pk.attname] = row.pk
    sql = (
        f"UPDATE {table} SET ({listed}) ="
        f" (SELECT {listed} FROM json_populate_record(NULL::{table}, %s))"
        f" {where(expected)} RETURNING true"
    )
    return bool(_insert_and(adding, sql, _json(values(row, names)), *expected.values()))


def _insert_and(rows: Iterable[Model], statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    by_model = defaultdict(list)
    for row in rows:
        by_model[type(row)].append(values(row))
    if steps := ", ".join(f"t{n} AS ({_insert_sql(model)})" for n, model in enumerate(by_model)):
        statement = f"WITH {steps} {statement}"
    return execute(statement, *map(_json, by_model.values()), *parameters)


def insert_new(rows: Sequence[Model]) -> set[str]:
    """Inserts those rows of one model that are not there yet, and returns their ids."""
    if not rows:
        return set()
    model = type(rows[0])
    sql = f"{_insert_sql(model)} ON CONFLICT DO NOTHING RETURNING {model._meta.pk.attname}"
    return {inserted for (inserted,) in execute(sql, _json([values(row) for row in rows]))}


@cache
def _insert_sql(model: type[Model]) -> str:
    table, listed = model._meta.db_table, _listed(columns(model))
    return (
        f"INSERT INTO {table} ({listed})"
        f" SELECT {listed} FROM json_populate_recordset(NULL::{table}, %s)"
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _json(value: Any) -> str:
    return to_json(value).decode()
