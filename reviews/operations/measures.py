"""How recent work went. Each figure comes from the latest rows of one table, read by an index,
so it costs the same after a busy hour as after a quiet one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from operator import attrgetter
from typing import Any

from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from underwriting.models import (
    AttemptMetric,
    Command,
    TurnMetric,
    Verdict,
    VerdictCause,
    WorkflowMetric,
)

LATEST = 1000
DATABASE_STEP = "advance"
PHASES = ("queued", "agent", "blocked", "review", "applicant")


class Spread:
    def __init__(self, milliseconds: Iterable[float]) -> None:
        self.milliseconds = sorted(milliseconds)

    def __len__(self) -> int:
        return len(self.milliseconds)

    def at(self, share: float) -> timedelta | None:
        """By nearest rank, so it is always a time that was measured."""
        rank = ceil(share * len(self))
        return timedelta(milliseconds=self.milliseconds[rank - 1]) if rank else None

    @property
    def median(self) -> timedelta | None:
        return self.at(0.5)

    @property
    def p95(self) -> timedelta | None:
        return self.at(0.95)

    @property
    def longest(self) -> timedelta | None:
        return self.at(1)


@dataclass(frozen=True)
class Sample:
    size: int
    since: datetime | None


@dataclass(frozen=True)
class Workflows(Sample):
    phases: dict[str, Spread]  # each over the cases that went through it
    in_one_round: int


@dataclass(frozen=True)
class Turns(Sample):
    duration: Spread
    fell_back: int
    model_calls: int
    with_tokens: int  # turns for which a model said what it used
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Activity:
    name: str
    duration: Spread
    failed: int
    retries: int


@dataclass(frozen=True)
class Attempts(Sample):
    activities: list[Activity]
    by_number: Counter[int]
    failures: Counter[tuple[str, str]]  # by activity and cause
    projection_lag: Spread


@dataclass(frozen=True)
class Commands(Sample):
    rejected: Counter[VerdictCause]
    lag: Spread  # from stored to accepted


@dataclass(frozen=True)
class Measures:
    workflows: Workflows
    turns: Turns
    attempts: Attempts
    commands: Commands


def recent_measures() -> Measures:
    return Measures(_workflows(), _turns(), _attempts(), _commands())


def _latest(table: QuerySet[Any], time: str, *fields: str) -> tuple[list[Any], datetime | None]:
    """The rows, and the time of the oldest. Parsing every row's time would double the cost."""
    newest_first = table.order_by(f"-{time}").annotate(at=Cast(time, TextField()))
    rows = list(newest_first.values_list("at", *fields, named=True)[:LATEST])
    return rows, datetime.fromisoformat(rows[-1].at) if rows else None


def _workflows() -> Workflows:
    columns = {phase: f"{phase}_ms" for phase in PHASES}
    rows, since = _latest(WorkflowMetric.objects.all(), "closed_at", "rounds", *columns.values())
    phases = {
        phase: Spread(filter(None, map(attrgetter(column), rows)))
        for phase, column in columns.items()
    }
    return Workflows(len(rows), since, phases, sum(row.rounds == 1 for row in rows))


def _turns() -> Turns:
    fields = ("duration_ms", "fell_back", "model_calls", "input_tokens", "output_tokens")
    rows, since = _latest(TurnMetric.objects.all(), "finished_at", *fields)
    return Turns(
        len(rows),
        since,
        duration=Spread(row.duration_ms for row in rows),
        fell_back=sum(row.fell_back for row in rows),
        model_calls=sum(row.model_calls for row in rows),
        with_tokens=sum(row.input_tokens is not None for row in rows),
        input_tokens=sum(row.input_tokens or 0 for row in rows),
        output_tokens=sum(row.output_tokens or 0 for row in rows),
    )


def _attempts() -> Attempts:
    fields = ("activity", "attempt", "failure", "duration_ms", "lag_ms")
    rows, since = _latest(AttemptMetric.objects.all(), "finished_at", *fields)
    by_activity = defaultdict(list)
    for row in rows:
        by_activity[row.activity].append(row)
    activities = [
        Activity(
            name,
            Spread(row.duration_ms for row in its),
            failed=sum(bool(row.failure) for row in its),
            retries=sum(row.attempt > 1 for row in its),
        )
        for name, its in sorted(by_activity.items())
    ]
    steps = by_activity[DATABASE_STEP]
    return Attempts(
        len(rows),
        since,
        activities,
        by_number=Counter(row.attempt for row in rows),
        failures=Counter((row.activity, row.failure) for row in rows if row.failure),
        projection_lag=Spread(row.lag_ms for row in steps if row.lag_ms is not None),
    )


def _commands() -> Commands:
    commands = Command.objects.annotate(lag=F("settled_at") - F("submitted_at"))
    rows, since = _latest(commands, "submitted_at", "lag", "status", "ground")
    # Most rejections are immediate, so counting them would make the lag look shorter than it is.
    accepted = [row for row in rows if row.status == Verdict.ACCEPTED]
    return Commands(
        len(rows),
        since,
        rejected=Counter(
            VerdictCause(row.ground) for row in rows if row.status == Verdict.REJECTED
        ),
        lag=Spread(row.lag.total_seconds() * 1000 for row in accepted),
    )
