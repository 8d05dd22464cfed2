"""An order is billed each time that it arrives. The stand-in counts them."""

import asyncio
import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from temporalio.service import RPCError, RPCStatusCode, WorkflowService

from tests.bureau.steps import APPLICATION, NOOR, attach, make, report_on, step, work
from tests.support.cases import eventually, reaches, send, take_in
from tests.support.commands import manage
from tests.support.pages import Form, case_page, signed_in, text_of
from tests.support.recovery import database_down, events, reconcile
from tests.support.smartapi import SSN, XML
from tests.support.worker import running_worker, with_client
from underwriting.agent.advancing import Advancer
from underwriting.embedded import synthetic_reports as synthetic
from underwriting.embedded.ports import free_port
from underwriting.evidence import bureau_reports
from underwriting.evidence.smartapi.provider import SmartApi
from underwriting.evidence.waiting import PATIENCE
from underwriting.lending.people import Identifiers, Person
from underwriting.models import Applicant, Case, Delivery, EventKind
from underwriting.plumbing.capped import Caps
from underwriting.record.applicants import set_identifiers
from underwriting.record.casefile import open_case
from underwriting.record.messages import CallResult
from workflows.order_tally import tally_id, write_tally


@pytest.fixture
def case(policy, bureau):
    return take_in(APPLICATION)


@pytest.fixture
def in_doubt(case, bureau):
    bureau.after["Submit"] = lambda: (502, b"", {})
    work(case)
    bureau.after.clear()
    assert (case.blocked_on, len(bureau.orders)) == ("credit_order", 1)
    return case


def test_a_real_worker_orders_once_and_polls_on_a_timer(case, bureau, worker):
    reaches(case, status="awaiting_review")
    assert (len(bureau.orders), bureau.polls.total()) == (1, 2)
    assert (case.credit_score, case.recommendation) == (755, "approve")
    assert case.events.get(kind=EventKind.ORDERED).data["vendor_id"] == "900001"
    assert not case.events.filter(kind=EventKind.BLOCKED)
    assert reconcile()[0]
    manage("verify_audit")


@pytest.mark.parametrize(
    "fault", ["bureau", "describe_workflow_execution", "start_workflow_execution"]
)
def test_an_order_that_was_held_back_is_not_taken_for_one_that_a_restore_lost(
    case, bureau, temporal, underwriter, monkeypatch, fault
):
    bureau.polls_until_ready, faults = 0, [fault]
    if fault == "bureau":
        bureau.before["Submit"] = lambda: faults and faults.pop() and (429, b"", {})
    else:
        ask = getattr(WorkflowService, fault)

        async def fails_once(service, request, **options):
            answer = await ask(service, request, **options) if "start" in fault else None
            if faults and tally_id(case.id) in str(request):
                raise RPCError(faults.pop(), RPCStatusCode.UNAVAILABLE, b"")
            return answer or await ask(service, request, **options)

        monkeypatch.setattr(WorkflowService, fault, fails_once)
    with running_worker():
        reaches(case, status="awaiting_review")
        assert (faults, len(bureau.orders)) == ([], 1)
        send(case, underwriter, "request_more_info", refresh=["credit"])
        reaches(case, status="awaiting_review", round=2)
    assert len(bureau.orders) == 2


def test_nothing_is_ordered_while_temporals_count_cannot_be_read(case, bureau, temporal, settings):
    keys, settings.PAYLOAD_KEYS = settings.PAYLOAD_KEYS, ["a key that was dropped too soon"]
    with_client(lambda client: write_tally(client, case.id, 1))
    settings.PAYLOAD_KEYS, settings.TOOL_ATTEMPTS = keys, 1
    with running_worker():
        reaches(case, blocked_on="evidence")
    assert ("cannot be read" in case.blocked_detail, bureau.requests) == (True, [])


def test_a_login_that_may_not_read_the_count_orders_nothing_and_says_why(
    case, bureau, temporal, settings, monkeypatch
):
    async def refuse(service, request, **options):
        raise RPCError("Request unauthorized.", RPCStatusCode.PERMISSION_DENIED, b"")

    monkeypatch.setattr(WorkflowService, "describe_workflow_execution", refuse)
    settings.TOOL_ATTEMPTS = 1
    with running_worker():
        reaches(case, blocked_on="evidence")
    assert ("PERMISSION_DENIED" in case.blocked_detail, bureau.requests) == (True, [])


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("arrives", [True, False])
def test_an_attempt_that_was_given_up_for_dead_wakes_the_case_when_it_ends(case, bureau, arrives):
    [call] = step(case)

    def meanwhile():
        make(call)  # Temporal's next attempt
        step(case)
        connection.close()
        return None if arrives else (429, b"", {})

    bureau.before["Submit"] = meanwhile
    make(call)
    bureau.before.clear()
    assert "cut off" in case.blocked_detail
    assert Delivery.objects.filter(case=case).exists()
    assert (work(case).status, len(bureau.orders)) == ("awaiting_review", 1)


