"""Documents in the record: storing, viewing, withdrawing, the audit trail and the examiner file."""

from datetime import timedelta
from hashlib import sha256
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError, connection, transaction
from django.utils import timezone
from PIL import Image

from tests.documents.steps import packet
from tests.retention.test_purge import later, role, tables_that_mention  # noqa: F401
from tests.support.audit import tamper
from tests.support.cases import advance, assessed, do, in_days
from tests.support.database import at_once, sql
from tests.support.documents.on_case import EMPLOYER, add, confirm, read_all, stub, with_documents
from tests.support.pages import case_page, parsed, signed_in, text_of
from underwriting.cases.documents.keeping import content_of, store_reading, withdraw_document
from underwriting.cases.ownership import DeskRefusal, claim
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.audit.verify import verify_cases
from underwriting.compliance.holds import holds_on, lift_hold, place_hold
from underwriting.compliance.retention.expiry import Retention
from underwriting.compliance.retention.removal import remove_cases
from underwriting.compliance.retention.role import as_purge_role
from underwriting.evidence.documents.found import Reading
from underwriting.models import DocumentFile, UnreadDocument
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.usefixtures("policy")


def upload(user, case, **contents):
    chosen = [SimpleUploadedFile(f"{name}.pdf", content) for name, content in contents.items()]
    address = f"/cases/{case}/documents/add/"
    answer = signed_in(user).post(address, {"file": chosen}, follow=True)
    case.refresh_from_db()
    return text_of(parsed(answer), "main > [role=status]")


def test_a_file_is_stored_unchanged_and_once_and_a_bad_one_loses_no_other(underwriter):
    case, content = assessed(), stub()
    locked = packet(content, change=lambda writer: writer.encrypt("secret"))
    said = upload(underwriter, case, page=b"<script>", good=content, again=content, shut=locked)

    assert "page.pdf was not added. This file is not a PDF" in said
    assert "again.pdf is already here, as document 1." in said
    assert "shut.pdf was not added. This PDF is locked" in said
    [document] = case.documents.all()
    assert content_of(document.id) == content
    event = case.events.get(kind="document_added")
    assert (event.actor, event.data["sha256"]) == ("underwriter", sha256(content).hexdigest())
    assert verify_cases([case.id]) == []


def test_the_same_file_from_several_at_once_is_one_document(transactional_db):
    case, content = assessed(), stub()
    at_once(lambda _: add(case, content), range(3))
    assert case.documents.count() == UnreadDocument.objects.count() == 1


def test_a_closed_case_takes_no_document(underwriter):
    do(case := assessed(), underwriter, "withdraw")
    assert "This case is closed" in upload(underwriter, case, late=stub())
    assert not case.documents.exists()


def test_a_second_reading_is_not_stored(db):
    add(case := assessed(), stub())
    job = str(UnreadDocument.objects.get().id)
    read_all()
    store_reading(job, Reading(problem="Another result."))
    assert case.document_readings.get().result["problem"] == ""
    assert case.events.filter(kind="document_read").count() == 1


def test_no_name_in_a_document_reaches_agent_ops(underwriter):
    case = with_documents(stub(), stub(21, employee="Zebulon Stranger"))
    confirm(underwriter, case)
    withdraw_document(case.id, 2, underwriter, "It is Zebulon Stranger's.")

    assert tables_that_mention("Tamarack") == {"document_readings"}
    assert tables_that_mention("Zebulon") == {"notes"}
    assert tables_that_mention("whitfield-stub") == {"document_files"}


def test_a_page_is_shown_as_a_new_picture_and_the_viewing_is_logged(compliance):
    case, client = with_documents(stub()), signed_in(compliance)
    answer = client.get(f"/cases/{case}/documents/1/pages/1.jpg")

    assert answer["Content-Type"] == "image/jpeg"
    assert Image.open(BytesIO(answer.content)).size == (1700, 2200)
    viewing = case.events.get(kind="viewed")
    assert (viewing.actor, viewing.reason) == ("compliance", "Document 1, page 1.")
    for missing in ("1/pages/0", "1/pages/2", "2/pages/1", f"{2**40}/pages/{2**40}"):
        assert client.get(f"/cases/{case}/documents/{missing}.jpg").status_code == 404


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("UPDATE document_files SET content = content || 'x'", "the file of documents/"),
        ("DELETE FROM document_files", "was removed"),
        ("UPDATE document_readings SET result = '{}'", "was changed"),
        ("UPDATE documents SET withdrawn = true", "the withdrawal of"),
        ("UPDATE documents SET sha256 = 'another'", "was changed"),
    ],
)
def test_the_database_refuses_a_change_and_the_audit_finds_a_forced_one(change, problem):
    case = with_documents(stub())
    if "withdrawn" not in change:  # which is how a document is withdrawn
        with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
            connection.cursor().execute(change)
    assert verify_cases([case.id]) == []
    tamper(change)
    assert any(problem in str(found) for found in verify_cases([case.id]))


