"""Workers that stop, crash and share the work."""

import asyncio
import signal
import threading

import psutil
from temporalio.worker import Worker

from tests.support.cases import eventually, reaches, send, take_in
from tests.support.recovery import latest_run, rests
from tests.support.worker import WorkerProcess, process_environment, running_worker
from underwriting.embedded.processes import Module
from underwriting.models import Decision, Review


def test_sigterm_lets_a_call_under_way_finish(policy, gateway, temporal, tmp_path):
    told_to_stop = threading.Event()
    gateway.before["credit"] = lambda: told_to_stop.wait(60) and None
    case = take_in()
    with WorkerProcess(tmp_path, **gateway.settings) as process:
        eventually(lambda: gateway.pulls["credit"])
        psutil.Process(process.pid).send_signal(signal.SIGTERM)
        eventually(lambda: "Stopping" in process.log.read_text())
        told_to_stop.set()
        assert psutil.Process(process.pid).wait(60) == 0
    assert case.tool_calls.filter(tool="credit").exists()

    with running_worker():
        reaches(case, status="awaiting_review")
    assert gateway.pulls["credit"] == 1


def test_a_worker_that_is_turned_away_on_both_of_its_queues_keeps_asking(
    temporal, settings, monkeypatch, caplog
):
    run = Worker.run

    async def case_queue_hears_last(worker):
        if worker.task_queue == settings.TASK_QUEUE:
            await asyncio.sleep(0.3)
        await run(worker)

    monkeypatch.setattr(Worker, "run", case_queue_hears_last)
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "not-made-yet")
    with running_worker():
        eventually(lambda: caplog.text.count("Waiting for Temporal") > 1, seconds=20)
    assert "not-made-yet" in caplog.text


def test_a_crash_between_commit_and_completion_records_one_decision(
    policy, underwriter, temporal, tmp_path
):
    (tmp_path / "crash").write_text("advance")
    environment = process_environment(HOME=tmp_path)
    with Module("worker", ["tests.drills.worker"], tmp_path, environment) as process:
        case = rests(take_in(), status="awaiting_review")
        send(case, underwriter, "approve")
        eventually(lambda: not process.running)
    assert (tmp_path / "crashed").read_text() == case.id
    events = reaches(case, outcome="approved").event_count
    assert latest_run(case).decisions_seen == 0

    with running_worker():
        eventually(lambda: latest_run(case).ending == "completed")
    assert latest_run(case).decisions_seen == case.decisions.count() == 1
    reaches(case, event_count=events)


def test_two_workers_do_each_thing_once(policy, underwriter, gateway, temporal):
    with running_worker(), running_worker():
        cases = [take_in(reference=f"SHARED-{number}") for number in range(12)]
        for case in cases:
            send(reaches(case, status="awaiting_review"), underwriter, "approve")
        for case in cases:
            reaches(case, outcome="approved")
    assert gateway.pulls == {"credit": 12, "income": 12}
    assert Review.objects.count() == Decision.objects.count() == 12
