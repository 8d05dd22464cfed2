"""The whole product to measure: `manage.py demo --empty`, with this process attached to it."""

import json
import os
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import django
import psutil

from underwriting.embedded.ports import free_port
from underwriting.embedded.processes import Module


@dataclass
class Installation:
    home: Path
    url: str
    database_url: str
    temporal_address: str
    users: dict
    start_seconds: float

    def process(self, name):
        """`worker`, `web`, `change_feed`, `temporal` or `postgres`."""
        [pid_file] = self.home.rglob(f"{name}.pid")
        return psutil.Process(int(pid_file.read_text().split()[0]))

    def cpu_seconds(self, name):
        process = self.process(name)
        total = 0
        for member in (process, *process.children(recursive=True)):
            try:
                total += sum(member.cpu_times()[:4])
            except psutil.NoSuchProcess:
                continue
        return total


class Demo(Module):
    def __init__(self, home, settings):
        environment = os.environ | {f"UNDERWRITING_{k}": str(v) for k, v in settings.items()}
        arguments = ["underwriting", "demo", "--empty", f"--port={free_port()}"]
        super().__init__("bench-demo", arguments, home, environment)

    def is_ready(self):
        return (self.folder / "demo.json").exists()


@contextmanager
def installation(**settings):
    """Only once in a process, since Django's settings are read from its home."""
    with tempfile.TemporaryDirectory(prefix="underwriting-bench-") as folder:
        home = Path(os.environ.get("BENCH_HOME", folder))
        os.environ["UNDERWRITING_HOME"] = str(home)
        os.environ["DJANGO_SETTINGS_MODULE"] = "underwriting.site.settings"
        began = time.perf_counter()
        with Demo(home, settings):
            seconds = time.perf_counter() - began
            django.setup()
            described = json.loads((home / "demo.json").read_text())
            keys = ("url", "database_url", "temporal_address", "users")
            try:
                yield Installation(home, *(described[key] for key in keys), seconds)
            finally:
                django.db.connection.close_pool()
