"""The whole product to measure, as real processes, with this process attached to it."""

import importlib
import os
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import django
import psutil

from tests.drills.stack import Stack


@contextmanager
def installation(*, workers=1, feed=True, **settings):
    """Once in a process, for Django keeps its pool and its keys."""
    with (
        tempfile.TemporaryDirectory(prefix="underwriting-bench-") as folder,
        Stack(folder, workers=workers, settings=settings) as stack,
    ):
        os.environ.update(stack.environment)
        attach_django()
        stack.feed = stack.process("feed", "underwriting", "change_feed")
        try:
            if feed:
                stack.feed.start()
                while not stack.sql("SELECT FROM pg_trigger WHERE tgname LIKE 'feed%'"):
                    assert stack.feed.running, stack.feed.log.read_text()
                    time.sleep(0.1)
            yield stack
        finally:
            stack.feed.stop()
            django.db.connection.close_pool()


def attach_django():
    """Importing the stack set Django up, before there was an installation to point it at."""
    current = dict(vars(importlib.reload(sys.modules["underwriting.site.settings"])))
    django.db.connection.settings_dict.update(current.pop("DATABASES")["default"])
    for name in filter(str.isupper, current):
        setattr(django.conf.settings, name, current[name])


def family(service):
    process = psutil.Process(service.pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(service):
    total = 0
    for process in family(service):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def timed_command(stack, *arguments):
    """The seconds and peak megabytes of a management command, start-up included."""
    command = [sys.executable, "-m", "underwriting", *map(str, arguments)]
    began = time.perf_counter()
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    pid = os.posix_spawn(sys.executable, command, stack.web.environment, file_actions=silence)
    peak, process = 0, psutil.Process(pid)
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    assert ended[1] == 0, f"{arguments} failed"
    return f"{time.perf_counter() - began:.1f} s, {peak / 1e6:.0f} MB"


def percentile(values, percent):
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
