"""Postgres or Temporal goes away under a running worker."""

import threading
from contextlib import ExitStack

import pytest
from temporalio.api.workflowservice.v1 import RegisterNamespaceRequest
from temporalio.service import RPCError, RPCStatusCode, ServiceClient

from tests.support.cases import eventually, reaches, send, take_in
from tests.support.proxy import Proxy
from tests.support.recovery import backs_off, database_down, events, kill_backends, rests
from tests.support.worker import running_worker, with_client
from underwriting.embedded.samples import BORDERLINE
from workflows import prepared_calls


@pytest.fixture(autouse=True)
def impatient(settings):
    """One attempt for each call, so that an outage which used one up would show."""
    settings.TOOL_ATTEMPTS = settings.MODEL_ATTEMPTS = settings.DATABASE_ATTEMPTS = 1
    settings.DATABASE_TIMEOUT_SECONDS = 1


def test_the_worker_carries_on_when_its_connections_are_killed(policy, underwriter, worker):
    case = rests(take_in(), status="awaiting_review")
    assert kill_backends() >= 2  # the pool's, and the one that listens
    send(case, underwriter, "approve")
    reaches(case, outcome="approved")
    reaches(take_in(BORDERLINE), status="awaiting_review")


@pytest.mark.parametrize("bought", ["credit", "model"])
def test_a_result_that_could_not_be_stored_is_stored_later_and_not_bought_again(
    bought, policy, gateway, model, worker
):
    asked, down = threading.Event(), threading.Event()

    def answer_once_down():
        asked.set()
        down.wait(60)

    if bought == "model":
        model.before = answer_once_down
    else:
        gateway.before["credit"] = answer_once_down
    case = take_in()
    assert asked.wait(60)
    with database_down():
        down.set()
        eventually(lambda: backs_off(case))

    review = reaches(case, status="awaiting_review").reviews.get()
    assert (review.memo_source, review.missing_evidence) == ("model", [])
    assert (gateway.pulls, len(model.requests)) == ({"credit": 1, "income": 1}, 1)


def test_an_outage_as_a_call_begins_uses_up_no_attempt(
    policy, gateway, settings, temporal, monkeypatch
):
    monkeypatch.setattr(prepared_calls, "FRESH_SECONDS", 0)  # as on another worker
    settings.GATEWAY_CONCURRENCY = 1  # so the second call begins when the first ends
    down = threading.Event()
    gateway.before = dict.fromkeys(("credit", "income"), lambda: down.wait(60) and None)
    with running_worker():
        case = take_in()
        eventually(lambda: gateway.requests)
        with database_down():
            down.set()
            [failed] = eventually(lambda: events(case, "activity_task_failed"))
            assert failed.failure.application_failure_info.type == "DatabaseDown"
        reaches(case, status="awaiting_review")
    assert gateway.pulls == {"credit": 1, "income": 1}
    assert not case.events.filter(kind="blocked").exists()


def test_a_worker_may_start_before_postgres_temporal_and_its_namespace(
    policy, temporal, temporal_address, settings, monkeypatch, caplog
):
    case, namespace = take_in(), settings.TASK_QUEUE
    with Proxy(temporal_address.rpartition(":")[2]) as proxy:
        monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{proxy.port}")
        monkeypatch.setenv("TEMPORAL_NAMESPACE", namespace)
        proxy.go_down()
        with ExitStack() as running:
            with database_down():
                running.enter_context(running_worker())
                eventually(lambda: proxy.refused)
                proxy.come_up()
                eventually(lambda: namespace in caplog.text)
                request = RegisterNamespaceRequest(
                    namespace=namespace, workflow_execution_retention_period={"seconds": 86400}
                )
                with_client(lambda client: client.workflow_service.register_namespace(request))
            reaches(case, status="awaiting_review")


def test_what_is_taken_while_temporal_is_away_is_done_when_it_returns(
    policy, underwriter, temporal, temporal_address, monkeypatch, caplog
):
    async def as_under_an_api_key(*arguments, **options):
        raise RPCError("Request unauthorized.", RPCStatusCode.PERMISSION_DENIED, b"")

    monkeypatch.setattr(ServiceClient, "check_health", as_under_an_api_key)
    with Proxy(temporal_address.rpartition(":")[2]) as proxy:
        monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{proxy.port}")
        with running_worker():
            decided = rests(take_in(), status="awaiting_review")
            with proxy.down():
                command, entered = send(decided, underwriter, "approve"), take_in(BORDERLINE)
                eventually(lambda: proxy.refused and "took no delivery" in caplog.text)
                command.refresh_from_db()
                assert command.status == "pending"
            reaches(decided, outcome="approved")
            reaches(entered, status="awaiting_review")
