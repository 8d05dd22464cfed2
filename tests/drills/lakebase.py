"""Rotates the database password under load: `make drill DRILL=lakebase`.

Real gunicorn, workers, SDK and Postgres with TLS; the token service is a loopback stand-in. Clerks
enter and approve cases by HTTP throughout, and no request is tried twice. Exits 1 on any failure.
"""

import argparse
import itertools
import signal
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.drills.stack import Stack
from tests.support.cases import eventually
from tests.support.desk import Desk
from tests.support.lakebase import FakeLakebase
from tests.support.oauth import CLIENT_ID

OUTAGE_TOKEN_SECONDS = 30


class Clerk(Desk):
    def __init__(self, stack, username):
        self.at_work = threading.Lock()
        self.answers = []  # status and seconds
        super().__init__(stack, username)

    def request(self, *arguments, **options):
        with self.at_work:
            began = time.monotonic()
            response = super().request(*arguments, **options)
            self.answers.append((response.status_code, time.monotonic() - began))
        return response


def work(enters, decides, references, stop):
    while not stop.is_set():
        reference = f"L-{next(references)}"
        assert enters.enter(reference).is_redirect
        decides.wait_for(reference, "awaiting_review")
        decides.command(reference, "approve").raise_for_status()
        decides.get("/")
        decides.wait_for(reference, "completed")


class Drill:
    def __init__(self, stack, lakebase, clerks):
        self.stack, self.lakebase, self.clerks = stack, lakebase, clerks
        self.dropped = 0
        self.work = []

    def count(self, where="true"):
        return self.stack.sql(f"SELECT count(*) FROM agent_runs WHERE {where}")[0].count

    def carry_on(self, seconds):
        """For that long, and until each pair could have finished another case."""
        enough = self.completed() + len(self.work)
        time.sleep(seconds)
        eventually(lambda: self.completed() >= enough, "more cases")

    def completed(self):
        for pair in self.work:
            if pair.done():
                pair.result()  # Raises what stopped them.
        return self.count("status = 'completed'")

    @contextmanager
    def between_requests(self):
        """Scale-to-zero closes idle connections only. The workers get no such courtesy."""
        with ExitStack() as held:
            for clerk in self.clerks:
                held.enter_context(clerk.at_work)
            yield

    def drop_connections(self):
        dropped = self.lakebase.drop_connections()
        assert dropped, "there was no connection to drop"
        self.dropped += dropped

    def rotate(self, seconds=3600):
        """Open connections would outlive the password, so none is left open."""
        with self.between_requests():
            self.lakebase.rotate(seconds)
            self.drop_connections()
        assert not self.lakebase.accepts(self.lakebase.tokens[-2])

    def outage(self):
        """The token service is down while connections drop, and until after the token expires."""
        self.rotate(OUTAGE_TOKEN_SECONDS)
        self.carry_on(4)
        self.lakebase.down, began = True, time.monotonic()
        with self.between_requests():
            self.drop_connections()
        assert self.lakebase.accepts(self.lakebase.tokens[-1]), "too slow: the token has expired"
        eventually(lambda: not self.lakebase.accepts(self.lakebase.tokens[-1]), "expiry")
        self.carry_on(3)
        assert self.lakebase.turned_away, "nobody tried to refresh ahead of expiry"
        self.lakebase.rotate()
        self.lakebase.down = False
        return time.monotonic() - began

    def scale_to_zero(self):
        """Postgres is stopped, and a request is sent the moment that it is launched again."""
        with self.between_requests():
            self.stack.postgres.stop()
            self.stack.postgres.launch()
        self.clerks[0].get("/").raise_for_status()


def run(stack, lakebase, options):
    pairs = [
        (Clerk(stack, "underwriter2"), Clerk(stack, "underwriter")) for _ in range(options.pairs)
    ]
    clerks = list(itertools.chain(*pairs))
    drill, stop, references = Drill(stack, lakebase, clerks), threading.Event(), itertools.count(1)
    with ThreadPoolExecutor(len(clerks)) as threads:
        drill.work = [threads.submit(work, *pair, references, stop) for pair in pairs]
        try:
            drill.carry_on(options.seconds)
            for number in range(1, options.rotations + 1):
                drill.rotate()
                drill.carry_on(options.seconds)
                print(f"Rotation {number}: {drill.count()} cases so far", flush=True)
            outage_seconds = drill.outage()
            drill.carry_on(options.seconds)
            drill.scale_to_zero()
            drill.carry_on(options.seconds)
        finally:
            stop.set()
    drill.completed()

    statuses, seconds = zip(*(answer for clerk in clerks for answer in clerk.answers), strict=True)
    logs = "".join(log.read_text() for log in stack.folder.rglob("*.log"))
    assert "Request" in logs
    refused = logs.count(f'failed for user "{CLIENT_ID}"') - lakebase.probes_refused
    assert refused >= options.rotations, "a rotation went unnoticed"
    faults = {
        "Failed requests": sum(status >= 400 for status in statuses),
        "Cases not approved": next(references) - 1 - drill.count("outcome = 'approved'"),
        "Secrets in a log": sum(secret in logs for secret in lakebase.secrets),
        "Faults in the audit trail": stack.manage("verify_audit").returncode,
    }
    figures = {
        "Rotations": options.rotations,
        "Logins that Postgres refused": refused,
        "Connections dropped": drill.dropped,
        "Tokens fetched": lakebase.fetches,
        "Token service down": f"{outage_seconds:.0f} s, {lakebase.turned_away} calls turned away",
        "Cases": drill.count(),
        "Requests": len(statuses),
        "Request time": f"median {statistics.median(seconds):.3f} s, longest {max(seconds):.2f} s",
    }
    for name, value in (figures | faults).items():
        print(f"{name:30}{value}")
    return any(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rotations", type=int, default=10)
    parser.add_argument("--pairs", type=int, default=8, help="one enters a case, one approves it")
    parser.add_argument("--seconds", type=float, default=3, help="of work after each fault")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="underwriting-drill-") as folder:
        stack = Stack(Path(folder), workers=2)
        with stack.postgres, FakeLakebase(stack.postgres).serving() as lakebase:
            lakebase.set_up()
            lakebase.execute(f'CREATE ROLE underwriting_app ROLE "{CLIENT_ID}"')
            lakebase.rotate()
            for process in (stack.web, *stack.workers):
                process.environment.update(lakebase.environment)
            with stack:
                sys.exit(int(run(stack, lakebase, options)))


if __name__ == "__main__":
    main()
