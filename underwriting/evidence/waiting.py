"""Waiting for a report that is not ready yet. The workflow's timer does it, so it is durable."""

from datetime import timedelta

from django.utils import timezone

from underwriting.evidence.provider import NotReady
from underwriting.models import Case, EventKind, Status
from underwriting.record.caserecord import CaseRecord

SHORTEST_PAUSE = timedelta(seconds=1)
LONGEST_PAUSE = timedelta(seconds=10)
PATIENCE = timedelta(minutes=30)


def ask_again_later(case: Case, seconds: float = 0) -> None:
    """Unless the provider says when, the pauses grow with the wait."""
    if case.status in (Status.RUNNING, Status.BLOCKED):
        now = timezone.now()
        pause = timedelta(seconds=seconds) or min((now - case.status_since) / 4, LONGEST_PAUSE)
        until = now + min(max(pause, SHORTEST_PAUSE), PATIENCE)
        case.wake_at = max(until, case.wake_at or now)


def is_waiting(record: CaseRecord) -> NotReady | None:
    wake_at = record.case.wake_at
    return NotReady(wake_at) if wake_at and wake_at > timezone.now() else None


def has_waited_too_long(case: Case) -> bool:
    """Whether "not ready" should now count as a failure, which blocks the case for a person."""
    spent = timedelta(milliseconds=case.milliseconds_by_status.get(Status.RUNNING, 0))
    if case.status == Status.RUNNING:
        spent += timezone.now() - case.status_since
    if spent <= PATIENCE or case.round == 1:
        return spent > PATIENCE
    # Earlier rounds may have spent that time.
    lately = timezone.now() - PATIENCE
    return not case.events.filter(kind=EventKind.ROUND_STARTED, at__gt=lately).exists()
