"""`make drill`: runs the seeds and two drills of their own. Exits 1 if a promise is broken."""

import argparse
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tests.drills import orders, restart
from tests.drills.drill import run_seed, schedule
from tests.drills.faults import FAULTS
from tests.drills.report import report


def main():
    parser = argparse.ArgumentParser(prog="make drill ARGS=", description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3, 4, 5])
    parser.add_argument("--faults", type=int, default=21, help="for each seed")
    by_name = {fault.__name__: fault for fault in FAULTS}
    parser.add_argument("--only", nargs="+", choices=by_name, help="these faults, in this order")
    parser.add_argument("--cases", type=int, default=200, help="for each seed, at least")
    parser.add_argument("--at-once", type=int, default=2, help="seeds that run side by side")
    parser.add_argument("--no-long-outage", action="store_true", help="else in the first seed")
    parser.add_argument("--restarts", type=int, default=1, help="runs of the restart measurement")
    parser.add_argument("--orders", type=int, default=1, help="runs of the credit order drill")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="underwriting-drill-"))
    print(f"Logs and data are in {folder}, and stay there if the drill fails.", file=sys.stderr)

    with ProcessPoolExecutor(options.at_once, get_context("spawn")) as processes:
        runs = []
        for seed in options.seeds:
            long_outage = not (runs or options.no_long_outage)
            faults = schedule(seed, options.faults, long_outage=long_outage)
            faults = [by_name[name] for name in options.only] if options.only else faults
            runs.append(processes.submit(run_seed, folder / str(seed), seed, faults, options.cases))
    outcomes = [run.result() for run in runs if not run.exception()]
    failed = any(found for outcome in outcomes for found in outcome.violations.values())
    if outcomes:
        print(report(outcomes))
    for seed, run in zip(options.seeds, runs, strict=True):
        if error := run.exception():
            failed = True
            print(f"**Seed {seed} did not finish:** {error!r}\n")

    for number in range(options.restarts):
        seconds = restart.seconds_to_recover(folder / f"restart-{number}")
        failed |= seconds > restart.LIMIT_SECONDS
        print(
            f"Worker killed with {restart.CASES} cases in {restart.CALL_SECONDS} s calls: all "
            f"reviewable {seconds:.1f} s later (limit {restart.LIMIT_SECONDS} s).\n"
        )
    for number in range(options.orders):
        print("| Worker killed when | Orders | The case is then |\n|---|---|---|")
        for killed in orders.kill_at_each_point(folder / f"orders-{number}"):
            failed |= not killed.is_right
            wrong = "" if killed.is_right else f" (**expected {killed.expected}**)"
            print(f"| {killed.point} | {killed.orders} | {killed.status}{wrong} |")
    if not failed:
        shutil.rmtree(folder)
    return failed


if __name__ == "__main__":
    sys.exit(main())