def test_a_report_that_cannot_be_stored_is_asked_for_again(case, bureau, temporal):
    bureau.polls_until_ready, asked, may_answer = 0, threading.Event(), threading.Event()
    bureau.after["StatusQuery"] = lambda: asked.set() or (may_answer.wait(60) and None)
    with running_worker():
        assert asked.wait(60)
        with database_down():
            may_answer.set()
            eventually(lambda: events(case, "activity_task_failed"))
        reaches(case, status="awaiting_review")
    assert (len(bureau.orders), bureau.polls.total(), case.bureau_reports.count()) == (1, 2, 1)


@pytest.mark.parametrize("dies_after", ["prepare", "perform", "store"])
@pytest.mark.parametrize("during", ["order", "poll", "last poll"])
def test_a_worker_that_dies_at_any_point_never_orders_twice(case, bureau, during, dies_after):
    bureau.polls_until_ready = int(during == "poll")
    [call] = step(case)
    if during != "order":
        make(call)
        [call] = step(case)
    make(call, dies_after=dies_after)
    make(call)  # Temporal's next attempt
    work(case)

    is_unknown = during == "order" and dies_after != "store"
    assert len(bureau.orders) == (0 if (during, dies_after) == ("order", "prepare") else 1)
    assert case.blocked_on == ("credit_order" if is_unknown else "")
    assert case.bureau_reports.count() == (not is_unknown)


@pytest.mark.parametrize(
    "reply",
    [
        (500, b"", {}),
        (302, b"", {"Location": "/"}),
        (200, b"<html>Sorry", XML),
        (200, synthetic.status_reply("New"), XML),
        (200, synthetic.status_reply("Error", description=f"Bad SSN {SSN} for WHITFIELD"), XML),
    ],
    ids=range(5),
)
def test_an_unclear_or_failed_order_waits_for_a_person(case, bureau, engineer, reply):
    bureau.after["Submit"] = lambda: reply
    work(case)
    send(case, engineer, "retry")
    work(case)
    assert (case.blocked_on, len(bureau.orders)) == ("credit_order", 1)
    assert not Delivery.objects.exists()
    assert SSN[-4:] not in case.blocked_detail
    assert "WHITFIELD" not in case.blocked_detail


@pytest.mark.parametrize("fault", ["no connection", "login", "429"])
def test_an_order_that_surely_never_arrived_is_sent_again(case, bureau, settings, fault):
    if fault == "no connection":
        settings.SMARTAPI_URL = f"http://127.0.0.1:{free_port()}/"
    elif fault == "login":
        settings.SMARTAPI_PASSWORD = "wrong"
    else:
        bureau.before["Submit"] = lambda: (429, b"", {})
    assert work(case).blocked_on == "evidence"
    bureau.before.clear()
    for name, value in bureau.settings.items():
        setattr(settings, name, value)
    assert (work(case).status, len(bureau.orders)) == ("awaiting_review", 1)


def test_a_poll_that_fails_is_repeated_and_the_order_is_not(case, bureau):
    bureau.before["StatusQuery"] = lambda: (503, b"", {})
    assert work(case).blocked_on == "evidence"
    bureau.before.clear()
    assert (work(case).status, len(bureau.orders)) == ("awaiting_review", 1)


def test_a_report_that_never_comes_lets_a_person_step_in(case, bureau, underwriter):
    bureau.polls_until_ready = 10**6
    make(*step(case))
    Case.objects.update(status_since=case.status_since - PATIENCE - timedelta(seconds=1))
    assert "still not ready" in work(case).blocked_detail
    assert "Order the report again" in text_of(case_page(underwriter, case), "#decide")


def test_a_long_wait_is_not_held_against_a_later_round(case, bureau, underwriter):
    work(case)
    Case.objects.update(milliseconds_by_status={"running": 3_600_000})
    bureau.polls_until_ready = 2
    send(case, underwriter, "request_more_info", refresh=["credit"])
    assert (work(case).round, case.status, len(bureau.orders)) == (2, "awaiting_review", 2)


