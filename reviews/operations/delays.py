"""What each open case is waiting for. A case has exactly one cause, and a cause one condition."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db import models
from django.db.models import Count, Min, OuterRef, Q, QuerySet, Value, When

from reviews.operations.workers import Workers
from underwriting.models import (
    EVIDENCE,
    GATHERING,
    AttemptMetric,
    Blocker,
    Case,
    Divergence,
    Status,
    Tool,
    ToolCall,
)
from underwriting.plumbing.outages import DatabaseTrouble

CATCHING_UP = timedelta(minutes=5)  # how long a delay is put down to a database that is back


class Condition(models.TextChoices):
    WAITING = "waiting", "Waiting on people"
    WORKING = "working", "In progress"
    RETRYING = "retrying"
    STALLED = "stalled"
    BLOCKED = "blocked"
    DIVERGED = "diverged"

    @property
    def tone(self) -> str:
        return {"waiting": "good", "working": "good", "retrying": "warn"}.get(self, "bad")


class Cause(models.TextChoices):
    REVIEWER = "reviewer"
    REVIEWER_OVERDUE = "reviewer_overdue", "Reviewer, overdue"
    APPLICANT = "applicant"
    IN_LINE = "in_line", "In line"
    ASKING_PROVIDER = "asking_provider", "Asking a provider"
    ASKING_MODEL = "asking_model", "Asking the model"
    PROVIDER_FAILING = "provider_failing", "Provider failing"
    MODEL_FAILING = "model_failing", "Model failing"
    DATABASE = "database", "Database outage"
    DATABASE_LOGIN = "database_login", "Database login"
    NO_WORKER = "no_worker", "No worker"
    TEMPORAL = "temporal", "Temporal unreachable"
    PROVIDER_DOWN = "provider_down", "Provider down"
    POLICY = "policy"
    FAULT = "fault", "Processing fault"
    LOST_DECISION = "lost_decision", "Decision missing"
    OUT_OF_STEP = "out_of_step", "Out of step"

    @property
    def condition(self) -> Condition:
        return next(condition for condition, causes in CAUSES.items() if self in causes)


CAUSES = {
    Condition.WAITING: (Cause.REVIEWER, Cause.REVIEWER_OVERDUE, Cause.APPLICANT),
    Condition.WORKING: (Cause.IN_LINE, Cause.ASKING_PROVIDER, Cause.ASKING_MODEL),
    Condition.RETRYING: (
        *(Cause.PROVIDER_FAILING, Cause.MODEL_FAILING),
        *(Cause.DATABASE, Cause.DATABASE_LOGIN),
    ),
    Condition.STALLED: (Cause.NO_WORKER, Cause.TEMPORAL),
    Condition.BLOCKED: (Cause.PROVIDER_DOWN, Cause.POLICY, Cause.FAULT),
    Condition.DIVERGED: (Cause.LOST_DECISION, Cause.OUT_OF_STEP),
}
STUCK = (Cause.LOST_DECISION, *CAUSES[Condition.BLOCKED], *CAUSES[Condition.RETRYING])


@dataclass(frozen=True)
class Delay:
    cause: Cause
    cases: int = 0
    since: datetime | None = None  # when the oldest of them took its present status


class OpenCases:
    """The first test that holds gives a case its cause. All read only `open_cases_by_state`."""

    def __init__(self, workers: Workers) -> None:
        calling = _calls_under_way()
        tests = {
            Cause.LOST_DECISION: Q(blocked_on=Blocker.DIVERGED),
            Cause.OUT_OF_STEP: Q(id__in=Divergence.objects.values("case_id")),
            **_stoppage(workers),
            Cause.REVIEWER: Q(status=Status.AWAITING_REVIEW, escalated_at__isnull=True),
            Cause.REVIEWER_OVERDUE: Q(status=Status.AWAITING_REVIEW),
            Cause.APPLICANT: Q(status=Status.AWAITING_APPLICANT),
            Cause.PROVIDER_DOWN: Q(blocked_on=Blocker.EVIDENCE),
            Cause.POLICY: Q(blocked_on__in=[Blocker.POLICY, Blocker.PURPOSE]),
            Cause.FAULT: Q(status=Status.BLOCKED),
            Cause.PROVIDER_FAILING: Q(id__in=calling[Cause.PROVIDER_FAILING]),
            Cause.MODEL_FAILING: Q(id__in=calling[Cause.MODEL_FAILING]),
            **_after_database_trouble(workers),
            Cause.IN_LINE: Q(status=Status.QUEUED),
            Cause.ASKING_MODEL: Q(id__in=calling[Cause.ASKING_MODEL]),
        }
        whens = [When(test, then=Value(cause.value)) for cause, test in tests.items()]
        self._cases = Case.objects.filter(closed_at__isnull=True).annotate(
            cause=models.Case(*whens, default=Value(Cause.ASKING_PROVIDER.value))
        )

    def delays(self) -> dict[Cause, Delay]:
        counted = self._cases.values_list("cause").annotate(n=Count("*"), since=Min("status_since"))
        found = {cause: (cases, since) for cause, cases, since in counted}
        return {cause: Delay(cause, *found.get(cause, ())) for cause in Cause}

    def oldest_with(self, cause: Cause, most: int) -> list[tuple[Case, Cause]]:
        return _oldest(self._cases.filter(cause=cause), most)

    def oldest_stuck(self, most: int) -> list[tuple[Case, Cause]]:
        # Naming the statuses spares reading past the many cases that wait on people.
        stuck = self._cases.filter(status__in=[*GATHERING, Status.BLOCKED], cause__in=STUCK)
        return _oldest(stuck, most)

    def cause_of(self, case: Case) -> Cause | None:
        found = self._cases.filter(pk=case.pk).values_list("cause", flat=True).first()
        return Cause(found) if found else None


def _oldest(delayed: QuerySet[Any], most: int) -> list[tuple[Case, Cause]]:
    causes = dict(delayed.order_by("status_since").values_list("id", "cause")[:most])
    cases = Case.objects.filter(pk__in=causes).order_by("status_since")
    return [(case, Cause(causes[case.id])) for case in cases]


def _calls_under_way() -> dict[Cause, list[str]]:
    """Only running cases are looked into, and the dispatcher's slots keep those few."""
    calls = ToolCall.objects.filter(case=OuterRef("pk"), round=OuterRef("round"), available=True)
    failures = AttemptMetric.objects.filter(
        ~Q(failure=""), case=OuterRef("pk"), finished_at__gte=OuterRef("status_since")
    )
    running = Case.objects.filter(closed_at__isnull=True, status=Status.RUNNING).annotate(
        done=ArraySubquery(calls.values("tool")), failed=ArraySubquery(failures.values("activity"))
    )
    calling = defaultdict(list)
    for case_id, done, failed in running.values_list("id", "done", "failed"):
        if failing := set(failed) - set(done):
            cause = Cause.PROVIDER_FAILING if failing & set(EVIDENCE) else Cause.MODEL_FAILING
            calling[cause].append(case_id)
        elif Tool.POLICY in done:
            calling[Cause.ASKING_MODEL].append(case_id)
    return calling


def _stoppage(workers: Workers) -> dict[Cause, Q]:
    """A case whose person has already answered is no longer waiting on that person."""
    if workers.reaching_temporal:
        return {}
    needs_a_worker = Q(status__in=GATHERING) | Q(pending_command__isnull=False)
    return {Cause.TEMPORAL if workers.alive else Cause.NO_WORKER: needs_a_worker}


def _after_database_trouble(workers: Workers) -> dict[Cause, Q]:
    if not (worker := workers.database_trouble(within=CATCHING_UP)):
        return {}
    refused = worker.database_trouble == DatabaseTrouble.LOGIN
    held_up = Q(status_since__lt=worker.trouble_ended_at)
    return {Cause.DATABASE_LOGIN if refused else Cause.DATABASE: held_up}
