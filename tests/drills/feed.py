"""The change feed under load, on real processes: `make drill DRILL=feed`.

Two exporters are killed in the middle of batches while the schema changes. Then one runs at the
default interval, and the delay from a change to its commit in Delta is measured.
"""

import argparse
import itertools
import json
import random
import signal
import sys
import threading
import time
from _thread import interrupt_main
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil

from tests.benchmarks.installation import installation, percentile, print_table

# An independent record of every change to a case, to hold Delta's history to.
WITNESS = """
CREATE TABLE witness (n bigserial, id text, event_count integer, revision integer);
CREATE FUNCTION witness() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO public.witness (id, event_count, revision)
    VALUES (NEW.id, NEW.event_count, NEW.revision);
    RETURN NULL;
END $$;
CREATE TRIGGER witness AFTER INSERT OR UPDATE ON agent_runs FOR EACH ROW EXECUTE FUNCTION witness()
"""
HAS_THE_TURN = """
SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND application_name LIKE 'exporter%'
"""
CLAIMS = "SELECT name, claimed_through FROM feed_tables WHERE claimed <> '{}'"


@contextmanager
def load(stack, rate):
    """Takes in `rate` cases a second, and decides each when its review opens."""
    from tests.benchmarks.load import decide, fresh_applications, take_in
    from underwriting.models import Case, User

    stop = threading.Event()

    def work():
        user, began = User.objects.get(username="supervisor"), time.monotonic()
        ready = Case.objects.filter(closed_at=None, status="awaiting_review", pending_command=None)
        for second in itertools.count():
            if stop.wait(began + second - time.monotonic()):
                return
            take_in(fresh_applications(rate, second))
            for case in ready.filter(proposal=None):
                decide(case.id, user, case.recommendation)

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        try:
            # With no load there are no batches, and the drill would wait for one for ever.
            working.add_done_callback(lambda done: done.exception() and interrupt_main())
            yield
        finally:
            stop.set()
            working.result()


def exporter(stack, name, **environment):
    process = stack.process(name, "underwriting", "change_feed")
    process.environment |= {"PGAPPNAME": name, **environment}
    return process


def kill_mid_batch(stack, exporters, after_commit, dice):
    """Freezes the exporter whose turn it is, proves where it stands, and only then kills it."""
    from underwriting.feed.history import History

    with stack.connect() as db:
        while True:
            time.sleep(dice.uniform(0, 0.02))
            if not (turn := db.execute(HAS_THE_TURN).fetchone()):
                continue
            victim = exporters[turn.application_name]
            process = psutil.Process(victim.pid)
            process.suspend()
            time.sleep(0.02)  # for a statement that it had already sent
            claim = db.execute(CLAIMS).fetchone()
            if claim and db.execute(HAS_THE_TURN).fetchone() == turn:
                written = History.find(str(stack.folder / "delta"), claim.name).written
                if (written == claim.claimed_through) == after_commit:
                    victim.kill()
                    victim.start()
                    return turn.application_name
            process.resume()


def crash(stack, kills):
    quick = {"UNDERWRITING_FEED_INTERVAL_SECONDS": "1"}
    exporters = {name: exporter(stack, name, **quick) for name in ("exporter1", "exporter2")}
    tally, dice = Counter(), random.Random(7)
    with ExitStack() as running:
        for process in exporters.values():
            running.enter_context(process)
        for number in range(kills):
            if number == kills // 2:
                stack.sql("ALTER TABLE agent_tool_calls ADD drill integer DEFAULT 7")
            after_commit = bool(number % 2)
            victim = kill_mid_batch(stack, exporters, after_commit, dice)
            when = f"{'after' if after_commit else 'before'} Delta's commit"
            print(f"Killed {victim} with a batch claimed, {when}", flush=True)
            tally[when] += 1
        return tally, stack.manage("change_feed", "--verify")


def delays(lake, since, until):
    """From each audit event's time to the moment when the commit that holds it was written."""
    table, seconds = lake.path / "lb_agent_events_history", []
    with lake.opened("agent_events") as duck:
        for commit in (table / "_delta_log").glob("*.json"):
            for action in map(json.loads, commit.read_text().splitlines()):
                if action.get("add", {}).get("dataChange"):
                    times = duck.execute(
                        'SELECT epoch("at") t FROM read_parquet(?) WHERE t BETWEEN ? AND ?',
                        [str(table / action["add"]["path"]), since, until],
                    )
                    seconds += [commit.stat().st_mtime - at for (at,) in times.fetchall()]
    return seconds


def history_is_exact(stack, lake):
    """Each version of each case once and in order, and each audit event once."""
    seen = stack.sql("SELECT id, event_count, revision FROM witness ORDER BY id, n")
    images = lake.history("agent_runs", "_pg_change_type, id, event_count, revision")
    versions = [row[1:] for row in images if row[0] != "update_preimage"]
    events = stack.sql("SELECT id FROM agent_events ORDER BY id")
    return (
        sorted(versions, key=lambda row: row[0]) == seen
        and sorted(lake.history("agent_events", "id")) == events
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=10, help="cases a second")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=90, help="for which the delay is measured")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with installation(feed=False) as stack:
        from tests.support.feed import Lake

        lake = Lake(stack.folder / "delta")
        stack.sql(WITNESS)
        assert stack.manage("change_feed", "--on").returncode == 0
        with load(stack, options.rate):
            tally, live = crash(stack, options.kills)
            since = time.time()
            with exporter(stack, "steady") as steady:
                time.sleep(options.seconds)
                until = time.time()
                while stack.sql(
                    "SELECT 1 FROM feed_changes WHERE captured_at < to_timestamp(%s) LIMIT 1", until
                ):
                    time.sleep(0.5)
                process = psutil.Process(steady.pid)
                cost = (
                    sum(process.cpu_times()[:2]) / (time.time() - since),
                    process.memory_info().rss,
                )
        stack.workers[0].stop()
        final = stack.manage("change_feed", "--verify")
        delay = delays(lake, since, until)
        checks = {
            "`--verify` under load": live.returncode == 0,
            "`--verify` at rest": final.returncode == 0,
            "Every change once, in order": history_is_exact(stack, lake),
            "The new column is in Delta": (7,) in lake.history("agent_tool_calls", "drill"),
            "p95 delay under 20 s": percentile(delay, 95) < 20,
        }
        [(cases,)] = stack.sql("SELECT count(*) FROM agent_runs")
    print_table(
        ["Measure", "Result"],
        [
            ["Load", f"{options.rate} cases a second, {cases:,} in all"],
            *([f"Kills mid-batch, {when}", count] for when, count in tally.items()),
            [f"Delay p50, of {len(delay):,} events", f"{percentile(delay, 50):.1f} s"],
            ["Delay p95", f"{percentile(delay, 95):.1f} s"],
            ["Exporter, start-up included", f"{cost[0]:.0%} of a core, {cost[1] / 1e6:.0f} MB"],
            *([check, "passed" if passed else "FAILED"] for check, passed in checks.items()),
        ],
    )
    if not all(checks.values()):
        sys.exit(live.stdout + live.stderr + final.stdout + final.stderr)


if __name__ == "__main__":
    main()
