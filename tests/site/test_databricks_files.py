"""What can be known without Databricks: the files agree with its SDK, and with our reader."""

import json
import re
from pathlib import Path

import pytest
from django.db import connection

from underwriting.policy.synced_table import TABLE, with_synced_limits
from underwriting.policy.versions import starter_policy

FOLDER = Path("deploy/databricks")


@pytest.mark.parametrize(
    ("file", "request_type"),
    [("synced-table.json", "SyncedTable"), ("native-feed.json", "CdfConfig")],
)
def test_the_sdk_knows_every_field_of_the_request(file, request_type):
    from databricks.sdk.service import postgres  # Slow, and every process collects this file.

    body = json.loads((FOLDER / file).read_text())

    assert getattr(postgres, request_type).from_dict(body).as_dict() == body


def test_the_policy_table_reads_as_the_starter_policy_once_synced(db):
    script = (FOLDER / "unity-catalog.sql").read_text()
    columns = re.search(r"loan_limits (\(.*?\)) TBLPROPERTIES", script, re.DOTALL)[1]
    rows = re.search(r"VALUES[^;]*", script)[0].replace("current_timestamp()", "now()")
    columns = columns.replace("STRING", "text").replace("TIMESTAMP", "timestamptz")
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE SCHEMA agent_policy; CREATE TABLE {TABLE} {columns}")
        cursor.execute(f"INSERT INTO {TABLE} {rows}")

    starter = starter_policy()
    assert with_synced_limits(starter.model_copy(update={"limits": {}})) == starter
    assert TABLE in (FOLDER / "synced-table-grants.sql").read_text()
