"""Fifty people who each click once a second; then the same while a large import is assessed."""

import argparse
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.desk import Desk, cookies_of
from tests.benchmarks.files import application_file
from tests.benchmarks.installation import (
    cpu_seconds,
    installation,
    percentile,
    print_table,
    timed_command,
)
from tests.benchmarks.load import fresh_applications, take_in, wait_until_assessed
from underwriting.models import Role, User

CLICKS = ("Queue", "Case page", "Decision")
STAGGER_SECONDS = 3  # over which the people begin
QUEUED = "SELECT count(*) FROM agent_runs WHERE closed_at IS NULL AND status = 'queued'"


def add_underwriter(number):
    return User.objects.create(
        username=f"person{number}", roles=[Role.UNDERWRITER], lending_limit=1_000_000
    )


def put_pages_first(stack):
    """A quarter of the usual share of a busy CPU, which is what the Compose file gives these."""
    for service in (*stack.workers, stack.feed, stack.temporal):
        Path(f"/proc/{service.pid}/autogroup").write_text("6")  # Linux's niceness for a session
        time.sleep(0.2)  # It refuses changes that come faster.


def work(desk, cases, first_click_at, times):
    """Each click comes a second after the last, or else as soon as that has been answered."""
    due = first_click_at

    def click(name, request, *arguments):
        nonlocal due
        time.sleep(max(0, due - time.perf_counter()))
        clicked = time.perf_counter()
        page = request(*arguments)
        times[name].append((time.perf_counter() - clicked) * 1000)
        due = clicked + 1
        return page

    for reference, recommendation in cases:
        click("Queue", desk.open, "/?tab=unassigned")
        page = click("Case page", desk.open, f"/cases/{reference}/")
        click("Decision", desk.decide, reference, page, recommendation)


def crowd(stack, desks, cases_each):
    waiting = stack.sql(
        "SELECT reference, recommendation FROM agent_runs"
        " WHERE status = 'awaiting_review' AND owner = '' AND pending_command_id IS NULL"
        " ORDER BY created_at LIMIT %s",
        cases_each * len(desks),
    )
    times, start, cpu = defaultdict(list), time.perf_counter(), cpu_seconds(stack.web)
    with ThreadPoolExecutor(len(desks)) as people:
        working = [
            people.submit(
                work,
                desk,
                waiting[n :: len(desks)],
                start + random.uniform(0, STAGGER_SECONDS),
                times,
            )
            for n, desk in enumerate(desks)
        ]
    for person in working:
        person.result()
    every = [each for name in CLICKS for each in times[name]]
    cpu = (cpu_seconds(stack.web) - cpu) / len(every) * 1000
    figures = [percentile(every, 50), percentile(every, 95)]
    figures += [percentile(times[name], 95) for name in CLICKS]
    return [
        f"{len(every) / (time.perf_counter() - start - STAGGER_SECONDS / 2):.0f}",
        *(f"{figure:.0f}" for figure in figures),
        f"{cpu:.1f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=50)
    # Over a minute's work, so that it meets the reconciler's pass and autovacuum.
    parser.add_argument("--cases-each", type=int, default=22)
    parser.add_argument("--imported", type=int, default=20_000)
    parser.add_argument("--equal-shares", action="store_true", help="do not put pages first")
    options, seed = parser.parse_args(), int(time.time())
    with installation() as stack:
        if not options.equal_shares:
            put_pages_first(stack)
        desks = [Desk(stack, cookies_of(add_underwriter(n))) for n in range(options.people)]
        take_in(fresh_applications(options.people * (2 * options.cases_each + 1), seed), "import")
        wait_until_assessed(stack)
        crowd(stack, desks, 1)  # loads each process's code
        rows = [["Alone", *crowd(stack, desks, options.cases_each)]]
        if options.imported:
            file = application_file(stack.folder / "import.csv", options.imported, seed)
            timed_command(stack, "import_applications", file)
            [(before,)], began = stack.sql(QUEUED), time.perf_counter()
            rows.append(["During the import", *crowd(stack, desks, options.cases_each)])
            [(after,)] = stack.sql(QUEUED)
            assert after, "the import was finished before the people were"
            rate = (before - after) / (time.perf_counter() - began)
            print(f"Imported cases assessed meanwhile: {rate:.1f} a second\n")
    each = [f"{name} p95" for name in CLICKS]
    print_table(["ms", "Clicks a second", "Median", "p95", *each, "Web CPU each"], rows)


if __name__ == "__main__":
    main()
