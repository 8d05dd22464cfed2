"""Trouble with one case stays with that case, and long lives do not wear a workflow out."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.utils import timezone
from temporalio.api.common.v1 import Payload
from temporalio.client import Client
from temporalio.common import RawValue
from temporalio.envconfig import ClientConfig

from tests.support.cases import advance, assessed, eventually, reaches, send, take_in
from tests.support.database import sql
from tests.support.recovery import events, findings, latest_run, reconcile, rests
from tests.support.worker import history_of, running_worker, with_workflow
from underwriting.agent.advancing import Advancer
from underwriting.embedded.samples import BORDERLINE
from underwriting.embedded.temporal import Temporal
from underwriting.models import Case, Delivery, EventKind, Lane, Source, case_id_for
from underwriting.record import deliveries
from underwriting.record.messages import Advance


@contextmanager
def reviews_refused_for(*references):
    """To the worker this is bad data: the database is well, and refuses these cases' rows."""
    ids = [case_id_for(reference) for reference in references]
    sql("ALTER TABLE agent_reviews ADD CONSTRAINT planted CHECK (case_id <> ALL (%s))", [ids])
    try:
        yield
    finally:
        sql("ALTER TABLE agent_reviews DROP CONSTRAINT planted")


def test_a_bug_blocks_one_case_for_an_engineer_to_retry_or_a_supervisor_to_cancel(
    policy, engineer, supervisor, worker
):
    with reviews_refused_for("RETRIED", "CANCELLED"):
        retried = reaches(take_in(reference="RETRIED"), blocked_on="fault")
        cancelled = reaches(take_in(reference="CANCELLED"), blocked_on="fault")
        assert "IntegrityError" in retried.blocked_detail
        reaches(take_in(), status="awaiting_review")

    send(retried, engineer, "retry")
    reaches(retried, status="awaiting_review")
    assert retried.events.get(kind=EventKind.RESUMED).actor == "engineer"
    assert send(cancelled, engineer, "cancel").ground == "no_authority"
    send(cancelled, supervisor, "cancel")
    reaches(cancelled, status="cancelled")
    assert cancelled.events.get(kind=EventKind.CLOSED).actor == "supervisor"


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("approve", Payload(metadata={"encoding": b"json/plain"}, data=b'{"by": "nobody"}')),
        ("wake", Payload(metadata={"encoding": b"json/plain"}, data=b"{\x00\xff")),
        ("wake", Payload(metadata={"encoding": b"binary/encrypted"}, data=b"junk")),
        ("wake", Payload(metadata={"encoding": b"binary/encrypted", "key": b"0"}, data=b"junk")),
    ],
)
def test_a_malformed_signal_stops_nothing(name, payload, policy, underwriter, worker):
    case = rests(take_in(), status="awaiting_review")

    async def signal_unencrypted(workflow):
        client = await Client.connect(**ClientConfig.load_client_connect_config())
        await client.get_workflow_handle(workflow.id).signal(name, RawValue(payload))

    with_workflow(case, signal_unencrypted)
    send(case, underwriter, "approve")
    rests(case, outcome="approved")
    assert case.decisions.get().decided_by == "underwriter"


def test_rounds_go_on_through_continue_as_new(
    policy, underwriter, gateway, temporal, monkeypatch, tmp_path
):
    server = Temporal(tmp_path)
    server.tuning.append("limit.historyCount.suggestContinueAsNew=25")
    monkeypatch.setenv("TEMPORAL_ADDRESS", server.address)
    with server, running_worker():
        case, runs = take_in(), set()
        for number in range(1, 7):
            runs.add(latest_run(rests(case, status="awaiting_review", round=number)).run_id)
            send(case, underwriter, "request_more_info", refresh=["income"])
        send(rests(case, status="awaiting_review", round=7), underwriter, "approve")
        assert latest_run(rests(case, outcome="approved")).decisions_seen == 7
    assert len(runs) >= 3
    assert gateway.pulls == {"credit": 1, "income": 7}


def test_imports_wait_for_a_slot_and_people_do_not(
    policy, underwriter, gateway, settings, temporal
):
    settings.BULK_SLOTS = 2
    with running_worker():
        waiting = rests(take_in(), status="awaiting_review")
        released = threading.Event()
        gateway.before["credit"] = lambda: released.wait(60) and None
        imported = [take_in(reference=f"BULK-{n}", source=Source.IMPORT) for n in range(5)]
        reaches(take_in(BORDERLINE), status="running")
        send(waiting, underwriter, "approve")
        reaches(waiting, outcome="approved")
        eventually(lambda: gateway.pulls["credit"] == 4)
        assert Case.objects.filter(status="queued").count() == 3
        released.set()
        for case in imported:
            reaches(case, status="awaiting_review")


