"""A case, locked for change. Everything done to it is stored together with its audit events."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from underwriting.models import (
    CLOSED,
    SYSTEM,
    Case,
    EventKind,
    Message,
    Speaker,
    Status,
    StatusChange,
    Tool,
    ToolCall,
)
from underwriting.plumbing.prepared import all_rows, row_by_key
from underwriting.record import rows
from underwriting.record.caserecord import CaseRecord
from underwriting.record.chain import is_sealed, next_event, seal

# Besides these, any open case may be blocked or closed.
MOVES = {
    Status.QUEUED: {Status.RUNNING},
    Status.RUNNING: {Status.RUNNING, Status.AWAITING_REVIEW},
    Status.BLOCKED: {Status.RUNNING, Status.AWAITING_APPLICANT},
    Status.AWAITING_REVIEW: {Status.RUNNING, Status.AWAITING_APPLICANT},
    Status.AWAITING_APPLICANT: {Status.RUNNING},
}

# Events that change nothing on the case page, and so make no open page refresh.
UNSEEN = (EventKind.VIEWED, EventKind.REPORT_VIEWED, EventKind.EXPORTED)


class MovedOn(Exception):
    """A case was not in the state that a change needs. Under the case's lock that is a bug."""


@contextmanager
def open_case(case_id: str) -> Iterator["CaseFile"]:
    """Locks the case's row for one transaction. Raises Case.DoesNotExist."""
    with transaction.atomic():
        file = CaseFile(row_by_key(Case, case_id, lock=True))
        yield file
        file.save()


class CaseFile(CaseRecord):
    """A case that is locked for change.

    Set fields on `case`, and call `log` to say why. Give a JSON field a new value, because a change
    made inside the old one is not noticed. Everything is written when `open_case` ends.
    """

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self._stored = rows.values(case)
        self._was_sealed = is_sealed(case)
        self._new_rows: list[Model] = []
        self._visible = False

    def log(
        self,
        kind: EventKind,
        *new_rows: Model,
        actor: str = SYSTEM,
        reason: str = "",
        covers: Iterable[Model] = (),
        **data: Any,
    ) -> None:
        """Appends an event that vouches for `new_rows`, and for the stored rows in `covers`."""
        named = (*new_rows, *covers)
        event = next_event(self.case, kind, actor=actor, reason=reason, covers=named, data=data)
        self._new_rows += (*new_rows, event)
        self._visible |= kind not in UNSEEN

    def add(self, *new_rows: Model) -> None:
        """For rows that no event vouches for yet."""
        self._new_rows += new_rows

    def mark_changed(self) -> None:
        """Makes open pages refresh for a change that has no event."""
        self._visible = True

    def move(self, status: Status, *, wake_at: datetime | None = None) -> None:
        case, now = self.case, timezone.now()
        if case.is_closed or status not in {*MOVES[Status(case.status)], Status.BLOCKED, *CLOSED}:
            raise MovedOn(f"Case {case.id} cannot move from {case.status} to {status}")
        spent = max(now - case.status_since, timedelta(0)) // timedelta(milliseconds=1)
        so_far = case.milliseconds_by_status
        case.milliseconds_by_status = so_far | {case.status: so_far.get(case.status, 0) + spent}
        is_news = status != case.status
        case.status, case.status_since, case.wake_at = status, now, wake_at
        if is_news:
            case.status_sequence = StatusChange.number_after(case.status_sequence, now)
            self.add(StatusChange.latest_of(case))
        case.blocked_on = case.blocked_detail = ""
        case.escalated_at = case.document_came_at = None
        self.void_proposal("The case moved on.")

    def void_proposal(self, reason: str) -> None:
        """A second signature must be given on exactly what the first signer saw."""
        if self.case.proposal_id:
            self.log(EventKind.PROPOSAL_VOIDED, reason=reason, command=self.case.proposal_id)
            self.case.proposal = None

    def record_tool_call(
        self, call_id: str, tool: Tool, result: dict[str, Any], **fields: Any
    ) -> ToolCall:
        call = ToolCall(id=call_id, tool=tool, result=result, **self._place(), **fields)
        self.tool_calls.append(call)
        self.log(EventKind.TOOL_CALLED, call, tool=tool)
        return call

    def record_message(
        self, message_id: str, role: Speaker, content: str, **fields: Any
    ) -> Message:
        message = Message(id=message_id, role=role, content=content, **self._place(), **fields)
        self.log(EventKind.MESSAGE, message)
        return message

    def messages(self, id_prefix: str) -> list[Message]:
        """Oldest first, with those that are yet to be saved."""
        new = [row for row in self._new_rows if isinstance(row, Message)]
        wanted = "WHERE case_id = %s AND starts_with(id, %s) ORDER BY position"
        stored = all_rows(Message, wanted, self.case.id, id_prefix)
        return stored + [message for message in new if message.id.startswith(id_prefix)]

    @property
    def is_changed(self) -> bool:
        return bool(self._new_rows)

    def save(self) -> None:
        case, stored = self.case, self._stored
        if case.awaiting_event:  # It would fail its audit check for ever.
            raise MovedOn(f"Case {case.id} has moved, and no event says why")
        new_rows = self._new_rows
        case.revision += self._visible
        if self._was_sealed and rows.values(case) != stored:
            seal(case)
        self._stored, self._new_rows, self._visible = rows.values(case), [], False
        if changed := [name for name, value in self._stored.items() if value != stored[name]]:
            state = {name: stored[name] for name in ("status", "round", "event_count")}
            if not rows.update(case, changed, adding=new_rows, **state):
                raise MovedOn(f"Case {case.id} is no longer at {state}")
        else:
            rows.insert(new_rows)

    def _place(self) -> dict[str, Any]:
        case = self.case
        return {"case_id": case.id, "round": case.round, "position": case.event_count + 1}
