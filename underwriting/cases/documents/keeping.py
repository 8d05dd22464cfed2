"""Putting a document on a case, storing what was read in it, and withdrawing it."""

from hashlib import sha256
from typing import Any

from underwriting.cases.actions.items import ASK_APPLICANT
from underwriting.cases.actions.steps import awaited_decision, take_as_complete
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.cases.documents.worksheet import KIND_LABELS
from underwriting.cases.lifecycle import start_round
from underwriting.cases.ownership import DeskRefusal
from underwriting.evidence.documents import files
from underwriting.evidence.documents.found import Reading
from underwriting.models import (
    Document,
    DocumentFile,
    DocumentReading,
    EventKind,
    Lane,
    Role,
    Status,
    UnreadDocument,
    User,
)
from underwriting.plumbing.text import strip_controls
from underwriting.record import deliveries, unread
from underwriting.record.casefile import CaseFile, open_case
from underwriting.record.notes import note_for_next_event

MOST_DOCUMENTS = 100
LONGEST_NAME = 200


def add_document(case_id: str, name: str, content: bytes, *, actor: str) -> tuple[Document, bool]:
    """The document, and whether it is new. Raises Unreadable and DeskRefusal."""
    digest = sha256(content).hexdigest()
    on_case = Document.objects.filter(case_id=case_id, withdrawn=False)
    if earlier := on_case.filter(sha256=digest).first():
        return earlier, False
    facts = files.inspect(content)  # before the lock, since a bad file can take seconds
    with open_case(case_id) as file:
        case = file.case
        if earlier := on_case.filter(sha256=digest).first():
            return earlier, False
        if case.is_closed:
            raise DeskRefusal("This case is closed, so it takes no more documents.")
        if on_case.count() >= MOST_DOCUMENTS:
            raise DeskRefusal(f"A case holds at most {MOST_DOCUMENTS} documents.")
        case.document_count += 1
        document = Document.objects.create(
            id=Document.id_for(case.id, case.document_count),
            case=case,
            number=case.document_count,
            sha256=digest,
            media_type=facts.media_type,
            size_bytes=len(content),
            pages=facts.pages,
            added_by=actor,
        )
        stored = DocumentFile.objects.create(
            id=document.id, case=case, name=strip_controls(name)[:LONGEST_NAME], content=content
        )
        file.log(
            EventKind.DOCUMENT_ADDED,
            actor=actor,
            reason=f"Document {document.number}.",
            covers=[document, stored],
            document=document.number,
            sha256=digest,
        )
        unread.ask_to_read(document)
        _bring_back_to_owner(file, document)
    return document, True


def _bring_back_to_owner(file: CaseFile, document: Document) -> None:
    """If the case waits on the applicant, treats a new document as their answer.

    This happens on upload and not after reading, so that it counts even while no worker runs. A
    conditional approval is only marked, so that it keeps its signatures. A counteroffer is
    unaffected.
    """
    case = file.case
    if case.status != Status.AWAITING_APPLICANT or (
        case.wake_at and case.wake_at <= document.added_at
    ):
        return
    if case.awaits_conditions:
        case.document_came_at = document.added_at
    elif awaited_decision(file).action == ASK_APPLICANT.name:
        take_as_complete(case, document.added_at)
        _assess_again(file, "A document arrived.")


def _assess_again(file: CaseFile, reason: str) -> None:
    start_round(file, reason)
    if not file.case.pending_command_id:  # which has a delivery already
        deliveries.send(file.case.id, Lane.FORM)


def content_of(document_id: str) -> bytes | None:
    content = DocumentFile.objects.filter(pk=document_id).values_list("content", flat=True).first()
    return None if content is None else bytes(content)


def content_to_read(job_id: str) -> bytes | None:
    """None if the document has been read or withdrawn meanwhile."""
    job = UnreadDocument.objects.filter(pk=job_id).first()
    return content_of(job.document_id) if job else None


def store_reading(job_id: str, reading: Reading) -> None:
    """The first reading stands. Its event holds the memo as it then was."""
    waiting = UnreadDocument.objects.filter(pk=job_id)
    if not (job := waiting.select_related("document").first()):
        return
    document = job.document
    with open_case(document.case_id) as file:
        if not waiting.delete()[0]:
            return
        stored = DocumentReading.objects.create(
            id=document.id,
            case=file.case,
            result=_storable(reading.as_json()),
            fingerprints=[each.fingerprint for each in reading.documents if each.fingerprint],
        )
        stored.refresh_from_db()  # vouched for as Postgres spells its numbers
        kinds = ", ".join(dict.fromkeys(KIND_LABELS[each.kind] for each in reading.documents))
        file.log(
            EventKind.DOCUMENT_READ,
            reason=f"Document {document.number}: {reading.problem or kinds + '.'}",
            covers=[stored],
            document=document.number,
            memo=CheckedWorksheet(file).memo_to_store,
        )


def _storable(value: Any) -> Any:
    """A PDF's text may hold characters that Postgres cannot."""
    if isinstance(value, dict):
        return {name: _storable(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return strip_controls(value) if isinstance(value, str) else value


def withdraw_document(case_id: str, number: int, user: User, reason: str) -> bool:
    """Returns whether its file was removed: under a legal hold it is only hidden.

    Raises DeskRefusal. The reason may name a stranger, so it is kept as a note and not masked.
    """
    with open_case(case_id) as file:
        case = file.case
        document = case.documents.filter(number=number, withdrawn=False).first()
        if not document:
            raise DeskRefusal(f"Document {number} is no longer on this case.")
        if not user.has_role(Role.SUPERVISOR):
            if case.is_closed:
                raise DeskRefusal("Only a supervisor withdraws a document from a closed case.")
            if case.owner not in ("", user.username):
                raise DeskRefusal(f"This case belongs to {case.owner}.")
        confirmed = case.income_as_confirmed
        is_counted = confirmed and any(entry.document == number for entry in confirmed.entries)
        if is_counted and case.status != Status.AWAITING_REVIEW:
            raise DeskRefusal(
                "Confirmed income rests on this document, so it can be withdrawn only while the "
                "case awaits review."
            )

        document.withdrawn = True
        document.save(update_fields=["withdrawn"])
        UnreadDocument.objects.filter(document=document).delete()
        if not case.on_hold:
            _remove_file(document)
        file.log(
            EventKind.DOCUMENT_WITHDRAWN,
            note_for_next_event(file, reason),
            actor=user.username,
            document=number,
            removed=not case.on_hold,
        )
        if is_counted:
            case.confirmed_income = {}
            _assess_again(file, "A document that confirmed income rested on was withdrawn.")
        return not case.on_hold


def remove_files_kept_by_hold(case_id: str) -> None:
    """Those of withdrawn documents, once the case's last legal hold is lifted."""
    with open_case(case_id) as file:
        kept = file.case.document_files.values("pk")
        for document in file.case.documents.filter(withdrawn=True, pk__in=kept).order_by("number"):
            _remove_file(document)
            file.log(
                EventKind.DOCUMENT_WITHDRAWN,
                reason=f"The hold is lifted, so the file of document {document.number} is removed.",
                document=document.number,
                removed=True,
            )


def _remove_file(document: Document) -> None:
    DocumentFile.objects.filter(pk=document.id).delete()
    DocumentReading.objects.filter(pk=document.id).delete()
