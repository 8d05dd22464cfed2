"""The day's mail: issuing every notice that is ready as one batch, and marking the batch sent.

Each letter has a transaction of its own. So a locked case holds up no other, and a batch that is
interrupted keeps what it had issued and can go on from there.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from underwriting.models import Case, MailBatch, Notice, SendingMethod, User
from underwriting.notices import issuing
from underwriting.notices.compose import Blocked
from underwriting.notices.draft import (
    AWAIT_AN_ANSWER,
    Draft,
    all_awaiting_dispatch,
    answered_on,
    awaiting_dispatch,
    owed_key,
    owed_to,
)
from underwriting.notices.loading import drafts_owed_by
from underwriting.plumbing.prepared import row_by_key
from underwriting.record.chain import MissingAuditKey
from underwriting.record.impatient import CaseLocked, giving_up

MOST_IN_A_BATCH = 250  # so that issuing one is over long before a proxy gives up on the request
MOST_CASES_LOOKED_AT = 10_000
BUSY = "Something else was changing the case. Try again in a moment."
NOT_READY = "The mail page says what is missing."
PERHAPS_UNPRINTED = (
    "Its case was blocked, so the PDF may have lacked it. Download it again, and mail one copy."
)

Problems = list[tuple[str, str]]  # a case's reference, and why its letter was left out


class Owed(NamedTuple):
    """The notices that some cases owe, by what is to be done next."""

    ready: list[Draft]
    lacking: list[tuple[Draft, str]]  # each with what stands in its way
    issued: list[tuple[Draft, Notice]]


class BatchedLetter(NamedTuple):
    notice: Notice
    held_back: str  # why it must not go out

    @property
    def is_to_send(self) -> bool:
        return not (self.held_back or self.notice.sent_on)


def owing_cases() -> QuerySet[Case]:
    """The most urgent first, which is the order of their index."""
    owing = Case.objects.exclude(notice_owed="").order_by("due_on", "created_at", "id")
    return owing[:MOST_CASES_LOOKED_AT]


def owed_by(cases: Sequence[Case]) -> Owed:
    owed, waiting = Owed([], [], []), all_awaiting_dispatch(cases)
    for draft in drafts_owed_by(cases):
        if notice := waiting.get((draft.case.id, draft.position)):
            owed.issued.append((draft, notice))
        elif obstacle := draft.obstacle:
            owed.lacking.append((draft, obstacle))
        else:
            owed.ready.append(draft)
    return owed


def issue_batch(user: User, key: UUID) -> tuple[MailBatch | None, Problems]:
    """Starts the batch with this key, or goes on with it. There is none if nothing was ready."""
    found, problems = MailBatch.objects.filter(key=key), Problems()
    if not found.filter(is_complete=True).exists():
        for draft in _all_ready(problems):
            try:
                if not _add_to_batch(draft, user, key):
                    break
            except Blocked as why:
                problems.append((draft.case.reference, str(why)))
        found.filter(is_complete=False).update(is_complete=True, issued_by=user.username)
    return found.first(), problems


def _all_ready(problems: Problems) -> Iterator[Draft]:
    """Lazily, so that a full batch ends the search. Those that are not join `problems`."""
    ids = list(owing_cases().values_list("id", flat=True))
    for start in range(0, len(ids), MOST_IN_A_BATCH):
        some = ids[start : start + MOST_IN_A_BATCH]
        cases = Case.objects.in_bulk(some)
        owed = owed_by([cases[id] for id in some if id in cases])
        problems += [(draft.case.reference, NOT_READY) for draft, _ in owed.lacking]
        yield from owed.ready


def _add_to_batch(draft: Draft, user: User, key: UUID) -> bool:
    """Whether the batch takes more. Raises Blocked."""
    owed = owed_key(draft.case, draft.position)
    with _locked(draft.case.id) as case:
        moved_on = owed not in (owed_key(case, position) for position in owed_to(case))
        if moved_on or awaiting_dispatch(case, draft.position):
            return True  # A colleague came first, and prints it.
        batches = MailBatch.objects.select_for_update(no_key=True)
        batch, _ = batches.get_or_create(key=key, defaults={"issued_by": user.username})
        if batch.is_complete or batch.size >= MOST_IN_A_BATCH:
            return False
        issuing.issue(case.id, user, owed, batch)
        batch.size += 1
        batch.save(update_fields=["size"])
    return True


def letters_in(batch: MailBatch) -> list[BatchedLetter]:
    """In the order of printing. That is by reference, so that one can be found in the pile."""
    found = batch.notices.select_related("case").defer("pdf")
    notices = list(found.order_by("case__reference", "applicant", "number"))
    waiting = set(all_awaiting_dispatch([it.case for it in notices if not it.sent_on]).values())
    return [BatchedLetter(it, _held_back(it, is_waiting=it in waiting)) for it in notices]


def _held_back(notice: Notice, *, is_waiting: bool) -> str:
    case = notice.case
    if notice.sent_on:
        return ""
    if is_waiting:
        return Draft(case, notice.applicant).overtaken if notice.kind in AWAIT_AN_ANSWER else ""
    if answered_on(notice):
        return "The applicant has answered. If it had gone out by then, record that on the case."
    if (notice.review_id, notice.kind) == (case.review_id, case.notice_owed):
        return "It was corrected, or issued again."
    return "The case has moved on."


def note_download(batch: MailBatch, user: User) -> None:
    """So that a colleague can see that the letters may be on paper already."""
    batch.downloaded_by, batch.downloaded_at = user.username, timezone.now()
    batch.save(update_fields=["downloaded_by", "downloaded_at"])


def mark_batch_sent(batch: MailBatch, user: User, method: SendingMethod, day: date) -> Problems:
    """Marks each letter that is fit to send, and returns those that are not."""
    problems = Problems()
    for notice, _ in letters_in(batch):
        if not notice.sent_on:
            try:
                with suppress(Case.DoesNotExist):  # It was obsolete, and is purged.
                    _mark_sent(notice, batch, user, method, day)
            except Blocked as why:
                problems.append((notice.case.reference, str(why)))
    return problems


def _mark_sent(
    notice: Notice, batch: MailBatch, user: User, method: SendingMethod, day: date
) -> None:
    with _locked(notice.case_id) as case:
        is_waiting = notice == awaiting_dispatch(case, notice.applicant)
        if not is_waiting:  # perhaps because a colleague has just marked it
            notice.refresh_from_db(fields=Notice.changing_fields)
        notice.case = case
        if why := _held_back(notice, is_waiting=is_waiting):
            raise Blocked(why)
        # Only a block and its retry move a case and leave the same letter waiting.
        if is_waiting and batch.downloaded_at and case.status_since > batch.downloaded_at:
            raise Blocked(PERHAPS_UNPRINTED)
        if not notice.sent_on:
            issuing.mark_sent(case.id, user, notice.number, method, day)


@contextmanager
def _locked(case_id: str) -> Iterator[Case]:
    """One letter's transaction. Raises Blocked for trouble that need not stop the others."""
    try:
        with giving_up(case_id, after_milliseconds=1000):
            yield row_by_key(Case, case_id, lock=True)
    except MissingAuditKey as error:
        raise Blocked(str(error)) from None
    except CaseLocked:
        raise Blocked(BUSY) from None
