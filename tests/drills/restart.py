"""How soon cases are reviewable after their only worker is killed in the middle of slow calls."""

import threading
import time

from tests.drills.clients import Clients
from tests.drills.stack import Stack
from tests.support.gateway import FakeGateway

CASES = 20
CALL_SECONDS = 2
LIMIT_SECONDS = 12


def seconds_to_recover(folder):
    """From the kill, so the new worker's start-up counts."""
    with (
        FakeGateway().serving() as gateway,
        Stack(folder, settings=gateway.settings) as stack,
        Clients(stack) as clients,
    ):
        killed = threading.Event()  # However slow the machine, no call ends before the kill.
        gateway.before = dict.fromkeys(
            ("credit", "income"), lambda: killed.wait(300) and time.sleep(CALL_SECONDS)
        )
        [worker], references = stack.workers, [f"RESTART-{number}" for number in range(CASES)]
        worker.stop()  # so that the calls all begin together
        for reference in references:
            clients.enter(reference)
        worker.start()
        clients.until(lambda: len(gateway.requests) >= 2 * CASES, "every call to be under way")
        worker.kill()
        killed.set()
        killed_at = time.monotonic()
        worker.start()
        for reference in references:
            clients.reviewable(reference)
        seconds = time.monotonic() - killed_at
        assert len(gateway.requests) >= 4 * CASES, "every call was cut short and made again"
        return seconds
