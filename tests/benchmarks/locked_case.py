"""How long other decisions take while one case is locked, with its command pending."""

import argparse
import asyncio
import sys
import time

from tests.benchmarks.installation import installation, percentile, print_table
from tests.benchmarks.load import Watcher, decide, fresh_applications, take_in
from tests.drills.stack import frozen
from underwriting.models import User, case_id_for
from workflows.database import in_database

LIMIT_SECONDS = 2
PAUSE_SECONDS = 0.25  # between decisions


async def measure(stack, seconds):
    user = await in_database(User.objects.get, username="supervisor")

    async def reviewable(seed):
        [application] = fresh_applications(1, seed)
        await in_database(take_in, [application])
        case_id = case_id_for(application.reference)
        return case_id, user, await watcher.reaches(case_id, "awaiting_review")

    async with Watcher(stack.postgres.url) as watcher:
        locked, times = await reviewable(0), []
        with stack.connect() as holder, holder.transaction():
            with frozen(*stack.workers):  # or the command would be settled first
                await in_database(decide, *locked)
                holder.execute("SELECT FROM agent_runs WHERE id = %s FOR UPDATE", [locked[0]])
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                times.append(await watcher.time_decision(*await reviewable(len(times) + 1)))
                await asyncio.sleep(PAUSE_SECONDS)
            met = "SELECT FROM database_failures WHERE case_id = %s AND trouble = 'locked'"
            assert stack.sql(met, locked[0]), "no worker met the lock"
            assert stack.sql("SELECT FROM agent_commands WHERE status = 'pending'")
        released = time.monotonic()
        await watcher.reaches(locked[0], "completed")
        return times, time.monotonic() - released


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180, help="how long the lock is held")
    options = parser.parse_args()
    with installation() as stack:
        times, after_release = asyncio.run(measure(stack, options.seconds))
    spread = [
        f"{each * 1000:.0f} ms"
        for each in (percentile(times, 50), percentile(times, 95), max(times))
    ]
    print_table(
        ["Lock held", "Other decisions", "Median", "p95", "Slowest", "Its own, once released"],
        [[f"{options.seconds:.0f} s", len(times), *spread, f"{after_release:.1f} s"]],
    )
    if max(times) > LIMIT_SECONDS:
        sys.exit(f"A decision took over {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main()
