"""What spares a case work, and what must still hold when it does."""

import threading
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from tests.support.cases import eventually, reaches, send, take_in
from tests.support.recovery import events, latest_run, rests
from tests.support.worker import running_worker
from underwriting.agent import advancing
from underwriting.cases.ownership import record_view
from underwriting.models import Case, Delivery, Source
from underwriting.record import giving_way
from underwriting.record.deliveries import Imports, claim_due
from workflows import dispatcher


def test_the_last_call_to_finish_takes_the_case_further(policy, gateway, model, worker):
    case = rests(take_in(), status="awaiting_review")
    assert case.reviews.get().memo_source == "model"
    assert len(events(case, "marker_recorded")) == 1  # the first `advance`, and no other
    assert latest_run(case).state.revision == case.revision
    assert len(events(case, "timer_started")) == 1  # it will still be escalated


def test_a_fault_in_assessing_loses_no_report(policy, gateway, temporal, monkeypatch):
    assess = advancing.assess

    def fail_once_the_evidence_is_in(file, failures):
        if len(file.tool_calls) == 2:
            raise ZeroDivisionError
        return assess(file, failures)

    monkeypatch.setattr(advancing, "assess", fail_once_the_evidence_is_in)
    with running_worker():
        case = reaches(take_in(), blocked_on="fault")
    assert {call.tool for call in case.tool_calls.all()} == {"credit", "income"}
    assert gateway.pulls == {"credit": 1, "income": 1}


def test_a_case_whose_calls_are_under_way_is_not_reminded(policy, gateway, worker):
    answer = threading.Event()
    gateway.before["credit"] = lambda: answer.wait(60) and None
    case = take_in()
    eventually(lambda: gateway.pulls["credit"])
    reminder_in = Delivery.objects.get(case=case).due_at - timezone.now()
    answer.set()
    assert reminder_in > timedelta(seconds=30)
    reaches(case, status="awaiting_review")


def test_holding_imports_back_does_not_hold_back_the_api(policy):
    imported = [take_in(reference=f"I-{number}", source=Source.IMPORT) for number in range(3)]
    posted = [take_in(reference=f"A-{number}", source=Source.API) for number in range(2)]
    Delivery.objects.update(due_at=F("due_at") - timedelta(minutes=1))  # before the test's now()

    def claimed(imports):
        return {delivery.case_id for delivery in claim_due(imports)}

    assert claimed(Imports.NONE) == {case.id for case in posted}
    assert claimed(Imports.ONE) == {imported[0].id}
    assert claimed(Imports.ALL_THAT_FIT) == {case.id for case in imported[1:]}


def test_an_import_gives_way_while_people_work(policy, underwriter, temporal, monkeypatch):
    monkeypatch.setattr(dispatcher, "GIVE_WAY_SECONDS", 600)
    monkeypatch.setattr(dispatcher, "SLOW_IMPORTS_PER_SECOND", 1 / 600)
    with running_worker():
        case = reaches(take_in(), status="awaiting_review")
        for number in range(3):
            take_in(reference=f"I-{number}", source=Source.IMPORT)
        send(case, underwriter, "approve")
        reaches(case, outcome="approved")
    assert Case.objects.filter(source=Source.IMPORT, status="queued").count() >= 2


def test_an_import_gives_way_to_people_who_only_read(policy, underwriter, temporal, monkeypatch):
    monkeypatch.setattr(dispatcher, "SLOW_IMPORTS_PER_SECOND", 1 / 600)
    monkeypatch.setattr(giving_way, "BUSY_WITHIN", timedelta(hours=1))
    imported = [take_in(reference=f"I-{number}", source=Source.IMPORT) for number in range(3)]
    for _ in range(giving_way.BUSY_VIEWS):
        record_view(imported[0].id, underwriter)
    with running_worker():
        reaches(imported[0], status="awaiting_review")
    assert Case.objects.filter(status="queued").count() == 2


def test_a_fault_in_one_delivery_stops_no_other(policy, temporal, monkeypatch, caplog):
    unlucky, start_case = take_in(reference="UNLUCKY"), dispatcher.start_case

    async def fail_for_one(client, case_id, **options):
        if case_id == unlucky.id:
            raise ZeroDivisionError
        await start_case(client, case_id, **options)

    monkeypatch.setattr(dispatcher, "start_case", fail_for_one)
    with running_worker():
        eventually(lambda: "A delivery hit a fault" in caplog.text)
        reaches(take_in(), status="awaiting_review")
    assert Delivery.objects.filter(case=unlucky).exists()
