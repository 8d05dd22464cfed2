"""Quick reads and writes of whole rows, for the paths that every case takes.

On those paths the ORM spends several times longer building each statement than Postgres spends
running it. Here the statement is built once per model, and rows travel as one JSON parameter.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model
from django.db.models.base import ModelState
from pydantic_core import to_json

M = TypeVar("M", bound=Model)


@cache
def columns(model: type[Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.concrete_fields if not field.generated)


def new(model: type[M], **given: Any) -> M:
    """Like `model(**given)` in a fraction of the time. Name a foreign key by its `_id`."""
    fixed, computed = _defaults(model)
    row = model.__new__(model)
    row.__dict__ = fixed | given
    if len(row.__dict__) != len(fixed):
        raise TypeError(f"{model.__name__} has no column {given.keys() - fixed.keys()}")
    for name, default in computed.items():
        if name not in given:
            row.__dict__[name] = default()
    row._state = ModelState()
    return row


@cache
def _defaults(model: type[Model]) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    stored = [field for field in model._meta.concrete_fields if not field.generated]
    return (
        {field.attname: field.get_default() for field in stored},
        {f.attname: f.default for f in stored if f.has_default() and callable(f.default)},
    )


def values(row: Model, names: Iterable[str] | None = None) -> dict[str, Any]:
    loaded = row.__dict__
    return {name: loaded[name] for name in names or columns(type(row))}


def select(model: type[M], condition: str, *parameters: Any) -> list[M]:
    """`condition` is SQL written in the source; anything variable goes in `parameters`."""
    sql = f"SELECT {_listed(columns(model))} FROM {model._meta.db_table} WHERE {condition}"
    return list(model._default_manager.raw(sql, parameters))


def insert(rows: Iterable[Model]) -> None:
    """Inserts rows of any models in one statement."""
    by_model = defaultdict(list)
    for row in rows:
        by_model[type(row)].append(values(row))
    if by_model:
        steps = ", ".join(f"t{n} AS ({_insert_sql(model)})" for n, model in enumerate(by_model))
        with connection.cursor() as cursor:
            cursor.execute(f"WITH {steps} SELECT", [_json(batch) for batch in by_model.values()])


def insert_new(rows: Sequence[Model]) -> set[str]:
    """Inserts those rows of one model that are not there yet, and returns their ids."""
    if not rows:
        return set()
    model = type(rows[0])
    sql = f"{_insert_sql(model)} ON CONFLICT DO NOTHING RETURNING {model._meta.pk.attname}"
    with connection.cursor() as cursor:
        cursor.execute(sql, [_json([values(row) for row in rows])])
        return {inserted for (inserted,) in cursor.fetchall()}


def update(row: Model, names: Sequence[str], *, moving_from: dict[str, Any]) -> None:
    """Writes the named fields, provided that the stored row is still in the given state."""
    table, listed = row._meta.db_table, _listed(names)
    guard = {row._meta.pk.attname: row.pk, **moving_from}
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET ({listed}) ="
            f" (SELECT {listed} FROM json_populate_record(NULL::{table}, %s))"
            f" WHERE {' AND '.join(f'{name} = %s' for name in guard)}",
            [_json(values(row, names)), *guard.values()],
        )
        if cursor.rowcount != 1:
            raise MovedOn(f"{table} {row.pk} is no longer at {moving_from}")


class MovedOn(Exception):
    """A guarded update found its row in another state. Under the case's lock that is a bug."""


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
