"""Checking the one status change that the upgrade gave each case of release 0.1.0.

A migration has no audit key, so no event vouches for that row. It is compared with the case's
events instead.
"""

from collections.abc import Sequence
from itertools import takewhile

from underwriting.compliance.audit.walk import rows_named_by
from underwriting.models import Event, EventKind, Status, StatusChange

_STATUS_AFTER: dict[str, str] = {
    EventKind.RECEIVED: Status.QUEUED,
    EventKind.STARTED: Status.RUNNING,
    EventKind.RESUMED: Status.RUNNING,
    EventKind.ROUND_STARTED: Status.RUNNING,
    EventKind.REVIEW_OPENED: Status.AWAITING_REVIEW,
    EventKind.AWAITING_APPLICANT: Status.AWAITING_APPLICANT,
    EventKind.BLOCKED: Status.BLOCKED,
}


def status_at_upgrade(events: Sequence[Event]) -> str | None:
    """None for a newer case, whose very first event vouches for a status change."""
    status = None
    for event in takewhile(_names_no_status_change, events):
        if event.kind == EventKind.CLOSED and isinstance(event.data, dict):
            status = event.data.get("status")
        status = _STATUS_AFTER.get(event.kind, status)
    return status


def _names_no_status_change(event: Event) -> bool:
    prefix = f"{StatusChange._meta.db_table}/"
    return not any(name.startswith(prefix) for name in rows_named_by(event))
