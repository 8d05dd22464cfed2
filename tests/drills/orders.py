"""Kills the worker at each point of ordering and polling a credit report, and counts the orders."""

import threading
from typing import NamedTuple

from tests.drills.stack import Stack
from tests.support.cases import eventually
from tests.support.desk import Desk
from tests.support.smartapi import FakeSmartApi

ADDRESS = "12 Elm Street, Salem, OR 97301"
CASE = "SELECT status, blocked_on, credit_order, wake_at FROM agent_runs WHERE reference = %s"
REVIEW, PERSON = "awaiting_review", "blocked"


class Killed(NamedTuple):
    point: str
    orders: int
    status: str
    expected: tuple[int, str]

    @property
    def is_right(self):
        return (self.orders, self.status) == self.expected


def kill_at_each_point(folder):
    with (
        FakeSmartApi().serving() as bureau,
        Stack(folder, settings=bureau.settings, worker=["tests.drills.worker"]) as stack,
    ):
        return list(_Orders(stack, bureau).run())


class _Orders:
    def __init__(self, stack, bureau):
        self.stack, self.bureau, self.desk = stack, bureau, Desk(stack, "underwriter")
        [self.worker] = stack.workers
        self.number = 0

    def run(self):
        before, after = self.bureau.before, self.bureau.after
        self._kill_during(before, "Submit")
        yield self._outcome("The order is on its way", (0, PERSON))
        self._kill_during(after, "Submit")
        yield self._outcome("The order is taken, and its answer on its way", (1, PERSON))
        self._arm()
        self._enter()
        self._has_crashed("placed")
        yield self._outcome("The order's id is stored, and Temporal not told")
        self._kill_during(after, "StatusQuery")
        yield self._outcome("A poll is under way")

        self.bureau.polls_until_ready = 10**6
        self._enter()
        eventually(lambda: self._case().wake_at, "a timer")
        self.worker.kill()
        self.bureau.polls_until_ready = 0
        yield self._outcome("Between two polls")
        self._kill_during(after, "StatusQuery")
        yield self._outcome("The report is on its way")
        after["StatusQuery"] = self._arm
        self._enter()
        self._has_crashed("unsent")  # The order has ended, and there is no next one.
        after.clear()
        yield self._outcome("The report is stored, and Temporal not told")

    def _enter(self):
        self.number += 1
        self.reference, self.ssn = f"ORDER-{self.number}", f"666{self.number:06}"
        details = {"ssn": self.ssn, "applicant_address": ADDRESS}
        assert self.desk.enter(self.reference, **details).is_redirect

    def _kill_during(self, hooks, action):
        held, dead = threading.Event(), threading.Event()
        hooks[action] = lambda: held.set() or (dead.wait(60) and (500, b"", {}))
        self._enter()
        assert held.wait(60), f"no {action} came"
        self.worker.kill()
        hooks.clear()
        dead.set()

    def _arm(self):
        (self.stack.folder / "crash").write_text("credit")

    def _has_crashed(self, order_state):
        eventually(lambda: not self.worker.running, "the crash")
        assert self._case().credit_order["state"] == order_state

    def _case(self):
        return self.stack.sql(CASE, self.reference)[0]

    def _outcome(self, point, expected=(1, REVIEW)):
        assert not self.worker.running
        self.worker.start()
        eventually(lambda: self._case().status in (REVIEW, PERSON), f"{self.reference} to rest")
        return Killed(point, self.bureau.orders_for(self.ssn), self._case().status, expected)
