import asyncio
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone
from temporalio.exceptions import ApplicationError

from tests.support.cases import assessed, do, eventually, reaches, send, take_in
from tests.support.recovery import findings, latest_run, reconcile, rests
from tests.support.worker import running_worker, with_client, with_workflow
from underwriting.cases.ownership import record_view
from underwriting.embedded.ports import HOST, free_port
from underwriting.embedded.samples import BORDERLINE
from underwriting.embedded.temporal import Temporal
from underwriting.models import (
    Case,
    Delivery,
    Divergence,
    EventKind,
    Reconciliation,
    Source,
    Tombstone,
)
from underwriting.record import giving_way
from underwriting.record.casefile import open_case
from workflows.case_workflow import CaseWorkflow
from workflows.client import start_case
from workflows.reconciler import passes, record
from workflows.reconciler.history import cases_ended_since, running_cases
from workflows.reconciler.routine import Reconciler


@pytest.fixture
def no_patience(monkeypatch):
    monkeypatch.setattr(record, "ORDINARY_LAG", timedelta(0))


def repairs(case):
    return [event.data["finding"] for event in case.events.filter(kind=EventKind.REPAIRED)]


def listed(*case_ids):
    eventually(lambda: with_client(running_cases) == set(case_ids), "the visibility index")


@pytest.mark.parametrize(("views", "batches"), [(0, [5]), (giving_way.BUSY_VIEWS, [2, 2, 1])])
def test_a_pass_gives_way_while_people_are_busy(
    policy, underwriter, temporal, monkeypatch, views, batches
):
    monkeypatch.setattr(passes, "GENTLE_BATCH", 2)
    monkeypatch.setattr(giving_way, "BUSY_WITHIN", timedelta(hours=1))
    monkeypatch.setattr(giving_way, "LONGEST_REST_SECONDS", 0)
    case_ids = [take_in(reference=f"LN-{number}").id for number in range(5)]
    for case_id in case_ids[:views]:
        record_view(case_id, underwriter)

    async def examined(client):
        return [results async for results in passes.Pass(client, False).examine(case_ids)]

    found = with_client(examined)
    assert list(map(len, found)) == batches
    assert [result.case_id for results in found for result in results] == sorted(case_ids)


@pytest.mark.parametrize(
    ("is_busy", "worked", "rest"), [(False, 0.25, 0), (True, 0.25, 2.25), (True, 60, 5)]
)
def test_a_batch_that_gives_way_rests_for_longer_than_it_worked(monkeypatch, is_busy, worked, rest):
    monkeypatch.setattr(giving_way, "is_desk_busy", lambda: is_busy)
    monkeypatch.setattr(giving_way, "monotonic", iter([0, worked]).__next__)
    assert giving_way.Stint().rest_seconds == rest


def test_lag_and_peoples_own_writes_are_not_divergence(policy, underwriter, temporal):
    with running_worker():
        waiting = rests(take_in(), status="awaiting_review")
    with open_case(waiting.id) as file:
        file.log(EventKind.NOTED, actor="underwriter")
    assert reconcile()[0]

    send(waiting, underwriter, "approve")
    take_in(reference="JUST-ENTERED")
    take_in(reference="IN-LINE", source=Source.IMPORT)
    assert reconcile("--repair") == (True, "Checked 2 case(s): 0 difference(s), 0 repaired.\n")
    assert Reconciliation.objects.get().finished_at


def test_what_waits_too_long_for_a_worker_is_listed_with_the_next_step(
    policy, underwriter, temporal, no_patience
):
    with running_worker():
        waiting = rests(take_in(), status="awaiting_review")
    send(waiting, underwriter, "approve")
    entered = take_in(BORDERLINE)
    take_in(reference="IN-LINE", source=Source.IMPORT)

    clean, output = reconcile("--repair")
    assert not clean
    assert findings() == {waiting.id: "unanswered_command", entered.id: "no_workflow"}
    assert output.count("Check that a worker is running") == 2
    with running_worker():
        rests(waiting, outcome="approved")
        eventually(lambda: reconcile()[0])
    assert findings() == {}


def test_a_case_with_no_workflow_is_repaired_once(policy, underwriter, temporal):
    case = assessed()
    assert not reconcile()[0]
    first_seen = Divergence.objects.get().first_seen
    assert not reconcile()[0]
    assert (findings(), repairs(case)) == ({case.id: "no_workflow"}, [])
    assert Divergence.objects.get().first_seen == first_seen

    assert reconcile("--repair")[0]
    assert reconcile("--repair")[0]
    assert (findings(), repairs(case)) == ({}, ["no_workflow"])
    with running_worker():
        rests(case, status="awaiting_review")
    assert case.reviews.count() == 1


@pytest.mark.parametrize(("end", "ending"), [("terminate", "terminated"), ("cancel", "cancelled")])
def test_a_workflow_ended_under_an_open_case_is_restarted(policy, underwriter, worker, end, ending):
    case = rests(take_in(), status="awaiting_review")
    with_workflow(case, lambda workflow: getattr(workflow, end)())
    eventually(lambda: latest_run(case).ending)
    clean, output = reconcile()
    assert not clean
    assert f"was {ending}" in output
    assert findings() == {case.id: "workflow_ended"}

    assert reconcile("--repair")[0]
    send(rests(case, status="awaiting_review"), underwriter, "approve")
    rests(case, outcome="approved")
    assert (repairs(case), case.decisions.count()) == (["workflow_ended"], 1)


