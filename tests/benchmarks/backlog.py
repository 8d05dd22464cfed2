"""Real cases in bulk: decisions while an import is worked, a worker with 20,000 cases waiting,
and the other features at 2,000 cases and at ten times that."""

import argparse
import asyncio
import statistics
import time

from tests.benchmarks.features import time_features, time_purge
from tests.benchmarks.files import application_file
from tests.benchmarks.installation import (
    cpu_seconds,
    family,
    installation,
    percentile,
    print_table,
    timed_command,
)
from tests.benchmarks.load import Watcher, is_assessing, wait_until_assessed
from underwriting.models import Reconciliation, User
from workflows.database import in_database


async def time_decisions(stack, *, most, pause, while_assessing=False):
    """One at a time, the oldest cases first: those are the ones that left the worker's cache."""
    user, times = await in_database(User.objects.get, username="supervisor"), []
    waiting = stack.sql(
        "SELECT id, recommendation FROM agent_runs WHERE status = 'awaiting_review'"
        " ORDER BY status_since LIMIT %s",
        most,
    )
    async with Watcher(stack.postgres.url) as watcher:
        for number, case in enumerate(waiting):
            if while_assessing and number % 5 == 0 and not is_assessing(stack):
                break
            times.append(await watcher.time_decision(case.id, user, case.recommendation) * 1000)
            await asyncio.sleep(pause)
    return (
        f"p50 {statistics.median(times):.0f} ms, p95 {percentile(times, 95):.0f} ms ({len(times)})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20_000)
    cases, seed = parser.parse_args().cases, int(time.time())
    usual = cases // 10
    with installation() as stack:
        first = application_file(stack.folder / "first.csv", usual, seed)
        found = {
            f"`import_applications --wait`, {usual:,} rows": timed_command(
                stack, "import_applications", first, "--wait"
            )
        }
        asyncio.run(time_decisions(stack, most=usual // 20, pause=0))
        small = time_features(stack) | {"`purge --execute`": time_purge(stack)}

        second = application_file(stack.folder / "second.csv", cases - usual, seed + 1)
        timed_command(stack, "import_applications", second)
        # An import gives way to people, so each of these decisions makes the run longer.
        busy = time_decisions(stack, most=usual // 20, pause=0.1, while_assessing=True)
        found["Decision to recorded while the import is worked"] = asyncio.run(busy)
        [(queued,)] = stack.sql("SELECT count(*) FROM agent_runs WHERE status = 'queued'")
        began = time.perf_counter()
        wait_until_assessed(stack)
        rate = queued / (time.perf_counter() - began)
        found["Imported cases assessed per second after that"] = f"{rate:.0f}"

        # The features give the worker nothing to do, so its cost at rest is taken meanwhile.
        [(waiting,)] = stack.sql("SELECT count(*) FROM agent_runs WHERE closed_at IS NULL")
        used, began = cpu_seconds(stack.workers[0]), time.perf_counter()
        large = time_features(stack)
        time.sleep(max(0, began + Reconciliation.INTERVAL.total_seconds() - time.perf_counter()))
        idle = (cpu_seconds(stack.workers[0]) - used) / (time.perf_counter() - began)
        memory = sum(process.memory_info().rss for process in family(stack.workers[0]))
        found[f"Worker with {waiting:,} waiting"] = f"{memory / 1e6:.0f} MB, {idle:.1%} of a core"
        cold = time_decisions(stack, most=usual // 20, pause=0)
        found["Decision on a case that left the cache"] = asyncio.run(cold)
        print_table(["Measure", "Result"], found.items())

        large["`purge --execute`"] = time_purge(stack)
        header = ["Feature", f"{usual:,} cases", f"{cases:,} cases"]
        print_table(header, [[name, small[name], large[name]] for name in small])


if __name__ == "__main__":
    main()
