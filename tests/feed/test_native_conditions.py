"""What Lakebase's native feed asks of a schema. Future tables are held to it too."""

import re

import pytest
from django.apps import apps

from tests.support.database import sql
from underwriting.compliance.retention.removal import case_tables
from underwriting.feed.catalog import DELTA_TYPES, fed_tables

pytestmark = pytest.mark.django_db

AS_STRINGS = r"text|jsonb|character varying(\(\d+\))?"


def breaches():
    found = []
    for schema, name, kind, identity, persistence, is_partition in sql(
        "SELECT relnamespace::regnamespace::text, relname, relkind, relreplident, relpersistence,"
        " relispartition FROM pg_class WHERE relkind NOT IN ('i', 'I', 'S')"
        " AND (relnamespace = 'agent_ops'::regnamespace OR relname ~ '^agent_')"
    ):
        conditions = {
            "place": schema == "agent_ops" and name.startswith("agent_"),
            "kind": (kind, persistence, is_partition) == ("r", "p", False),
            "replica identity": identity == "f",
        }
        found += [(name, condition) for condition, met in conditions.items() if not met]
    for table in fed_tables().values():
        found += [] if table.keys else [(table.name, "primary key")]
        found += [(table.name, column.type) for column in table.columns if not is_carried(column)]
    return found


def is_carried(column):
    return (
        column.type in DELTA_TYPES
        or column.delta_type.startswith("decimal")
        or re.fullmatch(AS_STRINGS, column.type)
    )


def test_every_table_meets_the_conditions():
    declared = {model._meta.db_table for model in apps.get_models() if model._meta.managed}
    assert fed_tables().keys() == {name for name in declared if name.startswith("agent_")}
    assert breaches() == []


@pytest.mark.parametrize(
    ("table", "breach"),
    [
        ("agent_ops.agent_new (id text PRIMARY KEY)", "replica identity"),
        ("agent_ops.agent_new (id text)", "primary key"),
        ("agent_ops.agent_new (id uuid PRIMARY KEY)", "uuid"),
        ("agent_ops.agent_new (id text PRIMARY KEY, tags text[])", "text[]"),
        ("agent_ops.agent_new (id text PRIMARY KEY) PARTITION BY HASH (id)", "kind"),
        ("agent_ops.secrets (id text PRIMARY KEY)", "place"),
        ("public.agent_new (id text PRIMARY KEY)", "place"),
    ],
)
def test_a_future_table_that_breaks_one_is_caught(table, breach):
    sql(f"CREATE TABLE {table}")
    assert breach in [condition for _, condition in breaches()]


def test_every_fed_row_of_a_case_names_it_so_that_purge_can_find_it():
    of_cases = {model._meta.db_table for model in case_tables()} & fed_tables().keys()
    assert of_cases == {name for name, table in fed_tables().items() if table.case_column}
