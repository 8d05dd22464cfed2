"""Telling two applicants' notices apart. Each gets their own."""

from typing import Any

from django.db.models import QuerySet

from underwriting.models import Applicant, Case, Event

FIRST, SECOND = Applicant.Position.FIRST, Applicant.Position.SECOND


def about(case: Case, position: int) -> dict[str, Any]:
    """For the data of an event that concerns only one applicant's notice."""
    return {"applicant": position} if case.is_joint else {}


def positions_concerned(event_data: dict[str, Any]) -> list[int]:
    return [event_data["applicant"]] if "applicant" in event_data else [FIRST, SECOND]


def events_for(case: Case, position: int) -> QuerySet[Event]:
    """All but those that concern only the other applicant."""
    return case.events.exclude(data__contains={"applicant": FIRST + SECOND - position})
