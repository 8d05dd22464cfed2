"""Whole cases, in turn with the baseline that BASELINE names, on the same Temporal and Postgres."""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack

from tests.benchmarks.installation import cpu_seconds, installation, print_table
from tests.benchmarks.load import FINE, OverHttp, Services, fresh_applications, whole_cases
from tests.support.gateway import FakeGateway
from tests.support.model import FakeModel

MEASURES = {
    "cases_per_s": "Whole cases per second, concurrency 20",
    "submit_to_reviewable_p50_ms": "Submit to reviewable, p50 ms, one at a time",
    "decision_to_recorded_p50_ms": "Decision to recorded, p50 ms, one at a time",
}


def baseline(stack, cases, concurrency):
    flags = [f"--temporal={stack.temporal.address}", f"--dsn={stack.postgres.url}"]
    flags += [f"--cases={cases}", f"--concurrency={concurrency}"]
    runner = ["-m", "tests.benchmarks.baseline_runner", str(FINE)] if concurrency == 1 else []
    command = [sys.executable, *runner, os.environ["BASELINE"], *flags]
    return json.loads(subprocess.check_output(command))


def product(stack, cases, concurrency, seed, way=Services):
    applications = fresh_applications(cases + 1, seed)
    return asyncio.run(whole_cases(stack, applications, concurrency, way))


def costs(stack):
    """Running totals of what a case uses."""
    [(writes, size)] = stack.sql(
        "SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) AS writes,"
        " sum(pg_total_relation_size(relid)) AS size"
        " FROM pg_stat_user_tables WHERE relname NOT LIKE 'feed%'"
    )
    return {
        "Worker CPU, ms": cpu_seconds(stack.workers[0]) * 1000,
        "Web CPU, ms": cpu_seconds(stack.web) * 1000,
        "This program's CPU, ms": time.process_time() * 1000,
        "Temporal CPU, ms": cpu_seconds(stack.temporal) * 1000,
        "Postgres CPU, ms": cpu_seconds(stack.postgres) * 1000,
        "Change feed CPU, ms": cpu_seconds(stack.feed) * 1000,
        "Rows written": float(writes),
        "Postgres storage, KB": float(size) / 1000,
    }


def combined(at_twenty, at_one):
    return at_one | {"cases_per_s": at_twenty["cases_per_s"]}


def spread(runs, measure):
    values = [run[measure] for run in runs]
    return f"{statistics.median(values):.1f} ({min(values):.1f}–{max(values):.1f})"


def compare(stack, options):
    ours, theirs, used = [], [], []
    way = OverHttp if options.http else Services
    for turn in range(options.runs):
        if os.environ.get("BASELINE"):
            theirs.append(combined(baseline(stack, 60, 20), baseline(stack, 15, 1)))
        seed, before = options.seed + turn, costs(stack)
        at_twenty = product(stack, options.cases, 20, seed, way)
        used.append({k: (v - before[k]) / options.cases for k, v in costs(stack).items()})
        ours.append(combined(at_twenty, product(stack, 60, 1, -seed, way)))

    rows = []
    for measure, label in MEASURES.items():
        rows.append([label, spread(ours, measure), "", ""])
        if theirs:
            we, they = (statistics.median(run[measure] for run in runs) for runs in (ours, theirs))
            ratio = we / they if measure == "cases_per_s" else they / we
            rows[-1][2:] = spread(theirs, measure), f"{ratio:.1f}×"
    history = f"{ours[-1]['history_events']} events, {ours[-1]['history_kb']:.1f} KB"
    rows.append(["History per plain case", history, "", ""])
    print_table(["Median (range)", "Ours", "Baseline", "Ratio"], rows)
    print_table(["Per case", "Median (range)"], [[name, spread(used, name)] for name in used[0]])


def time_slow_services(stack, gateway, model, seed):
    """One case at a time. The two calls to the gateway are made side by side."""
    gateway.before = dict.fromkeys(gateway.reports, lambda: time.sleep(1))
    model.delay = 2
    taken = product(stack, 9, 1, seed)["submit_to_reviewable_p50_ms"]
    print(f"With a 1 s gateway and a 2 s model: {taken - 3000:.0f} ms above their 3 s (p50 of 9)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cases", type=int, default=600)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--outside", action="store_true", help="a loopback gateway and model")
    parser.add_argument("--http", action="store_true", help="through the API and the case page")
    options = parser.parse_args()
    print(f"Seed {options.seed}\n")
    with ExitStack() as running:
        kinds = (FakeGateway, FakeModel) if options.outside else ()
        fakes = [running.enter_context(kind().serving()) for kind in kinds]
        settings = {name: value for fake in fakes for name, value in fake.settings.items()}
        stack = running.enter_context(installation(**settings))
        compare(stack, options)
        if fakes:
            time_slow_services(stack, *fakes, options.seed)


if __name__ == "__main__":
    main()
