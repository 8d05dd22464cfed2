"""A real dump, restored under a Temporal that has gone on since."""

import threading

from django.db.models import Q
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest

from tests.bureau.steps import APPLICATION, step
from tests.support.cases import eventually, reaches, send, take_in
from tests.support.commands import manage
from tests.support.recovery import events, findings, latest_run, reconcile, rests
from tests.support.restoring import postgres_tool, restored
from tests.support.worker import (
    WorkerProcess,
    running_worker,
    with_client,
    with_workflow,
)
from underwriting.compliance.restores import confirm_holds, holds_need_checking
from underwriting.embedded.samples import load_starter_policy
from underwriting.models import Case, Command, Decision, Delivery, EventKind, Lane
from underwriting.record import deliveries
from underwriting.record.workflow_ids import workflow_id
from workflows.client import start_case


def test_every_difference_after_a_restore_is_repaired_or_reported(
    underwriter, supervisor, temporal, tmp_path
):
    load_starter_policy()
    names = ("untouched", "approved", "sent-back", "hurried", "rushed")
    with running_worker():
        cases = [take_in(reference=name) for name in names]
        untouched, approved, sent_back, hurried, rushed = (
            rests(case, status="awaiting_review") for case in cases
        )
        assert reconcile()[0]
    queued = take_in(reference="queued")
    postgres_tool("pg_dump", "--format=custom", f"--file={tmp_path / 'dump'}")

    with running_worker():
        later = take_in(reference="later")
        for case in (approved, hurried, rests(later, status="awaiting_review")):
            send(case, underwriter, "approve")
            rests(case, outcome="approved")
        for case in (sent_back, rushed):
            send(case, underwriter, "request_more_info")
            rests(case, round=2, status="awaiting_review")
        rests(queued, status="awaiting_review")

    with restored(tmp_path / "dump"):
        assert not Decision.objects.exists()
        confirm_holds(actor="compliance")  # which leaves it like a restored snapshot of the disk
        assert not holds_need_checking()
        expected = {case.id: "lost_decision" for case in (approved, sent_back, hurried, rushed)}
        expected |= {later.id: "no_case", queued.id: "projection_behind"}
        eventually(lambda: not reconcile()[0] and findings() == expected, "every finding")
        assert holds_need_checking()
        confirm_holds(actor="compliance")
        assert not reconcile()[0]
        assert not holds_need_checking()  # The same findings are no news.

        # Someone decides again before any repair: under an ended workflow, and a running one.
        rushed.refresh_from_db()
        too_soon = [send(case, underwriter, "approve") for case in (hurried, rushed)]
        assert [command.status for command in too_soon] == ["pending", "pending"]
        with running_worker():
            for case in (hurried, rushed):
                rests(case, blocked_on="diverged")
            assert not reconcile("--repair")[0]
            for case in (approved, sent_back):
                rests(case, blocked_on="diverged", round=1)
            rests(queued, status="awaiting_review")
            clean, output = reconcile("--repair")
            assert not clean
            assert output.count("A supervisor finds out") == 4
            assert not untouched.events.filter(kind=EventKind.REPAIRED).exists()
            assert approved.events.filter(kind=EventKind.REPAIRED).count() == 1
            assert Command.objects.filter(status="rejected").count() == len(too_soon)
            assert not Decision.objects.exists()

            # The lost application comes back, and is not decided a second time either.
            later = rests(take_in(reference="later"), blocked_on="diverged")
            assert send(approved, underwriter, "retry").status == "rejected"
            for case in (approved, hurried, rushed, later):
                send(case, supervisor, "cancel")
                rests(case, status="cancelled")
            send(sent_back, supervisor, "retry")
            rests(sent_back, status="awaiting_review", round=2)
            assert latest_run(sent_back).decisions_seen == 0
            assert reconcile()[0]
            reaches(untouched, status="awaiting_review", round=1)


def test_a_report_ordered_since_the_backup_is_not_ordered_again_unasked(
    underwriter, bureau, temporal, tmp_path
):
    load_starter_policy()
    bureau.polls_until_ready = 0
    case = take_in(APPLICATION)
    postgres_tool("pg_dump", "--format=custom", f"--file={tmp_path / 'dump'}")
    with running_worker():
        rests(case, status="awaiting_review")

    with restored(tmp_path / "dump"), running_worker():
        rests(case, blocked_on="credit_order")
        assert "restored from a backup" in case.blocked_detail
        assert len(bureau.orders) == 1
        send(case, underwriter, "order_again")
        reaches(case, status="awaiting_review")
        assert len(bureau.orders) == 2


def delete_workflow(case):
    async def delete(client):
        execution = WorkflowExecution(workflow_id=workflow_id(case.id))
        await client.workflow_service.delete_workflow_execution(
            DeleteWorkflowExecutionRequest(namespace=client.namespace, workflow_execution=execution)
        )

    with_client(delete)
    eventually(lambda: not latest_run(case), "the workflow to go")


def test_an_order_that_died_with_its_worker_is_not_repeated_after_a_restore(
    bureau, temporal, tmp_path, settings
):
    """Each case reaches its order again in another way. The last had not yet sent one."""
    load_starter_policy()
    names = ("retried", "out-of-attempts", "terminated", "deleted", "entered-again", "unsent")
    ssns = {name: f"66600000{number}" for number, name in enumerate(names)}

    def enter(name):
        return take_in(APPLICATION, reference=name, ssn=ssns[name])

    def orders():
        return {name: bureau.orders_for(ssn) for name, ssn in ssns.items()}

    _, out_of_attempts, terminated, deleted = backed_up = [enter(name) for name in names[:4]]
    unsent = enter("unsent")
    for case in (*backed_up, unsent):
        assert step(case)  # So the backup has all that its workflow will hear of.
    Delivery.objects.filter(case=unsent).delete()
    postgres_tool("pg_dump", "--format=custom", f"--file={tmp_path / 'dump'}")

    enter("entered-again")
    attempts, settings.TOOL_ATTEMPTS = settings.TOOL_ATTEMPTS, 1
    with_client(lambda client: start_case(client, out_of_attempts.id))
    settings.TOOL_ATTEMPTS = attempts
    dead, bureau.polls_until_ready = threading.Event(), 0
    bureau.after["Submit"] = lambda: dead.wait(60) and None
    with WorkerProcess(tmp_path, GATEWAY_CONCURRENCY=5, **bureau.settings) as process:
        eventually(lambda: len(bureau.orders) == 5, "every turn to be taken by an order")
        with_client(lambda client: start_case(client, unsent.id))
        eventually(lambda: events(unsent, "activity_task_scheduled"))
        process.kill()
    dead.set()
    assert orders() == dict.fromkeys(names, 1) | {"unsent": 0}
    with_workflow(terminated, lambda workflow: workflow.terminate())
    delete_workflow(deleted)

    with restored(tmp_path / "dump"):
        reconcile("--repair")
        assert terminated.events.filter(kind=EventKind.REPAIRED).exists()
        ordered = [*backed_up, enter("entered-again")]
        with running_worker():
            reaches(out_of_attempts, evidence_failures=1)
            deliveries.send(out_of_attempts.id, Lane.FORM)  # its next try, without the wait
            at_rest = Q(status="awaiting_review") | Q(blocked_on="credit_order")
            eventually(lambda: not Case.objects.exclude(at_rest), "every case to rest")
        assert orders() == dict.fromkeys(names, 1)
        for case in ordered:
            assert "restored from a backup" in reaches(case, status="blocked").blocked_detail
        reaches(unsent, status="awaiting_review")
        manage("verify_audit")
