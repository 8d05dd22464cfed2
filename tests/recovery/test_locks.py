"""A case whose lock is never released holds up that case, and nothing else."""

from contextlib import ExitStack

import psycopg
import pytest
from django.db import OperationalError, connection

from reviews.operations.attention import concerns
from reviews.operations.state import current_state
from tests.support.cases import assessed, eventually, reaches, send, take_in
from tests.support.database import sql
from tests.support.locks import locked
from tests.support.recovery import backs_off, rests
from tests.support.worker import WorkerProcess, running_worker
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.audit.verify import verify_cases
from underwriting.models import DatabaseFailure, WaitingReading
from underwriting.record.casefile import UNSEEN, open_case
from underwriting.record.readings import log_reading, log_waiting_readings
from underwriting.site.postgres.limits import LimitedConnection


def test_more_locked_cases_than_threads_stop_no_other_and_are_named(
    policy, underwriter, engineer, temporal, client, tmp_path
):
    with running_worker():
        stuck = [take_in(reference=f"STUCK-{number}") for number in range(3)]
        for case in stuck:
            rests(case, status="awaiting_review")
    commands = [send(case, underwriter, "approve") for case in stuck]
    client.force_login(engineer)

    worker = WorkerProcess(tmp_path, DATABASE_POOL_SIZE=2)
    with ExitStack() as running:
        with locked(*stuck):
            running.enter_context(worker)
            eventually(lambda: all(map(backs_off, stuck)), "each to meet its lock")
            send(other := reaches(take_in(), status="awaiting_review"), underwriter, "approve")
            reaches(other, outcome="approved")

            state = current_state()
            assert {d.cause: d.cases for d in state.delays.values() if d.cases} == {"locked": 3}
            assert all(case.reference in concerns(state)[0].why for case in stuck)
            page = client.get("/operations/").text
            assert "Work has met a lock" in page
            assert "Start a worker" not in page
            assert "LockNotAvailable" in client.get(f"/operations/cases/{stuck[0].id}/").text
        for case, command in zip(stuck, commands, strict=True):
            assert reaches(case, outcome="approved").decisions.get().command_id == command.id


def test_reading_a_locked_case_does_not_wait_and_is_logged_afterwards(
    limited, policy, supervisor, client, temporal
):
    case = assessed()
    client.force_login(supervisor)
    readings = case.events.filter(actor="supervisor").order_by("number")
    with locked(case):
        assert [client.get(f"/cases/{case.reference}/").status_code for _ in range(2)] == [200, 200]
        assert "record.json" in examiner_file(case.id, actor="supervisor")[1]
        assert not readings.exists()
        read_at = [each.at.isoformat() for each in WaitingReading.objects.order_by("at")]

    with running_worker(), running_worker():
        eventually(lambda: not WaitingReading.objects.exists())
    assert [event.kind for event in readings] == ["viewed", "viewed", "exported"]
    assert [event.data["read_at"] for event in readings] == read_at
    assert verify_cases([case.id]) == []


def test_every_kind_of_reading_can_wait_for_a_locked_case(limited, policy):
    case = assessed()
    with locked(case):
        for kind in UNSEEN:
            log_reading(case.id, kind, actor="auditor")
        assert WaitingReading.objects.count() == len(UNSEEN)
    log_waiting_readings(case.id)
    assert {event.kind for event in case.events.filter(actor="auditor")} == set(UNSEEN)


def test_changing_a_locked_case_is_refused_and_keeps_what_was_typed(
    limited, policy, underwriter, client
):
    case = assessed()
    client.force_login(underwriter)
    client.raise_request_exception = False
    with locked(case):
        answer = client.post(f"/cases/{case.reference}/notes/", {"note": "Rang twice."})
    assert answer.status_code == 503
    assert "Other work has this locked" in answer.text
    assert 'name="note" value="Rang twice."' in answer.text
    assert DatabaseFailure.objects.get().case == case
    assert not case.notes.exists()


def test_a_statement_that_runs_on_is_stopped(limited):
    with pytest.raises(OperationalError, match="statement timeout"):
        sql("SELECT pg_sleep(60)")


def test_a_server_that_enforces_no_timeout_is_given_up_on(limited, monkeypatch):
    monkeypatch.setattr(LimitedConnection, "patience_seconds", 0.5)
    with pytest.raises(OperationalError, match="gave no answer in time"):
        sql("SELECT pg_sleep(1.5)")
    connection.close()
    assert sql("SELECT 1") == [(1,)]


def test_a_process_that_stops_in_a_transaction_loses_its_lock(limited, policy):
    case = assessed()
    with psycopg.connect(**connection.get_connection_params()) as other:
        other.execute("SET lock_timeout = '60s'; SET statement_timeout = 0")

        def stop_while_another_waits():
            with open_case(case.id) as file:
                file.case.owner = "frozen"
                other.execute("SELECT FROM agent_runs WHERE id = %s FOR UPDATE", [case.id])

        with pytest.raises(Exception, match="idle-in-transaction"):
            stop_while_another_waits()
    connection.close()
    reaches(case, owner="")
