"""Legal holds. A case may have several, and is never purged while one of them stands.

A hold is the event that placed it, and is known by that event's number.
"""

from django.db import transaction

from underwriting.cases.documents.keeping import remove_files_kept_by_hold
from underwriting.cases.typed_text import with_typed_reason
from underwriting.models import Case, Event, EventKind
from underwriting.record.casefile import CaseFile, open_case
from underwriting.record.notes import note_for_next_event


class AlreadyLifted(Exception):
    pass


def holds_on(case: Case) -> dict[int, Event]:
    """Those that stand, oldest first."""
    holds: dict[int, Event] = {}
    changes = case.events.filter(kind=EventKind.HOLD_CHANGED).order_by("number")
    for event in with_typed_reason(changes):
        if not event.data.get("on_hold"):
            holds.clear()
        elif "lifted" in event.data:
            holds.pop(event.data["lifted"], None)
        else:
            holds[event.number] = event
    return holds


def place_hold(case_id: str, *, actor: str, reason: str) -> None:
    with open_case(case_id) as file:
        _log(file, actor, reason, on_hold=True)


@transaction.atomic
def lift_hold(case_id: str, number: int, *, actor: str, reason: str) -> int:
    """Returns how many holds remain. Raises AlreadyLifted."""
    with open_case(case_id) as file:
        holds = holds_on(file.case)
        if not holds.pop(number, None):
            raise AlreadyLifted
        _log(file, actor, reason, on_hold=bool(holds), lifted=number)
    if not holds:
        remove_files_kept_by_hold(case_id)
    return len(holds)


def _log(file: CaseFile, actor: str, reason: str, *, on_hold: bool, **data: int) -> None:
    file.case.on_hold = on_hold
    typed, masked = note_for_next_event(file, reason), file.mask.prose(reason)
    details = {"on_hold": on_hold, **data}
    file.log(EventKind.HOLD_CHANGED, typed, actor=actor, reason=masked, covers=(), **details)
