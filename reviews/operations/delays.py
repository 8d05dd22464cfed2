"""What each open case is waiting for. A case has exactly one cause, and a cause one condition."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.contrib.postgres.expressions import ArraySubquery
from django.db import models
from django.db.models import Count, F, Min, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Greatest

from reviews.operations.workers import Workers
from underwriting.models import (
    EVIDENCE,
    GATHERING,
    LACKS_POLICY,
    AttemptMetric,
    Blocker,
    Case,
    Command,
    DatabaseFailure,
    Divergence,
    Status,
    Tool,
    ToolCall,
)
from underwriting.plumbing.outages import DatabaseTrouble

CATCHING_UP = timedelta(minutes=5)  # how long a delay is put down to a database that is back
# A case whose person has already answered is no longer waiting on that person.
NEEDS_A_WORKER = Q(status__in=GATHERING) | Q(pending_command__isnull=False)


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
    LOCKED = "locked", "Locked by other work"
    DATABASE_REFUSING = "database_refusing", "Database refusing"
    NO_WORKER = "no_worker", "No worker"
    TEMPORAL = "temporal", "Temporal unreachable"
    PROVIDER_DOWN = "provider_down", "Provider down"
    CREDIT_ORDER = "credit_order", "Credit order held up"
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
    Condition.STALLED: (Cause.LOCKED, Cause.DATABASE_REFUSING, Cause.NO_WORKER, Cause.TEMPORAL),
    Condition.BLOCKED: (Cause.PROVIDER_DOWN, Cause.CREDIT_ORDER, Cause.POLICY, Cause.FAULT),
    Condition.DIVERGED: (Cause.LOST_DECISION, Cause.OUT_OF_STEP),
}
STUCK = (
    Cause.LOST_DECISION,
    Cause.LOCKED,
    Cause.DATABASE_REFUSING,
    *CAUSES[Condition.BLOCKED],
    *CAUSES[Condition.RETRYING],
)


@dataclass(frozen=True)
class Delay:
    cause: Cause
    cases: int = 0
    since: datetime | None = None  # when it began to hold up the first of them


class Delayed(NamedTuple):
    case: Case
    cause: Cause
    since: datetime


class OpenCases:
    """Gives each open case its cause: that of the first test that it meets.

    For speed, the tests read only columns that are in the index `open_cases_by_state`.
    """

    def __init__(self, workers: Workers, failures: list[DatabaseFailure], refusal: str) -> None:
        """`refusal` is why the database takes no writes, if it takes none."""
        calling = _calls_under_way()
        self._failing = [failure.case_id for failure in failures if failure.case_id]
        self._began = _beginnings(workers)
        tests = {
            Cause.LOST_DECISION: Q(blocked_on=Blocker.DIVERGED),
            **_failing_work(failures, refusal),
            Cause.OUT_OF_STEP: Q(id__in=Divergence.objects.values("case_id")),
            **_stoppage(workers),
            Cause.REVIEWER: Q(status=Status.AWAITING_REVIEW, escalated_at__isnull=True),
            Cause.REVIEWER_OVERDUE: Q(status=Status.AWAITING_REVIEW),
            Cause.APPLICANT: Q(status=Status.AWAITING_APPLICANT),
            Cause.PROVIDER_DOWN: Q(blocked_on=Blocker.EVIDENCE),
            Cause.CREDIT_ORDER: Q(blocked_on=Blocker.CREDIT_ORDER),
            Cause.POLICY: Q(blocked_on__in=LACKS_POLICY),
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
        for cause in found.keys() & self._began.keys():
            first = self._cases.filter(cause=cause).aggregate(at=Min(self._began[cause]))
            found[cause] = (found[cause][0], first["at"])
        return {cause: Delay(cause, *found.get(cause, ())) for cause in Cause}

    def oldest_with(self, cause: Cause, most: int) -> list[Delayed]:
        since = self._began.get(cause, F("status_since"))
        return _oldest(self._cases.filter(cause=cause).annotate(since=since), most)

    def oldest_stuck(self, most: int) -> list[Delayed]:
        # Naming the statuses spares reading past the many cases that wait on people.
        suspect = Q(status__in=[*GATHERING, Status.BLOCKED]) | Q(id__in=self._failing)
        whens = [When(cause=each, then=at) for each, at in self._began.items() if each in STUCK]
        since = models.Case(*whens, default=F("status_since"))
        return _oldest(self._cases.filter(suspect, cause__in=STUCK).annotate(since=since), most)

    def cause_of(self, case: Case) -> Cause | None:
        found = self._cases.filter(pk=case.pk).values_list("cause", flat=True).first()
        return Cause(found) if found else None


def _oldest(delayed: QuerySet[Any], most: int) -> list[Delayed]:
    found = list(delayed.order_by("since").values_list("id", "cause", "since")[:most])
    cases = Case.objects.in_bulk([case_id for case_id, *_ in found])
    return [Delayed(cases[case_id], Cause(cause), since) for case_id, cause, since in found]


def _beginnings(workers: Workers) -> dict[Cause, Any]:
    """When each cause began to hold a case up, for those that begin later than its status did.

    A case may have waited days for its reviewer before a stall of a few seconds, and only the stall
    should be counted. Postgres's GREATEST ignores nulls.
    """
    command = Command.objects.filter(pk=OuterRef("pending_command")).values("submitted_at")
    needed = Coalesce(Subquery(command), "status_since")
    failure = DatabaseFailure.objects.current().filter(case=OuterRef("pk")).order_by("first_at")
    last_step = Subquery(AttemptMetric.objects.order_by("-finished_at").values("finished_at")[:1])
    failing = Greatest(needed, Coalesce(Subquery(failure.values("first_at")[:1]), last_step))
    last_heard = workers.silent[0].seen_at if workers.silent else None
    troubled = workers.database_trouble(within=CATCHING_UP)
    outage = Greatest(needed, _moment(troubled.trouble_began_at if troubled else None))
    finding = Divergence.objects.filter(pk=OuterRef("pk")).values("first_seen")
    return {
        Cause.LOCKED: failing,
        Cause.DATABASE_REFUSING: failing,
        Cause.NO_WORKER: Greatest(needed, last_step, _moment(last_heard)),
        Cause.TEMPORAL: Greatest(needed, last_step),
        Cause.DATABASE: outage,
        Cause.DATABASE_LOGIN: outage,
        Cause.OUT_OF_STEP: Subquery(finding),
    }


def _moment(at: datetime | None) -> Value:
    return Value(at, models.DateTimeField())


def _failing_work(failures: list[DatabaseFailure], refusal: str) -> dict[Cause, Q]:
    if refusal:
        return {Cause.DATABASE_REFUSING: NEEDS_A_WORKER}
    failing = defaultdict(list)
    for failure in failures:
        failing[cause_of_failure(failure)].append(failure.case_id)
    return {cause: Q(NEEDS_A_WORKER, id__in=case_ids) for cause, case_ids in failing.items()}


def cause_of_failure(failure: DatabaseFailure) -> Cause:
    return Cause.LOCKED if failure.trouble == DatabaseTrouble.LOCKED else Cause.DATABASE_REFUSING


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
    if workers.reaching_temporal:
        return {}
    return {Cause.TEMPORAL if workers.alive else Cause.NO_WORKER: NEEDS_A_WORKER}


def _after_database_trouble(workers: Workers) -> dict[Cause, Q]:
    if not (worker := workers.database_trouble(within=CATCHING_UP)):
        return {}
    refused = worker.database_trouble == DatabaseTrouble.LOGIN
    held_up = Q(status_since__lt=worker.trouble_ended_at)
    return {Cause.DATABASE_LOGIN if refused else Cause.DATABASE: held_up}
