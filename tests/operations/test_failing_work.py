"""Database work that fails shows, with its cause, on the page and in the metrics that alert."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.cases import advance, assessed, do, eventually, reaches, send, take_in
from tests.support.database import sql
from tests.support.worker import running_worker
from underwriting.models import DatabaseFailure

TOKEN = "metrics-test-token-0123456789abcdef"
ALERT = 'underwriting_attention{concern="database_refusing",severity="urgent"} 1'


@pytest.fixture
def scrape(client, settings):
    settings.METRICS_TOKEN = TOKEN
    return lambda: client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text


@contextmanager
def inserts_fail(table, condition):
    """With the error that Postgres itself gives in that condition."""
    sql(
        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$ BEGIN RAISE {condition} USING MESSAGE = 'Zenobia'; END $$;"
        f"CREATE TRIGGER fail BEFORE INSERT ON {table} EXECUTE FUNCTION fail()"
    )
    try:
        yield
    finally:
        sql("DROP FUNCTION fail CASCADE")


def test_a_full_disk_shows_though_small_writes_still_fit(
    transactional_db, policy, heartbeat, supervisor, client, read, scrape
):
    case = assessed()
    client.force_login(supervisor)
    client.raise_request_exception = False
    assert "underwriting_database_up 1" in scrape()
    with inserts_fail("agent_events", "disk_full"):
        refused = client.get(f"/cases/{case.reference}/")
        assert (refused.status_code, "DiskFull" in refused.text) == (503, True)
        ready = client.get("/readyz")
        assert ready.status_code == 503
        assert ready.json() == {"status": "database refusing writes: DiskFull (53100)"}
        assert "underwriting_database_up 0" in scrape()
        assert 'underwriting_database_failures{error="DiskFull (53100)"} 1' in scrape()
        assert "The database is refusing writes: DiskFull" in read()
        assert "Zenobia" not in refused.text + read() + scrape()

    DatabaseFailure.objects.update(last_at=timezone.now() - timedelta(minutes=2))
    assert client.get("/readyz").status_code == 200
    assert "Nothing needs attention" in read()


def test_a_database_that_cannot_even_note_a_failure_is_not_taken_for_a_missing_worker(
    transactional_db, policy, client, read, scrape
):
    take_in()
    sql("SET default_transaction_read_only = on")
    try:
        assert client.get("/readyz").status_code == 503
        assert "underwriting_database_up 0" in scrape()
        assert "refusing writes: ReadOnlySqlTransaction (25006). 1 case" in read()
        assert "Start a worker" not in read()
    finally:
        sql("RESET default_transaction_read_only")
        connection.close()


def test_a_command_that_meets_a_programming_error_is_rejected_and_cancel_still_works(
    transactional_db, policy, heartbeat, underwriter, supervisor, read, scrape
):
    case = assessed(reference="LN-9")
    with inserts_fail("agent_review_decisions", "undefined_column"):
        approval = do(case, underwriter, "approve")
        assert (approval.status, approval.ground) == ("rejected", "fault")
        assert "Database work is failing: UndefinedColumn (42703). On LN-9" in read()
        assert ALERT in scrape()
    assert do(case, supervisor, "cancel").status == "accepted"


def test_a_command_is_kept_through_a_full_disk(transactional_db, policy, underwriter):
    command = send(case := assessed(), underwriter, "approve")
    with inserts_fail("agent_review_decisions", "disk_full"), pytest.raises(Exception, match="Zen"):
        advance(case)
    advance(case)
    assert case.decisions.get().command_id == command.id


def test_an_assessment_that_is_refused_shows_and_goes_on_once_mended(
    policy, temporal, read, scrape
):
    with running_worker():
        with inserts_fail("agent_reviews", "insufficient_privilege"):
            case = take_in(reference="LN-9")
            eventually(lambda: ALERT in scrape(), "the alert")
            assert "InsufficientPrivilege (42501). On LN-9" in read()
            assert "Stalled: Database refusing" in read(f"/operations/cases/{case.id}/")
        reaches(case, status="awaiting_review")
