"""The tables of `agent_ops` as Postgres describes them now, so that future ones need no code."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from django.db import connection

from underwriting.models import Case

SCHEMA = "agent_ops"

DELTA_TYPES = {
    "bigint": "long",
    "boolean": "boolean",
    "date": "date",
    "double precision": "double",
    "integer": "integer",
    "real": "float",
    "smallint": "short",
    "timestamp with time zone": "timestamp",
    "timestamp without time zone": "timestamp_ntz",
}

_COLUMNS = f"""
SELECT relname, attname, format_type(atttypid, atttypmod), attnum,
       coalesce(attnum = ANY (indkey), false)
FROM pg_class
JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_index ON indrelid = pg_class.oid AND indisprimary
WHERE relnamespace = '{SCHEMA}'::regnamespace AND relkind = 'r'
ORDER BY relname, attnum
"""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Column(NamedTuple):
    name: str
    type: str
    position: int  # never used again, so a column dropped and added back is seen as new
    is_key: bool

    @classmethod
    def gone(cls, name: str, delta_type: str) -> Self:
        """One that Postgres no longer has, with a type that gives `delta_type` again."""
        postgres_types = {delta: postgres for postgres, delta in DELTA_TYPES.items()}
        if delta_type.startswith("decimal"):
            return cls(name, delta_type.replace("decimal", "numeric"), 0, is_key=False)
        return cls(name, postgres_types.get(delta_type, "text"), 0, is_key=False)

    @property
    def delta_type(self) -> str:
        """As in Lakebase's feed, whatever has no equivalent becomes a string."""
        digits = re.fullmatch(r"numeric\((\d+),(\d+)\)", self.type)
        if digits and int(digits[2]) <= int(digits[1]) <= 38:
            return f"decimal({digits[1]},{digits[2]})"
        return DELTA_TYPES.get(self.type, "string")


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[Column]  # none, once it has been dropped or renamed

    @property
    def sql(self) -> str:
        return f"{SCHEMA}.{quoted(self.name)}"

    @property
    def keys(self) -> list[str]:
        return [column.name for column in self.columns if column.is_key]

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.delta_type for column in self.columns}

    @property
    def shape(self) -> str:
        return ", ".join(f"{c.position} {c.name} {c.type}" for c in self.columns)

    @property
    def case_column(self) -> str | None:
        return case_column(self.name, list(self.types))


def case_column(table_name: str, column_names: list[str]) -> str | None:
    """The column that says which case a row belongs to."""
    if table_name == Case._meta.db_table:
        return "id"
    return "case_id" if "case_id" in column_names else None


def fed_tables() -> dict[str, Table]:
    tables: dict[str, Table] = {}
    with connection.cursor() as cursor:
        cursor.execute(_COLUMNS)
        for name, *column in cursor.fetchall():
            tables.setdefault(name, Table(name, [])).columns.append(Column(*column))
    return tables


def history_name(table_name: str) -> str:
    return f"lb_{table_name}_history"