def test_commands_are_delivered_before_forms_and_forms_before_imports(
    transactional_db, policy, supervisor
):
    imported = take_in(reference="IMPORTED", source=Source.IMPORT)
    entered, cancelled = take_in(), take_in(reference="CANCELLED", source=Source.IMPORT)
    send(cancelled, supervisor, "cancel")
    claimed = [delivery.case_id for delivery in deliveries.claim_due()]
    assert claimed == [cancelled.id, entered.id, imported.id]
    assert deliveries.claim_due() == []


def test_a_stuck_case_gives_up_its_slot_when_the_lease_ends(transactional_db, policy, settings):
    settings.BULK_SLOTS = 1
    stuck, behind = (take_in(reference=name, source=Source.IMPORT) for name in ("FIRST", "NEXT"))
    assert [delivery.case_id for delivery in deliveries.claim_due()] == [stuck.id]
    assert deliveries.claim_due() == []
    Delivery.objects.filter(case=stuck).update(slot_until=stuck.created_at - timedelta(minutes=1))
    assert [delivery.case_id for delivery in deliveries.claim_due()] == [behind.id]


def test_a_worker_without_the_key_holds_a_case_until_the_key_is_back(
    policy, underwriter, settings, temporal, monkeypatch
):
    with running_worker():
        case = rests(take_in(), status="awaiting_review")
    keys, settings.PAYLOAD_KEYS = settings.PAYLOAD_KEYS, ["the wrong key"]
    with running_worker():
        send(case, underwriter, "approve")
        eventually(lambda: events(case, "workflow_task_failed"))
    settings.PAYLOAD_KEYS = keys
    later = timezone.now() + timedelta(minutes=1)  # when it can no longer be taken for lag
    with monkeypatch.context() as clock:
        clock.setattr(timezone, "now", lambda: later)
        assert not reconcile("--repair")[0]
    assert findings() == {case.id: "workflow_stuck"}
    with running_worker():
        rests(case, outcome="approved")


def test_payload_keys_rotate_under_an_open_case(policy, underwriter, settings, temporal):
    with running_worker():
        case = rests(take_in(), status="awaiting_review")
    settings.PAYLOAD_KEYS = ["the new key", *settings.PAYLOAD_KEYS]
    with running_worker():
        assert reconcile()[0]
        send(case, underwriter, "approve")
        rests(case, outcome="approved")
    first, *_, last = history_of(case).events
    [given] = first.workflow_execution_started_event_attributes.input.payloads
    [returned] = last.workflow_execution_completed_event_attributes.result.payloads
    assert given.metadata["key"] != returned.metadata["key"]


def test_a_fault_does_not_hide_a_lost_decision(policy):
    case, faults = assessed(), [ZeroDivisionError]

    def fail_once(file):
        if faults:
            raise faults.pop()

    order = Advance(case_id=case.id, decisions_seen=1)
    assert Advancer({}, measure=fail_once).advance(order).decision_count == 0
    assert not faults
    assert reaches(case).blocked_on == "diverged"
    advance(case)
    assert case.blocked_on == "diverged"


def test_retry_after_is_honoured_when_another_case_gets_through(
    policy, gateway, settings, temporal
):
    settings.TOOL_ATTEMPTS = 1
    with running_worker():
        gateway.before["credit"] = lambda: (429, {}, {"Retry-After": "3600"})
        asked_to_wait = reaches(take_in(reference="WAITS"), blocked_on="evidence")
        gateway.before["credit"] = lambda: (503, {}, {})
        first, follower = (reaches(take_in(reference=r), blocked_on="evidence") for r in "AB")
        gateway.before.clear()
        in_an_hour = timezone.now() + timedelta(hours=1)
        deliveries.send(follower.id, Lane.BULK, at=in_an_hour)  # so only the other can bring it on
        deliveries.send(first.id, Lane.BULK)
        reaches(follower, status="awaiting_review")
    due_at = Delivery.objects.get(case=asked_to_wait).due_at
    assert due_at > timezone.now() + timedelta(minutes=55)
    asked_for = [body["reference"] for kind, _, body in gateway.requests if kind == "credit"]
    assert asked_for.count("WAITS") == 1
