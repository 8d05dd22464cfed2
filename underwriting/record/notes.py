"""Keeping an event's words as they were typed, outside `agent_ops`."""

from underwriting.models import Case, Note
from underwriting.record.casefile import CaseFile


def note_for_next_event(file: CaseFile, text: str) -> Note:
    """Pass it to `file.log`, whose event then vouches for it."""
    return next_note(file.case, text)


def next_note(case: Case, text: str) -> Note:
    case_id, position = case.id, case.event_count + 1
    return Note(id=f"{case_id}:note:{position}", case_id=case_id, position=position, text=text)
