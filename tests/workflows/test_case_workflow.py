import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from temporalio.client import WorkflowExecutionStatus

from tests.support.cases import eventually, in_days, reaches, send, take_in
from tests.support.recovery import events
from tests.support.worker import (
    WorkerProcess,
    history_of,
    running_worker,
    with_workflow,
)
from underwriting.embedded.samples import BORDERLINE, load_starter_policy
from underwriting.models import Delivery, Source


def test_a_case_goes_from_intake_to_a_decision(policy, underwriter, worker):
    case = reaches(take_in(), status="awaiting_review")
    tools = case.tool_calls.order_by("position").values_list("tool", flat=True)
    assert list(tools) == ["credit", "income", "dti", "policy"]
    assert case.turns.get().input_tokens is None

    send(case, underwriter, "approve")
    reaches(case, status="completed", outcome="approved")
    assert with_workflow(case, lambda workflow: workflow.result())["outcome"] == "approved"
    assert not Delivery.objects.exists()


def test_a_plain_case_has_a_short_history_that_says_nothing(policy, underwriter, worker):
    case = reaches(take_in(BORDERLINE), status="awaiting_review")
    send(case, underwriter, "approve", "Late payment was a bank error.")
    with_workflow(case, lambda workflow: workflow.result())

    history = history_of(case).events
    stored = b"".join(event.SerializeToString() for event in history)
    assert len(history) <= 25
    assert len(stored) < 12_000
    for secret in (b"Reinholt", b"bank error", b"awaiting_review", case.reference.encode()):
        assert secret not in stored


def test_a_worker_killed_after_the_credit_check_does_not_repeat_it(
    policy, underwriter, gateway, temporal, tmp_path
):
    killed = threading.Event()
    gateway.before["income"] = lambda: killed.wait(60) and None
    case = take_in()
    with WorkerProcess(tmp_path, **gateway.settings) as process:
        eventually(lambda: case.tool_calls.exists() and gateway.pulls["income"])
        process.kill()
        assert [call.tool for call in case.tool_calls.all()] == ["credit"]
        killed.set()
        process.start()
        send(reaches(case, status="awaiting_review"), underwriter, "approve")
        reaches(case, outcome="approved")

    assert gateway.pulls == {"credit": 1, "income": 2}
    assert case.attempts.get(activity="income").attempt == 2
    tools = sorted(call.tool for call in case.tool_calls.all())
    assert tools == ["credit", "dti", "income", "policy"]
    assert case.reviews.count() == case.decisions.count() == 1


def test_work_taken_while_no_worker_ran_is_done_when_one_does(policy, supervisor, temporal):
    cancelled, other = take_in(source=Source.IMPORT), take_in(BORDERLINE)
    send(cancelled, supervisor, "cancel")
    with running_worker():
        reaches(cancelled, status="cancelled")
        reaches(other, status="awaiting_review")
    assert not cancelled.tool_calls.exists()


@pytest.mark.parametrize("arguments", [[], ["no-such-command"], [{"action": "approve"}, 7, None]])
def test_a_signal_with_no_stored_command_does_nothing(policy, underwriter, worker, arguments):
    case = reaches(take_in(), status="awaiting_review")
    with_workflow(case, lambda workflow: workflow.signal("wake", args=arguments))
    eventually(lambda: len(events(case, "marker_recorded")) == 2)
    reaches(case, status="awaiting_review", revision=case.revision)

    send(case, underwriter, "approve")
    reaches(case, outcome="approved")


def test_an_overdue_review_is_escalated_and_never_decided(policy, settings, worker):
    settings.REVIEW_OVERDUE_AFTER = timedelta(seconds=0.5)
    case = reaches(take_in(), escalated_at__isnull=False)
    assert case.status == "awaiting_review"
    described = with_workflow(case, lambda workflow: workflow.describe())
    assert described.status == WorkflowExecutionStatus.RUNNING


def test_an_applicants_time_runs_out_across_a_worker_restart(
    policy, underwriter, temporal, monkeypatch
):
    def in_a_moment(day, zone):
        return timezone.now() + timedelta(seconds=5)

    monkeypatch.setattr("underwriting.cases.actions.steps.end_of_day", in_a_moment)
    asked, offered = take_in(), take_in(BORDERLINE)
    terms = {"amount": 9000, "term_months": 36, "reasons": ["delinquency"]}
    with running_worker():
        for case in (asked, offered):
            reaches(case, status="awaiting_review")
        send(asked, underwriter, "ask_applicant", items=["Pay stub"], respond_by=in_days(1))
        send(offered, underwriter, "counteroffer", respond_by=in_days(1), **terms)
        eventually(lambda: all(len(events(c, "timer_started")) == 2 for c in (asked, offered)))

    for case in (asked, offered):
        eventually(lambda case=case: events(case, "timer_fired"))
        reaches(case, status="awaiting_applicant")
    with running_worker():
        reaches(asked, outcome="incomplete", notice_owed="adverse_action")
        reaches(offered, outcome="denied", notice_owed="adverse_action")


def test_a_case_waits_for_a_policy_and_resumes_by_itself(worker):
    case = reaches(take_in(), status="blocked", blocked_on="policy")
    assert case.recommendation == ""
    load_starter_policy()
    assert reaches(case, status="awaiting_review").recommendation == "approve"


def test_a_command_does_not_wait_for_a_slow_provider(policy, underwriter, gateway, worker):
    released = threading.Event()
    gateway.before["credit"] = lambda: released.wait(60) and None
    case = take_in()
    eventually(lambda: gateway.pulls["credit"])
    send(case, underwriter, "withdraw")
    reaches(case, outcome="withdrawn")
    with_workflow(case, lambda workflow: workflow.result())
    released.set()


def test_a_case_without_evidence_is_blocked_and_can_be_taken(policy, underwriter, gateway, worker):
    gateway.before["credit"] = lambda: (404, {}, {})
    case = reaches(take_in(), status="blocked", blocked_on="evidence")
    assert gateway.pulls["credit"] == 1

    send(case, underwriter, "take")
    review = reaches(case, status="awaiting_review").reviews.get()
    assert (review.missing_evidence, review.recommendation) == (["credit"], "refer")
