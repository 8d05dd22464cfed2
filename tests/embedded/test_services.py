import asyncio
from datetime import timedelta

import psycopg
import pytest
from django.db import connection
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client

from underwriting.embedded.postgres import Postgres
from underwriting.embedded.temporal import Temporal


@pytest.mark.django_db
def test_the_test_database_folds_case_beyond_ascii():
    with connection.cursor() as cursor:
        cursor.execute("SELECT upper('núñez')")
        assert cursor.fetchone() == ("NÚÑEZ",)


def test_postgres_keeps_a_commit_through_kill_9(tmp_path):
    with Postgres(tmp_path) as postgres:
        with psycopg.connect(postgres.url, autocommit=True) as before:
            assert before.execute("SHOW fsync").fetchone() == ("on",)
            before.execute("CREATE TABLE kept AS SELECT 7 AS number")
            postgres.kill()
            with pytest.raises(psycopg.OperationalError):
                before.execute("SELECT 1")
        postgres.start()
        with psycopg.connect(postgres.url) as after:
            assert after.execute("SELECT number FROM kept").fetchone() == (7,)
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(postgres.url, password="wrong")


def test_temporal_keeps_a_workflow_and_its_retention_through_kill_9(tmp_path):
    async def scenario(temporal):
        client = await Client.connect(temporal.address)
        await client.start_workflow("Waiting", id="kept", task_queue="unserved")
        temporal.kill()
        assert not temporal.is_ready()
        temporal.start()

        client = await Client.connect(temporal.address)
        assert (await client.get_workflow_handle("kept").describe()).status.name == "RUNNING"
        request = DescribeNamespaceRequest(namespace="default")
        namespace = await client.workflow_service.describe_namespace(request)
        assert namespace.config.workflow_execution_retention_ttl.ToTimedelta() == timedelta(days=90)

    with Temporal(tmp_path) as temporal:
        asyncio.run(scenario(temporal))
