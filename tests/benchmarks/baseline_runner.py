"""Runs the baseline unchanged, but has it look at Postgres as often as our own timer does.

python -m tests.benchmarks.baseline_runner SECONDS path/to/baseline.py ...
"""

import asyncio
import runpy
import sys

if __name__ == "__main__":
    seconds, sys.argv = float(sys.argv[1]), sys.argv[2:]
    sleep = asyncio.sleep
    asyncio.sleep = lambda delay, *rest: sleep(seconds if delay == 0.01 else delay, *rest)
    runpy.run_path(sys.argv[0], run_name="__main__")
