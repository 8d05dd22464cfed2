"""Reading as a workflow of its own, on real Temporal."""

from contextlib import ExitStack
from io import BytesIO

import pytest
from django.utils import timezone
from PIL import Image
from temporalio.service import RPCError

from tests.documents.steps import packet
from tests.support.cases import assessed, eventually, reaches, send
from tests.support.documents.on_case import add, stub
from tests.support.locks import locked
from tests.support.pages import parsed, signed_in, text_of
from tests.support.worker import WorkerProcess, running_worker, with_client
from underwriting.compliance.audit.verify import verify_cases
from underwriting.evidence.documents import files
from underwriting.evidence.documents.found import Reading
from underwriting.models import DatabaseFailure, UnreadDocument
from workflows import documents

pytestmark = pytest.mark.usefixtures("temporal", "policy")


def wait_until_read():
    eventually(lambda: not UnreadDocument.objects.exists(), "the documents to be read")


def workflow_of(job, work):
    name = f"{documents.reading_queue()}-{job.id}"
    return with_client(lambda client: work(client.get_workflow_handle(name)))


def is_being_read(job):
    async def look(client):
        name = f"{documents.reading_queue()}-{job.id}"
        try:
            described = await client.get_workflow_handle(name).describe()
        except RPCError:  # The worker has yet to start it.
            return []
        return [a for a in described.raw_description.pending_activities if a.last_worker_identity]

    return with_client(look)


def test_a_worker_killed_in_the_middle_of_reading_loses_and_doubles_nothing(tmp_path):
    add(case := assessed(), packet(*(stub(7 * weeks) for weeks in range(1, 31))))
    job = UnreadDocument.objects.get()
    with WorkerProcess(tmp_path) as first:
        eventually(lambda: is_being_read(job), "the reading to start")
        first.kill()
    assert not case.document_readings.exists()

    with running_worker():
        workflow_of(job, lambda workflow: workflow.result())

    events = workflow_of(job, lambda workflow: workflow.fetch_history()).events
    assert max(event.activity_task_started_event_attributes.attempt for event in events) == 2
    assert len(case.document_readings.get().result["documents"]) == 30
    assert case.events.filter(kind="document_read").count() == 1
    assert verify_cases([case.id]) == []


def test_a_decision_does_not_wait_for_a_reading(underwriter, monkeypatch):
    asked = []

    def never_ends(content, stop, with_gaps):
        asked.append(content)
        stop.wait()

    monkeypatch.setattr(files, "read_in_background", never_ends)
    add(case := assessed(), stub(), stub(21), stub(35))
    with running_worker():
        eventually(lambda: len(asked) == documents.AT_ONCE)
        send(case, underwriter, "approve")
        reaches(case, outcome="approved")
    assert UnreadDocument.objects.count() == 3


@pytest.mark.usefixtures("limited")
def test_a_locked_case_is_named_and_its_document_is_read_only_once_it_is_free(monkeypatch):
    read = []

    def reads(content, stop, with_gaps):
        read.append(content)
        return Reading(problem="It is blank.")

    def is_read_when_due_again():
        return not UnreadDocument.objects.update(due_at=timezone.now())

    monkeypatch.setattr(files, "read_in_background", reads)
    add(stuck := assessed(reference="STUCK"), first := stub())
    add(free := assessed(reference="FREE"), second := stub(21))
    with ExitStack() as running:
        with locked(stuck):
            running.enter_context(running_worker())
            eventually(DatabaseFailure.objects.filter(case_id=stuck.id, trouble="locked").exists)
            eventually(free.document_readings.exists)
            assert read == [second]
        eventually(is_read_when_due_again)
    assert read == [second, first]


def test_a_file_that_keeps_failing_is_left_for_a_person_to_type(underwriter, monkeypatch, caplog):
    def fails(content, stop, with_gaps):
        raise ValueError("Noor Whitfield")

    monkeypatch.setattr(files, "read_in_background", fails)
    monkeypatch.setattr(documents, "ATTEMPTS", 2)
    add(case := assessed(), stub())
    with running_worker():
        wait_until_read()

    page = parsed(signed_in(underwriter).get(f"/cases/{case}/documents/"))
    assert "It could not be read" in text_of(page, "#worksheet")
    assert page.select_one("[name=d1-0-gross_pay]")
    assert caplog.text.count("Reading a document hit a fault: ValueError") == 2
    assert "Whitfield" not in caplog.text


def test_a_sideways_page_is_shown_upright_with_its_highlights(underwriter):
    case, client = assessed(), signed_in(underwriter)
    add(case, stub(), packet(stub(), change=lambda writer: writer.pages[0].rotate(90)))
    with running_worker():
        wait_until_read()

    sheets = parsed(client.get(f"/cases/{case}/documents/")).select(".sheet")
    upright, turned = (Image.open(BytesIO(client.get(s.img["src"]).content)) for s in sheets)
    assert turned.size == upright.size
    top_left = (0, 0, 850, 300)
    assert turned.crop(top_left).convert("L").getextrema()[0] < 50  # the employer's name
    places = [sheet.select_one("rect[data-figure=gross_pay]") for sheet in sheets]
    for side in ("x", "y", "width", "height"):
        assert float(places[1][side]) == pytest.approx(float(places[0][side]), abs=0.002)
