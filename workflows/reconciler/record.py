"""Postgres's side: which cases deserve a look, and where each one stands."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Exists, OuterRef, Q, Subquery
from django.utils import timezone

from underwriting.models import (
    GATHERING,
    Blocker,
    Case,
    Delivery,
    Divergence,
    Event,
    Lane,
    Status,
    Tombstone,
)
from underwriting.record.casefile import UNSEEN

# Work that is younger than this is taken to be on its way.
ORDINARY_LAG = timedelta(seconds=30)
# After a large import, passes catch up at this pace instead of competing with it.
EVENTS_PER_PASS = 1000

_IN_LINE = Exists(Delivery.objects.filter(case=OuterRef("pk"), lane=Lane.BULK, attempts=0))


@dataclass(frozen=True)
class Standing:
    reference: str
    status: str
    blocked_on: str
    round: int
    revision: int
    decision_count: int
    wake_at: datetime | None
    closed_at: datetime | None
    changed_at: datetime
    command_sent_at: datetime | None  # of the pending command
    in_line: bool  # for a bulk slot, or for a later try, however long that takes
    delivery_owed: bool


def is_overdue(since: datetime | None) -> bool:
    return since is not None and since < timezone.now() - ORDINARY_LAG


def standings(case_ids: Collection[str]) -> dict[str, Standing]:
    changes = Event.objects.filter(case=OuterRef("pk")).exclude(kind__in=UNSEEN)
    found = Case.objects.filter(pk__in=case_ids).values_list(
        *("id", "reference", "status", "blocked_on", "round", "revision", "decision_count"),
        *("wake_at", "closed_at"),
        Subquery(changes.order_by("-number").values("at")[:1]),
        "pending_command__submitted_at",
        _IN_LINE,
        Exists(Delivery.objects.filter(case=OuterRef("pk"))),
    )
    return {case_id: Standing(*values) for case_id, *values in found}


def purged(case_ids: Collection[str]) -> set[str]:
    return set(Tombstone.objects.filter(pk__in=case_ids).values_list("pk", flat=True))


def open_cases() -> dict[str, bool]:
    """Whether each is in line. Imports that have yet to be started are left out."""
    cases = Case.objects.filter(closed_at__isnull=True).exclude(_IN_LINE, status=Status.QUEUED)
    return dict(cases.values_list("id", _IN_LINE))


def not_closed(case_ids: Collection[str]) -> set[str]:
    """Those that are open, and those that the database does not have."""
    remaining, ids = set(case_ids), iter(case_ids)
    while batch := list(islice(ids, 5000)):
        closed = Case.objects.filter(pk__in=batch, closed_at__isnull=False)
        remaining -= set(closed.values_list("id", flat=True))
    return remaining


def suspects() -> set[str]:
    """Cases that are late by the record alone, and those that the last pass left standing."""
    long_ago = timezone.now() - ORDINARY_LAG
    late = Case.objects.filter(
        Q(pending_command__isnull=False)
        | Q(status__in=GATHERING, status_since__lt=long_ago)
        | Q(wake_at__lt=long_ago)
        | Q(blocked_on=Blocker.DIVERGED),
        ~_IN_LINE,
        closed_at__isnull=True,
    )
    return {
        *late.values_list("id", flat=True),
        *Delivery.objects.filter(attempts__gt=2).values_list("case_id", flat=True),
        *Divergence.objects.values_list("case_id", flat=True),
    }


def changed_since(since: datetime) -> tuple[set[str], datetime]:
    """Cases whose changes have had time to reach their histories, and where to go on from."""
    until = timezone.now() - ORDINARY_LAG
    events = Event.objects.filter(at__gt=since, at__lte=until, case__isnull=False)
    changes = events.exclude(kind__in=UNSEEN).order_by("at").values_list("case_id", "at")
    found = list(changes[:EVENTS_PER_PASS])
    read_to = found[-1][1] if len(found) == EVENTS_PER_PASS else until
    return {case_id for case_id, _ in found if case_id}, read_to
