"""One seed's drill: an installation under load, a schedule of faults, and the check."""

import itertools
import random
import sys
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from tests.drills.checker import check, check_webhooks
from tests.drills.clients import Clients, GaveUp
from tests.drills.faults import FAULTS, long_postgres_outage
from tests.drills.hangs import METRICS_TOKEN
from tests.drills.lender import ReceiverProcess
from tests.drills.stack import Stack
from tests.drills.workflows import Workflows
from tests.support.gateway import FakeGateway
from tests.support.model import FakeModel

CALL_SECONDS = 0.3
OVERDUE_SECONDS = 3
CONTINUE_AS_NEW_AFTER_EVENTS = 60

COUNTED = {
    "Cases entered": "agent_runs",
    "Of those, through the API": "agent_runs WHERE source = 'api'",
    "Status changes": "status_changes",
    "Cases completed": "agent_runs WHERE status = 'completed'",
    "Commands accepted": "agent_commands WHERE status = 'accepted'",
    "Commands rejected as stale": "agent_commands WHERE ground = 'stale'",
    "Commands that lost a race": "agent_commands WHERE ground IN ('raced', 'not_owner')",
    "Cases blocked for a time": "agent_events WHERE kind = 'blocked'",
    "Reviews opened without a memo": "agent_reviews WHERE memo_source = 'none'",
    "Repairs by the reconciler": "agent_events WHERE kind = 'repaired'",
}
COUNTED_FOR_EACH_FAULT = {
    "Cases entered": "agent_runs WHERE created_at",
    "Of those, completed": "agent_runs WHERE status = 'completed' AND created_at",
    "First attempts": "agent_attempt_metrics WHERE attempt = 1 AND finished_at",
    "Second": "agent_attempt_metrics WHERE attempt = 2 AND finished_at",
    "Third or later": "agent_attempt_metrics WHERE attempt > 2 AND finished_at",
    "Stale rejections": "agent_commands WHERE ground = 'stale' AND submitted_at",
}


@dataclass
class Injected:
    fault: str
    proof: dict[str, int]
    seconds_to_converge: float
    began_at: datetime
    counts: dict[str, int] = field(default_factory=dict)  # from then until the next fault's load


@dataclass
class Outcome:
    injected: list[Injected]
    violations: dict[str, list[str]]
    counts: dict[str, int]
    attempts: dict[tuple[str, int], int]  # by activity and attempt number


