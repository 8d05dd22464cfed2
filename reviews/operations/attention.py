"""What needs attention, why, and what to do. docs/operations.md has the longer runbook."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from reviews.operations.delays import Cause, cause_of_failure
from reviews.operations.state import LATELY, State
from reviews.operations.wording import span
from underwriting.models import DatabaseFailure, Reconciliation
from underwriting.plumbing.text import counted

SLOW_COMMAND = timedelta(seconds=30)
SLOW_LOCK = timedelta(seconds=15)  # by then Postgres has cut off a frozen worker
SLOW_CALL = timedelta(minutes=5)
SLOW_FEED = timedelta(minutes=5)
SLOW_WEBHOOK = timedelta(minutes=5)
SLOW_RECONCILER = 10 * Reconciliation.INTERVAL
TROUBLE_SHOWN_FOR = timedelta(hours=1)
CASES_NAMED = 5

_CATCHING_UP = "Nothing: the database is back, and the work goes on by itself."
_CALL = "Nothing, unless it lasts: then see the case's attempts and its workflow in Temporal."
NEXT_STEPS = {
    Cause.REVIEWER: "Nothing: an underwriter has yet to decide.",
    Cause.REVIEWER_OVERDUE: "Nothing technical: it has been escalated to the supervisors.",
    Cause.APPLICANT: "Nothing: the applicant has yet to answer.",
    Cause.IN_LINE: "Nothing: it starts when its turn comes. Imports wait for a free slot.",
    Cause.ASKING_PROVIDER: _CALL,
    Cause.ASKING_MODEL: _CALL,
    Cause.PROVIDER_FAILING: "Check the evidence gateway. A case is blocked if its tries run out.",
    Cause.MODEL_FAILING: "Check the model's server, key and quota. If a case's tries run out, its "
    "review opens on the rules' result, with no memo.",
    Cause.DATABASE: _CATCHING_UP,
    Cause.DATABASE_LOGIN: _CATCHING_UP,
    Cause.LOCKED: "Find the session that holds the lock in `pg_stat_activity`, and end it. The "
    "work is kept, and goes on by itself.",
    Cause.DATABASE_REFUSING: "Look for a full disk, a read-only standby, a missing grant, "
    "migration or audit key, or a slow statement. Stored work goes on by itself once that is "
    "mended.",
    Cause.NO_WORKER: "Start a worker. If one is running, its log says why it cannot reach or sign "
    "in to the database. Applications and decisions are kept meanwhile.",
    Cause.TEMPORAL: "Check Temporal, and the workers' TEMPORAL_* settings. Applications and "
    "decisions are kept, and go on by themselves when it is back.",
    Cause.PROVIDER_DOWN: "Fix the evidence gateway, and cases resume by themselves. An underwriter "
    "can take one without the evidence.",
    Cause.CREDIT_ORDER: "An underwriter opens the case, and gives what is lacking, attaches a "
    "report, orders again or goes on without. Nothing is ordered twice unless they say so.",
    Cause.POLICY: "Ask compliance to publish a policy that covers the purpose. Cases then resume "
    "by themselves.",
    Cause.FAULT: "Search the worker's log for the case id, fix the fault, then retry the case.",
    Cause.LOST_DECISION: "A supervisor finds out what the applicant was told, then retries or "
    "cancels the case.",
    Cause.OUT_OF_STEP: "Follow the next step in the reconciler's finding.",
}
# Each cause that is a problem in itself: its headline, and whether it needs a person.
_TROUBLED = {
    Cause.LOST_DECISION: ("A decision is missing from the database", True),
    Cause.FAULT: ("Blocked by a processing fault", True),
    Cause.POLICY: ("Blocked for want of a policy", True),
    Cause.CREDIT_ORDER: ("Blocked: a credit order needs a person", True),
    Cause.PROVIDER_DOWN: ("Blocked: a provider is down", True),
    Cause.PROVIDER_FAILING: ("Calls to a provider are failing", False),
    Cause.MODEL_FAILING: ("Calls to the model are failing", False),
}


@dataclass(frozen=True)
class Concern:
    name: str
    urgent: bool
    headline: str
    why: str
    next_step: str
    cause: Cause | None = None  # of the cases that it holds up


def concerns(state: State) -> list[Concern]:
    """The urgent ones first, and among those, what could explain the others."""
    checks = (
        *(_failing_work, _workers, _database, _cases, _commands),
        *(_reconciler, _model, _feed, _webhooks),
    )
    found = [concern for check in checks for concern in check(state)]
    return sorted(found, key=lambda concern: not concern.urgent)


def _about(cause: Cause, state: State, headline: str, *, urgent: bool) -> Concern:
    delay = state.delays[cause]
    if delay.since is None:
        return Concern(cause, urgent, headline, "No case is held up yet.", NEXT_STEPS[cause])
    why = f"{counted(delay.cases, 'case')}, the oldest for {span(state.at - delay.since)}."
    return Concern(cause, urgent, headline, why, NEXT_STEPS[cause], cause)


def _failing_work(state: State) -> Iterator[Concern]:
    locked = [each for each in state.failures if cause_of_failure(each) == Cause.LOCKED]
    refused = [each for each in state.failures if cause_of_failure(each) != Cause.LOCKED]
    if state.refusal:
        headline = f"The database is refusing writes: {state.refusal}"
        yield _about(Cause.DATABASE_REFUSING, state, headline, urgent=True)
    elif refused:
        headline = (
            f"Database work is failing: {', '.join(sorted({each.error for each in refused}))}"
        )
        yield _about_failures(Cause.DATABASE_REFUSING, state, headline, refused, urgent=True)
    if locked:
        lasting = any(each.last_at - each.first_at > SLOW_LOCK for each in locked)
        yield _about_failures(Cause.LOCKED, state, "Work has met a lock", locked, urgent=lasting)


def _about_failures(
    cause: Cause, state: State, headline: str, failures: list[DatabaseFailure], *, urgent: bool
) -> Concern:
    references = list(dict.fromkeys(each.case.reference for each in failures if each.case))
    where = ", ".join(references[:CASES_NAMED]) or "no case in particular"
    if references[CASES_NAMED:]:
        where += f" and {counted(len(references) - CASES_NAMED, 'other case')}"
    first, last = failures[0].first_at, max(each.last_at for each in failures)
    why = f"On {where}; first {span(state.at - first)} ago, and last {span(state.at - last)} ago."
    link = cause if state.delays[cause].cases else None
    return Concern(cause, urgent, headline, why, NEXT_STEPS[cause], link)


def _workers(state: State) -> Iterator[Concern]:
    workers = state.workers
    if state.refusal and not workers.alive:
        return  # They cannot write their heartbeats, so their silence says nothing.
    if not workers.alive:
        yield _about(Cause.NO_WORKER, state, "No worker is reporting", urgent=True)
    elif not workers.reaching_temporal:
        yield _about(Cause.TEMPORAL, state, "No worker can reach Temporal", urgent=True)
    elif cut_off := len(workers.alive) - workers.reaching_temporal:
        headline = f"{counted(cut_off, 'worker')} cannot reach Temporal"
        step = "Check that worker's network and TEMPORAL_* settings."
        yield Concern("worker_cut_off", False, headline, "The others carry on.", step)
    lost = [worker for worker in workers.silent if state.at - worker.seen_at < LATELY]
    if lost and workers.alive:
        headline = f"{counted(len(lost), 'worker')} went silent"
        why = f"{lost[0].name} last reported {span(state.at - lost[0].seen_at)} ago."
        step = "The others have taken over. Its log says whether it died or lost the database."
        yield Concern("worker_silent", False, headline, why, step)


def _database(state: State) -> Iterator[Concern]:
    worker = state.workers.database_trouble(within=TROUBLE_SHOWN_FOR)
    if worker and worker.trouble_ended_at and worker.trouble_lasted is not None:
        yield Concern(
            "database_trouble",
            False,
            f"{worker.get_database_trouble_display()}, now over",
            f"{worker.name} was without it for {span(worker.trouble_lasted)}, until "
            f"{span(state.at - worker.trouble_ended_at)} ago.",
            "Work has resumed by itself. The worker's log has the database's own words.",
        )


def _cases(state: State) -> Iterator[Concern]:
    for cause, (headline, urgent) in _TROUBLED.items():
        if cause == Cause.POLICY and state.policy_version is None:
            yield _about(cause, state, "No policy is in force", urgent=True)
        elif state.delays[cause].cases:
            yield _about(cause, state, headline, urgent=urgent)
    for cause in (Cause.ASKING_PROVIDER, Cause.ASKING_MODEL):
        if (since := state.delays[cause].since) and state.at - since > SLOW_CALL:
            yield _about(cause, state, f"{cause.label} is taking long", urgent=False)


def _commands(state: State) -> Iterator[Concern]:
    if state.oldest_command_at and (waited := state.at - state.oldest_command_at) > SLOW_COMMAND:
        yield Concern(
            "commands_unanswered",
            True,
            "People are waiting for a verdict",
            f"{counted(state.pending_commands, 'command')}, the oldest for {span(waited)}.",
            "They are kept. If the workers and Temporal are well, run `reconcile`.",
        )


def _reconciler(state: State) -> Iterator[Concern]:
    if state.findings:
        yield Concern(
            "diverged",
            True,
            "Postgres and Temporal differ",
            f"The reconciler has {counted(state.finding_count, 'finding')} not yet repaired.",
            "Follow the next step of each finding, below.",
        )
    if state.workers.reaching_temporal:
        due_from = min(worker.started_at for worker in state.workers.alive)
        if state.reconciliation and state.reconciliation.finished_at:
            due_from = max(due_from, state.reconciliation.finished_at)
        if (idle := state.at - due_from) > SLOW_RECONCILER:
            why = f"It has finished no pass for {span(idle)}."
            step = "It goes slowly while people are busy. If they are not, see the worker's log."
            yield Concern("reconciler_late", False, "The reconciler is late", why, step)


def _model(state: State) -> Iterator[Concern]:
    if state.fallbacks_lately:
        yield Concern(
            "model_fallback",
            False,
            "Reviews are opening without a memo",
            f"{counted(state.fallbacks_lately, 'recent turn')} fell back on the rules' result.",
            "Check the model's server, key and quota. Underwriters can still decide.",
        )


def _feed(state: State) -> Iterator[Concern]:
    feed = state.feed
    if feed.on and (feed.last_error or (feed.oldest_age and feed.oldest_age > SLOW_FEED)):
        yield Concern(
            "feed_behind",
            False,
            f"The change feed is {'failing' if feed.last_error else 'behind'}",
            f"{counted(feed.backlog, 'change')} waiting"
            + (f", the oldest for {span(feed.oldest_age)}." if feed.oldest_age else "."),
            "Check that `change_feed` runs and can write. Changes are kept in Postgres meanwhile.",
        )


def _webhooks(state: State) -> Iterator[Concern]:
    for backlog in state.webhooks:
        endpoint = backlog.endpoint
        age = state.at - (backlog.oldest_at or state.at)
        if backlog.messages and (endpoint.failures or age > SLOW_WEBHOOK):
            how = "stopped" if endpoint.gone else "failing" if endpoint.failures else "behind"
            yield Concern(
                "webhooks_behind",
                endpoint.gone or age > SLOW_WEBHOOK,
                f"Webhook endpoint {endpoint} is {how}",
                f"{counted(backlog.messages, 'event')} waiting, the oldest for {span(age)}.",
                "It answered 410. Run `webhook resend` once it is back, or `webhook remove`."
                if endpoint.gone
                else "Check the lender's receiver. Events are kept, and follow once it answers.",
            )
