"""How things stand now. The page and the Prometheus metrics both read this."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Min
from django.utils import timezone

from reviews.operations.delays import CAUSES, Cause, Condition, Delay, OpenCases
from reviews.operations.workers import Workers, workers
from underwriting.feed.status import FeedStatus, feed_status
from underwriting.models import (
    Command,
    DatabaseFailure,
    Divergence,
    Reconciliation,
    TurnMetric,
    Verdict,
)
from underwriting.policy.versions import current_version_if_any
from underwriting.record.failures import refusal_to_write
from underwriting.webhooks.endpoints import Backlog, backlogs

LATELY = timedelta(minutes=15)
LATEST_TURNS = 100
MOST_FAILURES = 1000


@dataclass(frozen=True)
class Group:
    condition: Condition
    delays: list[Delay]

    @property
    def cases(self) -> int:
        return sum(delay.cases for delay in self.delays)


@dataclass(frozen=True)
class State:
    at: datetime
    workers: Workers
    failures: list[DatabaseFailure]  # the oldest first
    refusal: str  # why the database takes no writes, if it takes none
    open_cases: OpenCases
    delays: dict[Cause, Delay]
    pending_commands: int
    oldest_command_at: datetime | None
    findings: dict[str, int]  # by kind
    reconciliation: Reconciliation | None
    policy_version: int | None
    fallbacks_lately: int
    feed: FeedStatus
    webhooks: list[Backlog]

    @property
    def groups(self) -> list[Group]:
        return [
            Group(condition, [self.delays[cause] for cause in causes])
            for condition, causes in CAUSES.items()
        ]

    @property
    def finding_count(self) -> int:
        return sum(self.findings.values())


def current_state() -> State:
    now, heard = timezone.now(), workers()
    failures, refusal = current_failures(), refusal_to_write()
    open_cases = OpenCases(heard, failures, refusal)
    pending = Command.objects.filter(status=Verdict.PENDING)
    turns = TurnMetric.objects.filter(finished_at__gte=now - LATELY).order_by("-finished_at")
    version = current_version_if_any()
    return State(
        at=now,
        workers=heard,
        failures=failures,
        refusal=refusal,
        open_cases=open_cases,
        delays=open_cases.delays(),
        **pending.aggregate(pending_commands=Count("*"), oldest_command_at=Min("submitted_at")),
        findings=dict(Divergence.objects.values_list("kind").annotate(cases=Count("*"))),
        reconciliation=Reconciliation.objects.filter(finished_at__isnull=False).first(),
        policy_version=version.number if version else None,
        fallbacks_lately=sum(turns.values_list("fell_back", flat=True)[:LATEST_TURNS]),
        feed=feed_status(),
        webhooks=backlogs(),
    )


def open_cases_now() -> OpenCases:
    return OpenCases(workers(), current_failures(), refusal_to_write())


def current_failures() -> list[DatabaseFailure]:
    current = DatabaseFailure.objects.current().select_related("case")
    return list(current.order_by("first_at")[:MOST_FAILURES])
