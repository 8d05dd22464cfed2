"""Waiting for a person is healthy, and is shown apart from each way of being stuck."""

import asyncio
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.operations.attention import NEXT_STEPS, concerns
from reviews.operations.delays import Cause
from reviews.operations.measures import recent_measures
from reviews.operations.state import current_state
from tests.support.cases import advance, assessed, do, eventually, in_days, reaches, send, take_in
from tests.support.worker import running_worker
from underwriting.cases.lifecycle import block
from underwriting.embedded.ports import HOST, free_port
from underwriting.models import (
    Blocker,
    Divergence,
    DivergenceKind,
    Feed,
    Reconciliation,
    Status,
    WorkerHealth,
)
from underwriting.record.casefile import open_case
from workflows.client import connect


def causes():
    return {cause: delay.cases for cause, delay in current_state().delays.items() if delay.cases}


def needing_attention():
    return [concern.name for concern in concerns(current_state())]


def becomes(cause, **others):
    eventually(lambda: causes() == {cause: 1, **others}, f"the cause to be {cause}")


def test_every_cause_has_a_condition_and_a_next_step():
    assert all(cause.condition and NEXT_STEPS[cause] for cause in Cause)


def test_waiting_on_people_is_healthy_however_long(policy, heartbeat, underwriter, read):
    assessed(reference="A")
    do(assessed(reference="B"), underwriter, "ask_applicant", items=["W-2"], respond_by=in_days(9))
    do(assessed(reference="C"), underwriter, "approve")
    overdue = assessed(reference="D")
    with open_case(overdue.id) as file:
        file.case.wake_at = file.case.status_since = timezone.now() - timedelta(days=9)
    advance(overdue)
    take_in(reference="E")

    assert causes() == {"reviewer": 1, "applicant": 1, "reviewer_overdue": 1, "in_line": 1}
    assert "Nothing needs attention" in read()
    assert read(within="#waiting").startswith("Waiting on people 3Healthy")


def test_without_a_worker_only_the_cases_that_need_one_are_stalled(policy, underwriter, read):
    assessed(reference="A")
    send(assessed(reference="B"), underwriter, "approve")
    take_in(reference="C")
    long_ago = timezone.now() - timedelta(minutes=1)
    WorkerHealth.objects.create(
        name="killed:1", started_at=long_ago, seen_at=long_ago, temporal_reachable=True
    )

    assert causes() == {"reviewer": 1, "no_worker": 2}
    assert "No worker is reporting. 2 cases" in read()
    assert "killed:1Silent" in read()


def test_a_worker_that_cannot_reach_temporal_says_so(policy, temporal, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"{HOST}:{free_port()}")
    take_in()
    with running_worker():
        becomes(Cause.TEMPORAL)
        assert needing_attention() == ["temporal"]


def test_a_worker_that_is_still_connecting_does_not_blame_temporal(temporal, monkeypatch):
    async def connect_slowly():
        await asyncio.sleep(0.3)
        return await connect()

    monkeypatch.setattr("workflows.worker.connect", connect_slowly)
    with running_worker():
        assert eventually(WorkerHealth.objects.first, "its first heartbeat").temporal_reachable


def test_a_provider_is_slow_then_failing_then_down(policy, gateway, settings, temporal, read):
    settings.TOOL_ATTEMPTS = 2
    replies = threading.Semaphore(0)
    gateway.before["credit"] = lambda: replies.acquire(timeout=60) and (503, {}, {})
    case = take_in()
    with running_worker():
        for cause in (Cause.ASKING_PROVIDER, Cause.PROVIDER_FAILING):
            becomes(cause)
            replies.release()
        becomes(Cause.PROVIDER_DOWN)
        assert needing_attention() == ["provider_down"]

    assert "Credit: the gateway answered 5032" in read()
    assert read(f"/operations/cases/{case.id}/").count("Failed the gateway answered 503") == 2
    attempts = recent_measures().attempts
    assert attempts.by_number[2] == 1
    assert timedelta(0) < attempts.projection_lag.longest < timedelta(minutes=1)


