"""Entering a notice's missing facts, issuing it and marking it sent. Each is safe to repeat."""

from datetime import date

from django.core.exceptions import PermissionDenied
from django.utils import timezone

from underwriting.lending.deadlines import notice_due_after_counteroffer
from underwriting.models import (
    DECIDERS,
    ApiToken,
    Case,
    CreditBureau,
    Decision,
    EventKind,
    MailBatch,
    Notice,
    NoticeFacts,
    NoticeKind,
    Sender,
    SendingMethod,
    User,
    actor_of,
)
from underwriting.notices import pdf
from underwriting.notices.compose import Blocked, compose
from underwriting.notices.draft import (
    AWAIT_AN_ANSWER,
    Draft,
    answered_on,
    awaiting_dispatch,
    owed_key,
    owed_to,
)
from underwriting.notices.facts import Entered
from underwriting.notices.letter import Letter, long_date
from underwriting.notices.loading import drafts_owed_by
from underwriting.notices.owed import about
from underwriting.record.applicants import correct_applicant
from underwriting.record.casefile import CaseFile, open_case


def may_send_notices(user: User) -> bool:
    return user.has_role(*DECIDERS)


def enter_facts(case_id: str, user: User, owed: str, facts: Entered) -> None:
    """Raises Blocked. Only facts that the record lacks are taken, and the address."""
    with open_case(case_id) as file:
        draft = draft_for(file.case, user, owed)
        wanted = {fact.name.lower() for fact in draft.to_enter}
        if "bureau" in wanted:
            wanted.add("debt_was_stated")  # the other answer to the same question
        if facts.address != draft.applicant.address:
            wanted.add("address")
        before, given = draft.entered.as_json(), facts.as_json()
        changes = {
            name: given[name] for name in given.keys() & wanted if given[name] != before.get(name)
        }
        if not changes:
            return
        position = file.case.event_count + 1
        row = NoticeFacts(
            id=f"{case_id}:facts:{position}",
            case_id=case_id,
            review_id=file.case.review_id,
            position=position,
            applicant=draft.position,
            facts=before | changes,
            entered_by=user.username,
        )
        entered = ", ".join(sorted(changes))
        file.log(
            EventKind.NOTICE_FACTS_ENTERED,
            row,
            actor=user.username,
            entered=entered,
            **about(file.case, draft.position),
        )
        if "address" in changes:
            applicant = file.applicants[draft.position - 1]
            correct_applicant(file, applicant, actor=user.username, address=facts.address)
        if "bureau" in changes:
            listed = CreditBureau.objects.filter(name=changes["bureau"]["name"])
            listed.update(last_used_at=timezone.now())


def issue(case_id: str, user: User, owed: str, batch: MailBatch | None = None) -> Notice:
    """Raises Blocked. A letter that differs from the one waiting to be sent replaces it."""
    with open_case(case_id) as file:
        case = file.case
        draft = draft_for(case, user, owed)
        letter, waiting = compose(draft), awaiting_dispatch(case, draft.position)
        if waiting and Letter.model_validate(waiting.letter).numbered(None) == letter:
            return waiting
        number = case.notices.count() + 1
        letter = letter.numbered(number)
        notice = Notice.objects.create(
            id=f"{case.id}:notice:{number}",
            case_id=case.id,
            number=number,
            position=case.event_count + 1,
            review_id=case.review_id,
            kind=case.notice_owed,
            applicant=draft.position,
            letter=letter.as_json(),
            pdf=pdf.render(letter),
            issued_by=user.username,
            issued_at=timezone.now(),
            due_on=case.due_on,
            batch=batch,
        )
        in_batch = f", in batch {batch.id}" if batch else ""
        file.log(
            EventKind.NOTICE_ISSUED,
            actor=user.username,
            reason=f"{notice.get_kind_display()} notice, number {number}{in_batch}.",
            covers=[notice],
            notice=notice.id,
            **about(case, draft.position),
        )
        return notice


def mark_sent(case_id: str, by: Sender, number: int, method: SendingMethod, day: date) -> Notice:
    """Raises Blocked, or Notice.DoesNotExist. The last applicant's stops the legal clock."""
    _require_authority(by)
    with open_case(case_id) as file:
        case = file.case
        notice = case.notices.defer("pdf").get(number=number)
        if (notice.sent_on, notice.sent_method) == (day, method):
            return notice
        answered = answered_on(notice)
        _check_sendable(file, notice, day, answered)
        notice.sent_on, notice.sent_method, notice.sent_by = day, method, actor_of(by)
        notice.save(update_fields=Notice.changing_fields)
        case.notified_on = max(day, case.notified_on or day)
        if not answered and len(owed_to(case)) > 1:
            case.notice_sent_to_one = owed_key(case, notice.applicant)
        elif not answered:  # or else the clock now runs for whatever the answer led to
            offered = notice.kind == NoticeKind.COUNTEROFFER
            case.due_on = notice_due_after_counteroffer(day) if offered else None
            case.notice_owed = case.notice_sent_to_one = ""
        file.log(
            EventKind.NOTICE_SENT,
            actor=notice.sent_by,
            reason=f"{notice.get_kind_display()} notice: {method.label.lower()}, {long_date(day)}.",
            notice=notice.id,
            method=method,
            sent_on=str(day),
        )
        return notice


def _require_authority(sender: Sender) -> None:
    if sender.read_only if isinstance(sender, ApiToken) else not may_send_notices(sender):
        raise PermissionDenied("Underwriters and supervisors send notices.")


def draft_for(case: Case, user: User, owed: str) -> Draft:
    """Raises Blocked unless the case still owes the notice that `owed` names."""
    _require_authority(user)
    for draft in drafts_owed_by([case]):
        if owed == owed_key(case, draft.position):
            return draft
    raise Blocked("That notice is no longer owed: it was sent, or the case has moved on.")


def day_problem(notice: Notice, day: date) -> str:
    if day < notice.issued_on:
        return f"It cannot have been sent before its issue on {long_date(notice.issued_on)}."
    if day > timezone.localdate():
        return "The date is in the future. Mark the notice sent once it has gone."
    return ""


def _check_sendable(file: CaseFile, notice: Notice, day: date, answered: date | None) -> None:
    if notice.sent_on:
        raise Blocked(f"{notice.sent_by} has marked it sent on {long_date(notice.sent_on)}.")
    if answered and day > answered:
        raise Blocked(f"It cannot have been sent after its answer came, on {long_date(answered)}.")
    if not answered and notice != awaiting_dispatch(file.case, notice.applicant):
        raise Blocked("That notice is obsolete: it was corrected, or the case has moved on.")
    if problem := day_problem(notice, day):
        raise Blocked(problem)
    if notice.kind in AWAIT_AN_ANSWER:
        last_day = Decision.objects.get(review_id=notice.review_id).respond_by
        if notice.kind == NoticeKind.CONDITIONAL_APPROVAL:  # an accepted offer's come later
            last_day = file.case.conditions_due
        if last_day and day > last_day:
            raise Blocked(f"The applicant's time to answer ended on {long_date(last_day)}.")
