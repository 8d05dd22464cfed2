"""The operations page's figures, for Prometheus. All are read from Postgres at each scrape, so
every web process gives the same answer, and all are gauges."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from django import db
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from reviews.operations.attention import concerns
from reviews.operations.measures import Measures, Spread, recent_measures
from reviews.operations.state import State, current_state
from underwriting.models import DivergenceKind, VerdictCause
from underwriting.plumbing.outages import OUT_OF_REACH, breaker, database_trouble

Reading = float | timedelta | None
REJECTIONS = [
    ground for ground in VerdictCause if ground not in (VerdictCause.DONE, VerdictCause.PROPOSED)
]


class FromPostgres(Collector):
    def collect(self) -> Iterator[Metric]:
        gauges, up = [], False
        if breaker.lets_through(patience_seconds=0.5):
            try:
                state = current_state()
                gauges, up = [*_now(state), *_recently(recent_measures())], not state.refusal
            except db.Error as error:
                breaker.tripped = database_trouble(error) in OUT_OF_REACH
        yield _gauge("database_up", "Whether Postgres answers and takes writes", up)
        yield from gauges


def _gauge(
    name: str, about: str, readings: Reading | Mapping[Any, Reading], by: str = ""
) -> Metric:
    """`by` names the labels. What is unknown is left out, and never given as zero."""
    gauge = GaugeMetricFamily(f"underwriting_{name}", about, labels=by.split())
    for key, value in (readings if isinstance(readings, Mapping) else {(): readings}).items():
        if value is not None:
            labels = [str(label) for label in (key if isinstance(key, tuple) else [key])]
            gauge.add_metric(
                labels, value.total_seconds() if isinstance(value, timedelta) else value
            )
    return gauge


def _times(name: str, about: str, spreads: Spread | Mapping[str, Spread], by: str = "") -> Metric:
    labelled: dict[tuple[str, ...], Spread] = (
        {(): spreads} if isinstance(spreads, Spread) else {(k,): v for k, v in spreads.items()}
    )
    readings = {
        (*labels, statistic): spread.at(share)
        for labels, spread in labelled.items()
        for statistic, share in (("p50", 0.5), ("p95", 0.95), ("max", 1))
    }
    return _gauge(f"recent_{name}_seconds", about, readings, f"{by} statistic")


def _now(state: State) -> Iterator[Metric]:
    def age(since: datetime | None) -> timedelta | None:
        return state.at - since if since else None

    needing = {(each.name, "urgent" if each.urgent else "watch"): 1 for each in concerns(state)}
    yield _gauge("attention", "What the page says needs attention", needing, "concern severity")

    failing = Counter(failure.error for failure in state.failures)
    if state.refusal:
        failing.setdefault(state.refusal, 1)
    yield _gauge("database_failures", "Cases and other work failing now", failing, "error")

    delays = {(cause.condition, cause): delay for cause, delay in state.delays.items()}
    cases = {key: delay.cases for key, delay in delays.items()}
    ages = {key: age(delay.since) for key, delay in delays.items()}
    yield _gauge("open_cases", "Open cases by what they wait for", cases, "condition cause")
    yield _gauge("oldest_case_seconds", "Longest wait for that cause", ages, "condition cause")

    workers = state.workers
    heard = {
        "working": workers.reaching_temporal,
        "without_temporal": len(workers.alive) - workers.reaching_temporal,
        "silent": len(workers.silent),
    }
    yield _gauge("workers", "Workers by their last heartbeat", heard, "state")
    yield _gauge("pending_commands", "Commands with no verdict", state.pending_commands)
    yield _gauge("oldest_command_seconds", "Age of the oldest", age(state.oldest_command_at))

    findings = {kind: state.findings.get(kind, 0) for kind in DivergenceKind}
    last_pass = state.reconciliation.finished_at if state.reconciliation else None
    yield _gauge("divergences", "The reconciler's standing findings", findings, "kind")
    yield _gauge("since_reconciled_seconds", "Time since its last pass", age(last_pass))
    yield _gauge("feed_backlog", "Changes that wait for Delta", state.feed.backlog)
    yield _gauge("feed_oldest_change_seconds", "Age of the oldest", state.feed.oldest_age)

    hooks = {backlog.endpoint.pk: backlog for backlog in state.webhooks}
    waiting = {number: each.messages for number, each in hooks.items()}
    oldest = {number: age(each.oldest_at) for number, each in hooks.items()}
    errors = {
        (number, each.endpoint.last_error): age(each.endpoint.last_error_at)
        for number, each in hooks.items()
    }
    yield _gauge("webhook_backlog", "Events that wait for an endpoint", waiting, "endpoint")
    yield _gauge("webhook_oldest_event_seconds", "Age of the oldest", oldest, "endpoint")
    yield _gauge("webhook_last_error_seconds", "Time since it", errors, "endpoint error")


def _recently(measures: Measures) -> Iterator[Metric]:
    turns, attempts, commands = measures.turns, measures.attempts, measures.commands
    sizes = {name: sample.size for name, sample in vars(measures).items()}
    yield _gauge("recent_rows", "How many rows the recent figures cover", sizes, "of")
    yield _times("phase", "Closed cases' time in each phase", measures.workflows.phases, "phase")

    tokens = {"input": turns.input_tokens, "output": turns.output_tokens}
    yield _times("turn", "From a round's start to its review", turns.duration)
    yield _gauge("recent_fallbacks", "Turns that ended with no memo", turns.fell_back)
    yield _gauge("recent_tokens", "Tokens used", tokens if turns.with_tokens else {}, "direction")

    durations = {activity.name: activity.duration for activity in attempts.activities}
    failed = {activity.name: activity.failed for activity in attempts.activities}
    yield _times("attempt", "Length of an activity's attempt", durations, "activity")
    yield _gauge("recent_failed_attempts", "Attempts that failed", failed, "activity")
    yield _gauge("recent_attempts", "Attempts by their number", attempts.by_number, "attempt")
    yield _times("projection_lag", "From a step's order to its record", attempts.projection_lag)

    rejected = {ground: commands.rejected[ground] for ground in REJECTIONS}
    yield _times("command_lag", "From stored to accepted", commands.lag)
    yield _gauge("recent_rejected_commands", "Rejected commands", rejected, "ground")