def test_the_model_is_slow_then_failing_then_done_without(policy, model, settings, temporal, read):
    settings.MODEL_ATTEMPTS = 2
    replies = threading.Semaphore(0)
    with running_worker():
        reaches(take_in(reference="A"), status=Status.AWAITING_REVIEW)
        model.before = lambda: replies.acquire(timeout=60) and (503, {}, {})
        case = take_in(reference="B")
        for cause in (Cause.ASKING_MODEL, Cause.MODEL_FAILING):
            becomes(cause, reviewer=1)
            replies.release()
        reaches(case, status=Status.AWAITING_REVIEW)
        assert needing_attention() == ["model_fallback"]
    assert "700 in, 60 out" in read()


def test_no_policy_needs_attention_even_before_a_case_arrives(heartbeat):
    assert needing_attention() == ["policy"]
    assessed()
    assert causes() == {"policy": 1}


def test_a_fault_is_blocked_and_a_lost_decision_is_diverged(policy, heartbeat, monkeypatch):
    advance(assessed(reference="A"), decisions_seen=1)
    monkeypatch.setattr("underwriting.agent.rounds.check_policy", lambda *_: 1 / 0)
    assessed(reference="B")
    assert causes() == {"lost_decision": 1, "fault": 1}
    assert needing_attention() == ["lost_decision", "fault"]


def test_a_finding_takes_its_case_out_of_the_healthy_count(policy, heartbeat, read):
    for case_id, kind in [(assessed().id, "workflow_stuck"), ("f" * 24, DivergenceKind.NO_CASE)]:
        Divergence.objects.create(case_id=case_id, kind=kind, next_step=f"Mend `{kind}`.")
    assert causes() == {"out_of_step": 1}
    assert all(each in read() for each in ("2 findings", "f" * 24, "Mend workflow_stuck."))


@pytest.mark.parametrize(
    ("trouble", "cause"), [("login", "database_login"), ("unreachable", "database")]
)
def test_only_cases_from_before_its_return_are_put_down_to_the_database(
    policy, heartbeat, trouble, cause
):
    heartbeat.database_trouble, heartbeat.trouble_began_at = trouble, timezone.now()
    take_in(reference="A")
    heartbeat.trouble_ended_at = timezone.now()
    heartbeat.save()
    take_in(reference="B")
    assert causes() == {cause: 1, "in_line": 1}
    assert needing_attention() == ["database_trouble"]


def test_what_has_fallen_behind_needs_attention(policy, heartbeat, underwriter, monkeypatch):
    send(assessed(), underwriter, "approve")
    Reconciliation.objects.create(finished_at=timezone.now())
    assert needing_attention() == []

    Feed.objects.create(on=True, last_error="no space")
    later = timezone.now() + timedelta(minutes=11)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert needing_attention() == ["commands_unanswered", "reconciler_late", "feed_behind"]


@pytest.mark.parametrize("waited_for", ["its reviewer", "its turn"])
def test_a_stall_is_as_old_as_the_stall_and_not_as_the_case(policy, underwriter, read, waited_for):
    case = assessed() if waited_for == "its reviewer" else take_in()
    with open_case(case.id) as file:
        file.case.status_since = timezone.now() - timedelta(hours=9)
    began = timezone.now() - timedelta(seconds=13)
    WorkerHealth.objects.create(name="a", started_at=began, seen_at=began, temporal_reachable=True)
    if waited_for == "its reviewer":
        began = send(case, underwriter, "approve").submitted_at

    assert current_state().delays[Cause.NO_WORKER].since == began
    assert "9 h" not in read() + read("/operations/delays/no_worker/")


def test_a_block_keeps_its_age_when_the_errors_words_change(policy, heartbeat):
    case, times = take_in(), []
    for detail in ("The gateway answered 503.", "The gateway could not be reached."):
        with open_case(case.id) as file:
            block(file, Blocker.EVIDENCE, detail)
        times.append(current_state().delays[Cause.PROVIDER_DOWN].since)
    assert times[0] == times[1]
    assert reaches(case).blocked_detail == "The gateway could not be reached."
