"""Checking the chains against the rows that they vouch for. It locks nothing and writes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from django.db.models import Model

from underwriting.compliance.audit.roll_call import roll_call
from underwriting.compliance.audit.snapshot import snapshot
from underwriting.compliance.audit.upgraded import status_at_upgrade
from underwriting.compliance.audit.walk import Problem, Walk, rows_named_by
from underwriting.models import (
    Applicant,
    BureauReport,
    Case,
    Command,
    Decision,
    Document,
    DocumentFile,
    DocumentReading,
    Event,
    EventKind,
    Installation,
    Message,
    Note,
    Notice,
    NoticeFacts,
    OwnText,
    PolicyVersion,
    QualityAnswer,
    QualityFinding,
    QualityReview,
    Review,
    StatusChange,
    ToolCall,
    TypedCommand,
)
from underwriting.plumbing.paging import pages
from underwriting.plumbing.prepared import all_rows, execute, rows_among
from underwriting.record.chain import row_name
from underwriting.record.encryption import CannotDecrypt, decrypt
from underwriting.record.signatures import signer_of

BATCH = 200
INSTALLATION = "The installation's chain"

# Each row of these belongs to a case, and an event of that case must vouch for it.
VOUCHED: tuple[type[Model], ...] = (
    *(Applicant, ToolCall, Message, Review, Command, Decision),
    *(BureauReport, Note, NoticeFacts, Notice, Document, DocumentFile, DocumentReading),
    *(QualityReview, QualityAnswer, QualityFinding, StatusChange, OwnText),
)

# Postgres works it out, so that no file is fetched.
_SHA256_OF_FILES = (
    "SELECT id, encode(sha256(content), 'hex') FROM document_files WHERE case_id = ANY (%s)"
)


def verify_all(on_progress: Callable[[int], None] = lambda cases: None) -> Iterator[Problem]:
    yield from roll_call()
    yield from _verify_installation()
    for page in pages(Case.objects.only("id"), by="id", size=BATCH):
        yield from verify_cases([case.id for case in page])
        on_progress(len(page))


def verify_cases(ids: list[str]) -> list[Problem]:
    return [Problem(f"Case {case.reference}", what) for case, what in _problems_of(ids)]


def broken_cases(ids: list[str]) -> set[str]:
    batches = (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
    return {case.id for batch in batches for case, _ in _problems_of(batch)}


def _problems_of(ids: list[str]) -> list[tuple[Case, str]]:
    events, held = defaultdict(list), defaultdict[str, list[Any]](list)
    with snapshot():
        cases = rows_among(Case, "id", ids)
        for event in all_rows(Event, "WHERE case_id = ANY (%s) ORDER BY number, id", ids):
            events[event.case_id].append(event)
        for model in VOUCHED:
            without = ("content",) if model is DocumentFile else ()
            for row in rows_among(model, "case_id", ids, without=without):
                held[row.serializable_value("case_id")].append(row)
        commands = {row.pk: row for row in chain(*held.values()) if isinstance(row, Command)}
        for typed in rows_among(TypedCommand, "command_id", commands):
            held[commands[typed.pk].case_id].append(typed)
        hashes = dict(execute(_SHA256_OF_FILES, ids))
    return [
        (case, what)
        for case in cases
        for what in _case_problems(case, events[case.id], held[case.id], hashes)
    ]


def verify_policy(version: PolicyVersion) -> list[Problem]:
    """Whether a version is as the event of its publication left it."""
    name = row_name(version)
    published = Event.objects.filter(
        case=None, kind=EventKind.POLICY_PUBLISHED, covers__has_key=name
    )
    digests = {str(event.covers[name]) for event in published}
    if any(signer_of(digest, lambda signer: signer.row_digest(version)) for digest in digests):
        return []
    return [Problem(str(version), "it is not what was published")]


def _case_problems(
    case: Case, events: Sequence[Event], held: list[Model], file_hashes: Mapping[str, str]
) -> Iterator[str]:
    # A command is vouched for with its verdict, so the one that is pending has no event yet.
    pending = {row.pk for row in held if _is_pending(row, case)}
    settled = [
        row for row in held if not (isinstance(row, Command | TypedCommand) and row.pk in pending)
    ]
    walk = Walk({row_name(row): row for row in (case, *settled)}, _removed_on_purpose(case, events))
    yield from walk.follow(events)
    if status := status_at_upgrade(events):
        changes = (row for row in held if isinstance(row, StatusChange))
        if first := next((it for it in changes if (it.sequence, it.status) == (1, status)), None):
            walk.vouched.add(row_name(first))
        else:
            yield f"its first status change, to {status}, was changed or removed"
    yield from walk.finish(case)
    yield from _misdated_notices(held, events)
    yield from _unrecorded_corrections(held, events)
    yield from _unreadable(held)
    yield from _altered_documents(held, events, file_hashes)


def _withdrawals(events: Sequence[Event]) -> list[dict[str, Any]]:
    return [
        event.data
        for event in events
        if event.kind == EventKind.DOCUMENT_WITHDRAWN and isinstance(event.data, dict)
    ]


def _removed_on_purpose(case: Case, events: Sequence[Event]) -> set[str]:
    """The files and readings of withdrawn documents."""
    return {
        row_name(model(id=Document.id_for(case.id, withdrawal.get("document", 0))))
        for withdrawal in _withdrawals(events)
        if withdrawal.get("removed")
        for model in (DocumentFile, DocumentReading)
    }


def _altered_documents(
    held: list[Model], events: Sequence[Event], file_hashes: Mapping[str, str]
) -> Iterator[str]:
    """Checks each document's file against its SHA-256, and its withdrawal against the events.

    The document's own digest covers neither.
    """
    withdrawn = [withdrawal.get("document") for withdrawal in _withdrawals(events)]
    for document in held:
        if isinstance(document, Document):
            if file_hashes.get(document.id, document.sha256) != document.sha256:
                yield f"the file of {row_name(document)} was changed"
            if document.withdrawn != (document.number in withdrawn):
                yield f"the withdrawal of {row_name(document)} is not as recorded"


def _is_pending(row: Model, case: Case) -> bool:
    return isinstance(row, Command) and row.id == case.pending_command_id and not row.settled_at


def _unreadable(held: list[Model]) -> Iterator[str]:
    """Checks that encrypted values can be read. No event covers their keys, which can rotate."""
    for row in held:
        try:
            if isinstance(row, Applicant) and row.identifiers:
                decrypt(row.wrapped_key, row.identifiers)
            elif isinstance(row, BureauReport) and row.original:
                decrypt(row.wrapped_key, row.original)
        except CannotDecrypt as why:
            yield f"{row_name(row)} cannot be decrypted: {why}"


def _misdated_notices(held: list[Model], events: Sequence[Event]) -> Iterator[str]:
    """Checks each notice's sending against its event, as the notice's digest does not cover it."""
    sent = {
        event.data.get("notice"): (event.data.get("sent_on"), event.data.get("method"), event.actor)
        for event in events
        if event.kind == EventKind.NOTICE_SENT and isinstance(event.data, dict)
    }
    for notice in held:
        if isinstance(notice, Notice):
            stored = notice.sent_on and (str(notice.sent_on), notice.sent_method, notice.sent_by)
            if stored != sent.get(notice.id):
                yield f"the sending of {row_name(notice)} is not as recorded"


def _unrecorded_corrections(held: list[Model], events: Sequence[Event]) -> Iterator[str]:
    """Each correction needs an event of its own, or a later one would vouch for a forged one."""
    recorded = [e for e in events if e.kind == EventKind.APPLICANT_CORRECTED]
    for applicant in held:
        if isinstance(applicant, Applicant):
            name = row_name(applicant)
            numbers = [e.number for e in recorded if name in rows_named_by(e)]
            if _correction_events(applicant) != numbers:
                yield f"the corrections of {name} are not as recorded"


def _correction_events(applicant: Applicant) -> list[int] | None:
    with suppress(TypeError, KeyError):
        return [correction["event"] for correction in applicant.corrections]
    return None


def _verify_installation() -> Iterator[Problem]:
    own = Event.objects.filter(case=None).order_by("number", "id")
    with snapshot():
        installation = Installation.objects.filter(pk=Installation.ID).first() or Installation()
        ids = list(own.values_list("id", flat=True))
        walk = Walk({row_name(version): version for version in PolicyVersion.objects.all()})
    for start in range(0, len(ids), BATCH):
        events = own.filter(id__in=ids[start : start + BATCH])
        yield from (Problem(INSTALLATION, what) for what in walk.follow(events))
    yield from (Problem(INSTALLATION, what) for what in walk.finish(installation))