def test_a_workflow_that_failed_is_restarted(policy, worker, monkeypatch):
    async def fail(workflow, case):
        raise ApplicationError("a bug")

    with monkeypatch.context() as patch:
        patch.setattr(CaseWorkflow, "wait_for_people", fail)
        case = rests(take_in(), status="awaiting_review")
    assert "The workflow failed" in reconcile("--repair")[1]
    assert not latest_run(rests(case, status="awaiting_review")).ending


def test_a_command_for_an_ended_workflow_does_not_wait_for_a_pass(policy, underwriter, worker):
    case = rests(take_in(), status="awaiting_review")
    with_workflow(case, lambda workflow: workflow.terminate())
    send(case, underwriter, "approve")
    reaches(case, outcome="approved")
    assert repairs(case) == ["workflow_ended"]


def test_an_effect_that_never_entered_the_history_is_caught_up(policy, underwriter, temporal):
    with running_worker():
        case = rests(take_in(), status="awaiting_review")
    do(case, underwriter, "approve")  # the step commits, and Temporal never hears of it
    assert not reconcile()[0]
    assert findings() == {case.id: "history_behind"}

    assert reconcile("--repair")[0]
    with running_worker():
        eventually(lambda: latest_run(case).ending == "completed")
    assert case.decisions.count() == 1


def test_a_command_whose_delivery_was_lost_is_answered(policy, underwriter, temporal):
    with running_worker():
        case = rests(take_in(), status="awaiting_review")
    send(case, underwriter, "approve")
    Delivery.objects.all().delete()
    assert reconcile("--repair")[0]
    with running_worker():
        reaches(case, outcome="approved")
    assert repairs(case) == ["unanswered_command"]


def test_a_workflow_with_no_case_is_reported_unless_the_case_was_purged(temporal):
    for case_id in ("stray", "purged"):
        with_client(lambda client, case_id=case_id: start_case(client, case_id))
    Tombstone.objects.create(case_id="purged")
    listed("stray", "purged")
    clean, output = reconcile("--repair")
    assert not clean
    assert "import the application again" in output
    assert findings() == {"stray": "no_case"}


def test_a_history_that_cannot_be_read_is_never_restarted(policy, temporal, settings):
    with running_worker():
        case = rests(take_in(), status="awaiting_review")
    with_workflow(case, lambda workflow: workflow.terminate())
    settings.PAYLOAD_KEYS = ["another key"]
    clean, output = reconcile("--repair")
    assert not clean
    assert "UNDERWRITING_PAYLOAD_KEYS" in output
    assert latest_run(case).ending


def test_running_workflows_are_not_listed_among_those_that_ended(policy, worker):
    began = timezone.now()
    waits, ends = (rests(take_in(reference=name), status="awaiting_review") for name in "AB")
    with_workflow(ends, lambda workflow: workflow.terminate())
    listed(waits.id)
    assert with_client(lambda client: cases_ended_since(client, began)) == {ends.id}


def test_a_routine_pass_reads_no_history_of_a_case_that_only_waits(
    policy, temporal, monkeypatch, no_patience
):
    with running_worker():
        cases = [take_in(reference=f"WAITS-{number}") for number in range(4)]
        for case in cases:
            rests(case, status="awaiting_review")
    listed(*(case.id for case in cases))
    read, read_history = [], passes.read_history
    monkeypatch.setattr(
        passes, "read_history", lambda client, id_: read.append(id_) or read_history(client, id_)
    )

    def two_workers_take_a_turn():
        read.clear()
        Reconciliation.objects.update(claimed_until=timezone.now())
        with_client(lambda c: asyncio.gather(Reconciler(c).take_turn(), Reconciler(c).take_turn()))
        return sorted(read)

    passes.last_pass()
    assert two_workers_take_a_turn() == sorted(case.id for case in cases)  # recently changed
    assert two_workers_take_a_turn() == []
    with_workflow(cases[0], lambda workflow: workflow.terminate())
    listed(*(case.id for case in cases[1:]))
    assert two_workers_take_a_turn() == [cases[0].id]
    assert repairs(cases[0]) == ["workflow_ended"]


def test_a_running_worker_rebuilds_a_lost_store_and_pulls_no_credit_again(
    policy, underwriter, gateway, temporal, monkeypatch, tmp_path
):
    monkeypatch.setattr(Reconciliation, "INTERVAL", timedelta(seconds=0.6))
    with Temporal(tmp_path) as server:
        monkeypatch.setenv("TEMPORAL_ADDRESS", server.address)
        with running_worker():
            case = rests(take_in(), status="awaiting_review")
            lost_run = latest_run(case).run_id
            server.kill()
            for file in tmp_path.glob("temporal.db*"):
                file.unlink()
            server.start()
            eventually(lambda: repairs(case) == ["no_workflow"])
            send(rests(case, status="awaiting_review"), underwriter, "approve")
            rests(case, outcome="approved")
            assert latest_run(case).run_id != lost_run
    assert gateway.pulls == {"credit": 1, "income": 1}
    assert Case.objects.get().reviews.count() == 1


def test_the_command_says_when_temporal_is_down(transactional_db, monkeypatch):
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"{HOST}:{free_port()}")
    with pytest.raises(CommandError, match="Temporal cannot be reached"):
        reconcile()
