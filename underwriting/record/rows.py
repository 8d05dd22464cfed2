"""Quick reads and writes of whole rows, for the paths that every case takes.

On those paths building and parsing a statement costs several times more than running it. Here it
is built once per model and prepared once per connection, and rows travel as one JSON parameter.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import JSONField, Model
from django.db.models.base import ModelState
from pydantic_core import from_json, to_json

M = TypeVar("M", bound=Model)


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Runs one statement, prepared, and returns its rows. `sql` is written in the source."""
    backend: Any = connections[DEFAULT_DB_ALIAS]
    with backend.preparing_cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.rownumber is not None else []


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
    return [_loaded(model, row) for row in execute(_select_sql(model) + condition, *parameters)]


def _loaded(model: type[M], stored: tuple[Any, ...]) -> M:
    row = model.__new__(model)
    row.__dict__ = fields = dict(zip(columns(model), stored, strict=True))
    for name in _json_columns(model):
        fields[name] = fields[name] and from_json(fields[name])
    row._state = ModelState()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def insert(rows: Iterable[Model]) -> None:
    """Inserts rows of any models in one statement."""
    by_model = defaultdict(list)
    for row in rows:
        by_model[type(row)].append(values(row))
    if by_model:
        steps = ", ".join(f"t{n} AS ({_insert_sql(model)})" for n, model in enumerate(by_model))
        execute(f"WITH {steps} SELECT", *map(_json, by_model.values()))


def insert_new(rows: Sequence[Model]) -> set[str]:
    """Inserts those rows of one model that are not there yet, and returns their ids."""
    if not rows:
        return set()
    model = type(rows[0])
    sql = f"{_insert_sql(model)} ON CONFLICT DO NOTHING RETURNING {model._meta.pk.attname}"
    return {inserted for (inserted,) in execute(sql, _json([values(row) for row in rows]))}


def update(row: Model, names: Sequence[str], *, moving_from: dict[str, Any]) -> None:
    """Writes the named fields, provided that the stored row is still in the given state."""
    table, listed = row._meta.db_table, _listed(names)
    guard = {row._meta.pk.attname: row.pk, **moving_from}
    if not execute(
        f"UPDATE {table} SET ({listed}) ="
        f" (SELECT {listed} FROM json_populate_record(NULL::{table}, %s))"
        f" WHERE {' AND '.join(f'{name} = %s' for name in guard)} RETURNING true",
        _json(values(row, names)),
        *guard.values(),
    ):
        raise MovedOn(f"{table} {row.pk} is no longer at {moving_from}")


class MovedOn(Exception):
    """A guarded update found its row in another state. Under the case's lock that is a bug."""


@cache
def _json_columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if isinstance(field, JSONField)]


@cache
def _select_sql(model: type[Model]) -> str:
    return f"SELECT {_listed(columns(model))} FROM {model._meta.db_table} WHERE "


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
