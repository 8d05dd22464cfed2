"""Benchmarks, run with `make bench BENCH=<name>`."""

import tests.drills  # noqa: F401 (It sets Django up, whatever a benchmark imports first.)