def test_withdrawing_removes_the_file_and_its_reading_and_keeps_the_trail_whole(underwriter):
    case, client = with_documents(stub()), signed_in(underwriter)
    address = f"/cases/{case}/documents/1/"
    assert client.post(address + "withdraw/", {"reason": " "}).status_code == 422
    client.post(address + "withdraw/", {"reason": "Meant for LN-9."})

    assert tables_that_mention(EMPLOYER, "whitfield-stub") == set()
    assert not DocumentFile.objects.exists()
    assert client.get(address + "pages/1.jpg").status_code == 404
    assert verify_cases([case.id]) == []
    assert "Meant for LN-9." in text_of(case_page(underwriter, case), "#timeline")
    assert (
        "Its file was removed"
        in examiner_file(case.id, actor="a")[1]["examiner-file.html"].decode()
    )
    add(case, stub())  # It was the right case after all.
    assert case.documents.get(withdrawn=False).number == 2


def test_a_legal_hold_keeps_a_withdrawn_file_for_the_examiner(underwriter):
    case = with_documents(content := stub())
    place_hold(case.id, actor="counsel", reason="Lawsuit")
    assert not withdraw_document(case.id, 1, underwriter, "Wrong case.")

    assert examiner_file(case.id, actor="a")[1]["document-1.pdf"] == content
    assert EMPLOYER not in signed_in(underwriter).get(f"/cases/{case}/documents/").text
    assert verify_cases([case.id]) == []
    with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
        sql("DELETE FROM document_files")


def test_a_withdrawn_file_goes_when_the_last_hold_is_lifted(underwriter):
    case = with_documents(stub(employer="Wrong Firm"), stub())
    for reason in ("Lawsuit", "Inquiry"):
        place_hold(case.id, actor="counsel", reason=reason)
    withdraw_document(case.id, 1, underwriter, "Wrong case.")
    first, last = holds_on(case)

    lift_hold(case.id, first, actor="counsel", reason="Settled")
    assert case.document_files.count() == 2
    lift_hold(case.id, last, actor="counsel", reason="Closed")
    assert (case.document_files.count(), tables_that_mention("Wrong Firm")) == (1, set())
    assert verify_cases([case.id]) == []
    assert "the file of document 1 is removed" in text_of(case_page(underwriter, case), "#timeline")


def test_withdrawing_a_counted_document_undoes_the_verification(underwriter, underwriter2):
    confirm(underwriter, case := with_documents(stub()))
    with pytest.raises(DeskRefusal, match="belongs to underwriter"):
        withdraw_document(case.id, 1, underwriter2, "Wrong case.")
    withdraw_document(case.id, 1, underwriter, "Wrong case.")
    advance(case)

    facts = case.reviews.get(round=3).policy_check.facts
    assert (facts.verified_annual_income, facts.income_verification) == (None, "unverified")


def test_a_document_that_a_loan_rests_on_stays(underwriter, supervisor):
    confirm(underwriter, case := with_documents(stub()))
    do(case, underwriter, "approve")
    with pytest.raises(DeskRefusal, match="Confirmed income rests on"):
        withdraw_document(case.id, 1, supervisor, "Tidying up.")


def test_a_purge_takes_the_documents_but_not_from_a_held_case(role, underwriter, later):  # noqa: F811
    gone, held = with_documents(stub(), reference="GONE"), with_documents(stub(), reference="HELD")
    add(gone, stub(21))
    for case in (gone, held):
        do(case, underwriter, "withdraw")
    place_hold(held.id, actor="counsel", reason="Lawsuit")
    later()
    with as_purge_role():
        remove_cases([gone.id, held.id], Retention(25), actor="test")

    assert [stored.case_id for stored in DocumentFile.objects.all()] == [held.id]
    assert not {name for name in tables_that_mention(gone.id) if "document" in name}


@pytest.fixture
def waiting(underwriter):
    case = assessed(received_on=in_days(-20))
    claim(case.id, underwriter)
    do(case, underwriter, "ask_applicant", items=["A pay stub"], respond_by=in_days(10))
    return case


def test_a_document_brings_a_waiting_case_back_to_its_owner(waiting):
    add(waiting, stub(), stub(21))
    assert waiting.delivery.signal == "wake"
    advance(waiting)

    assert (waiting.status, waiting.round, waiting.owner) == ("awaiting_review", 2, "underwriter")
    assert (waiting.notice_owed, waiting.due_on) == ("", in_days(30))


def test_a_document_after_the_last_day_is_kept_and_brings_nothing_back(waiting):
    with open_case(waiting.id) as file:
        file.case.wake_at = timezone.now() - timedelta(seconds=1)
    add(waiting, stub())
    advance(waiting)
    assert (waiting.outcome, waiting.documents.count()) == ("incomplete", 1)


def test_a_document_leaves_a_counteroffer_standing(underwriter):
    terms = {"amount": 9000, "term_months": 36, "respond_by": in_days(10)}
    do(case := assessed(), underwriter, "counteroffer", reasons=["delinquency"], **terms)
    add(case, stub())
    assert do(case, underwriter, "accept_offer").status == "accepted"