def test_a_report_that_was_given_up_on_is_kept_and_weighed(case, bureau, underwriter):
    bureau.polls_until_ready = 0
    make(*step(case))
    [poll], provider = step(case), SmartApi()
    with open_case(case.id) as file:
        request = provider.prepare(file, poll)
    report = asyncio.run(provider.perform(poll, request))
    step(case, CallResult(call=poll, failure="no answer in time"))
    send(case, underwriter, "take")
    assert (work(case).status, case.credit_score) == ("awaiting_review", None)

    Advancer({"credit": provider}).store_and_go_on(poll, report)

    assert (work(case).round, case.reviews.get(round=2).missing_evidence) == (2, [])
    assert (case.credit_score > 0, len(bureau.orders)) == (True, 1)


def test_a_person_may_order_again_knowingly(in_doubt, bureau, underwriter):
    assert "may have been billed" in text_of(case_page(underwriter, in_doubt), ".banner")
    for _ in range(2):
        send(in_doubt, underwriter, "order_again", command_id="one-click")
        work(in_doubt)
    assert (in_doubt.status, len(bureau.orders)) == ("awaiting_review", 2)


def test_a_person_may_attach_the_report_instead(in_doubt, bureau, underwriter):
    assert attach(underwriter, in_doubt, report_on(scores=(701, 702, 703))).status_code == 302
    assert (work(in_doubt).credit_score, len(bureau.orders)) == (702, 1)


def test_going_on_without_it_orders_nothing_in_the_next_round(in_doubt, bureau, underwriter):
    send(in_doubt, underwriter, "take")
    assert work(in_doubt).reviews.get().missing_evidence == ["credit"]
    send(in_doubt, underwriter, "request_more_info")
    assert (work(in_doubt).blocked_on, len(bureau.orders)) == ("credit_order", 1)


def test_asking_for_a_fresh_report_orders_one(case, bureau, underwriter):
    for refresh, orders in (([], 1), (["credit"], 2)):
        send(work(case), underwriter, "request_more_info", refresh=refresh)
        assert (work(case).status, len(bureau.orders)) == ("awaiting_review", orders)


def test_a_report_about_someone_else_is_not_kept(case, bureau):
    bureau.report = lambda *_: report_on(replace(NOOR, identifiers=Identifiers("666000001")))
    assert "someone else" in work(case).blocked_detail
    assert not case.bureau_reports.exists()


def test_nothing_is_ordered_until_the_ssn_is_given(policy, bureau, underwriter):
    case = work(take_in(APPLICATION, ssn=""))
    assert ("needs an SSN" in case.blocked_detail, bureau.requests) == (True, [])
    form = Form(signed_in(underwriter), f"/cases/{case}/credit/identity/1/", "Save the details")
    assert form.send(ssn="666-12-345", reason="The card").status_code == 422
    assert form.send(ssn="666-12-3456", reason="The card").status_code == 302
    assert Delivery.objects.filter(case=case).exists()
    assert (work(case).status, bureau.orders_for(SSN)) == ("awaiting_review", 1)
    manage("verify_audit")


def test_one_order_carries_both_applicants(case, bureau):
    second = Person("Ira Whitfield", APPLICATION.applicant_address, Identifiers("666000002"))
    with open_case(case.id) as file:
        row = Applicant(
            id="second", case=case, position=2, name=second.name, address=second.address
        )
        set_identifiers(row, second.identifiers)
        file.add(row)
    work(case)
    [people] = bureau.orders.values()
    assert [person.identifiers.ssn for person in people] == [SSN, "666000002"]
    assert len(case.bureau_reports.get().credit_lines.borrowers) == 2


def test_a_report_that_is_too_costly_to_read_waits_for_a_person(case, bureau, monkeypatch):
    monkeypatch.setattr(bureau_reports, "READING", Caps(megabytes=512, seconds=1))
    scores = b"<CREDIT_SCORE/>" * 30_000 + b"</CREDIT_SCORES>"
    bureau.after["StatusQuery"] = lambda: (
        200,
        report_on().replace(b"</CREDIT_SCORES>", scores),
        XML,
    )

    assert work(case).blocked_on == "credit_order"
    assert "takes more than the limit of 1 s" in case.blocked_detail