def schedule(seed, faults, *, long_outage):
    """Every kind comes once before any comes again."""
    dice, rounds = random.Random(seed), range(faults // len(FAULTS) + 1)
    chosen = [fault for _ in rounds for fault in dice.sample(FAULTS, len(FAULTS))][:faults]
    if long_outage:
        chosen[dice.randrange(faults)] = long_postgres_outage
    return chosen


def run_seed(folder, seed, faults, cases):
    with Drill(folder, seed) as drill:
        return drill.run(faults, cases)


class Drill:
    def __init__(self, folder, seed):
        self.dice = random.Random(seed)
        self.down = set()  # "gateway", "model"
        self.refused = Counter()  # requests that each has turned away
        self.ended_by_force = set()
        self.credit_stored_after = {}  # by reference: how many requests the gateway had by then
        self._folder, self._seed = folder, seed
        self._references = (f"S{seed}-{number}" for number in itertools.count(1))
        self._injected, self._unproved = [], []

    def __enter__(self):
        with ExitStack() as running:
            self.gateway = running.enter_context(FakeGateway().serving())
            model = running.enter_context(FakeModel().serving())
            model.before = partial(self._answer, "model")
            self.gateway.before = dict.fromkeys(
                ("credit", "income"), partial(self._answer, "gateway")
            )
            own = {
                "REVIEW_OVERDUE_HOURS": f"{OVERDUE_SECONDS / 3600:f}",
                "METRICS_TOKEN": METRICS_TOKEN,
            }
            self.stack = Stack(
                self._folder,
                workers=2,
                settings=self.gateway.settings | model.settings | own,
                worker=["tests.drills.worker"],
                proxied=True,
            )
            self.stack.temporal.tuning.append(
                f"limit.historyCount.suggestContinueAsNew={CONTINUE_AS_NEW_AFTER_EVENTS}"
            )
            running.enter_context(self.stack)
            self.receiver = running.enter_context(ReceiverProcess(self.stack))
            self.workflows = running.enter_context(Workflows(self.stack))
            self.clients = running.enter_context(Clients(self.stack))
            self.clients.reviewable(self.add_case())
            self._running = running.pop_all()
        return self

    def __exit__(self, *exception):
        self._running.close()

    def run(self, faults, cases):
        for fault in faults:
            began_at = datetime.now(UTC)
            for _ in range(-(-cases // len(faults))):
                self.add_case(after_seconds=self.dice.uniform(0, 2))
            time.sleep(self.dice.uniform(0.8, 1.8))
            proof = fault(self)
            self.converge()
            seconds = time.monotonic() - self._healed_at
            self._injected.append(Injected(fault.__doc__, proof, seconds, began_at))
            if not all(proof.values()):
                self._unproved.append(f"{fault.__name__}: {proof}")
            print(f"seed {self._seed}: {fault.__name__} {proof} {seconds:.1f} s", file=sys.stderr)
        self.clients.finish()
        ends = [*(each.began_at for each in self._injected[1:]), datetime.now(UTC)]
        for injected, end in zip(self._injected, ends, strict=True):
            injected.counts = {
                name: self._count(f"{rows} BETWEEN %s AND %s", injected.began_at, end)
                for name, rows in COUNTED_FOR_EACH_FAULT.items()
            }
        return Outcome(self._injected, self._violations(), self._counts(), self._attempts())

    def add_case(self, after_seconds=0):
        reference = next(self._references)
        self.clients.begin(lambda: time.sleep(after_seconds) or self.clients.handle(reference))
        return reference

    def reviewable_case(self):
        """One that no reviewer will touch unless the caller has it decided."""
        self.clients.enter(reference := f"S{self._seed}-held-{time.monotonic_ns()}")
        return self.clients.reviewable(reference)

    def work_in_flight(self):
        """Waits until there is some, so that no fault strikes an idle system."""
        if not self._under_way():
            self.add_case()
        return len(self.clients.until(self._under_way, "work in flight"))

    def healed(self):
        self._healed_at = time.monotonic()

    def check(self):
        return check_webhooks(self.stack, self.receiver.events()) | check(
            self.stack,
            self.workflows,
            self.clients.told,
            gateway_requests=self.gateway.requests,
            credit_stored_after=self.credit_stored_after,
            ended_by_force=self.ended_by_force,
        )

    def _under_way(self):
        return {
            (case.id, case.round, case.pending)
            for case in self.clients.fresh_cases().values()
            if case.pending or case.status in ("queued", "running", "blocked")
        }

    def converge(self):
        """Until all that was under way is reviewable or answered, and so is a new application."""
        new, owed = self.add_case(), self._under_way()
        self.clients.until(lambda: new in self.clients.cases, "a new case")
        owed.add((self.clients.cases[new].id, 1, None))
        self.clients.until(lambda: not owed & self._under_way(), "convergence")

    def _violations(self):
        try:
            for case in self.clients.fresh_cases().values():
                self.clients.until(partial(self._has_ended, case), f"{case.reference} to end", 60)
            self.clients.until(self._all_delivered, "the webhooks", 120)
        except GaveUp as error:
            self.clients.told.errors.append(repr(error))
        violations = self.check()
        for command in ("reconcile", "verify_audit"):
            ran = self.stack.manage(command)
            violations[f"`{command}` not clean"] = [ran.stdout + ran.stderr] * bool(ran.returncode)
        died = [each.name for each in (self.stack.web, *self.stack.workers) if not each.running]
        return violations | {"Processes that died": died, "Faults with no proof": self._unproved}

    def _all_delivered(self):
        return not self._count("status_changes WHERE position IS NULL") and not self._count(
            "webhook_messages"
        )

    def _has_ended(self, case):
        return self.workflows.status(case.id) != "RUNNING"

    def _counts(self):
        counts = {name: self._count(rows) for name, rows in COUNTED.items()}
        ids = [event["id"] for event in self.receiver.events()]
        return counts | {
            "Requests sent again": self.clients.told.resent,
            "Webhooks that arrived again": len(ids) - len(set(ids)),
        }

    def _count(self, rows, *parameters):
        return self.stack.sql(f"SELECT count(*) FROM {rows}", *parameters)[0][0]

    def _attempts(self):
        query = "SELECT activity, attempt, count(*) FROM agent_attempt_metrics GROUP BY 1, 2"
        return {(activity, attempt): count for activity, attempt, count in self.stack.sql(query)}

    def _answer(self, service):
        if service in self.down:
            self.refused[service] += 1
            return 503, {}, {}
        time.sleep(CALL_SECONDS)
        return None
