"""An installation of the drill's own: Postgres, Temporal, gunicorn and workers, as processes.

    with Stack(folder, workers=2, settings={"BULK_SLOTS": 4}) as stack:
        stack.workers[0].kill()
        stack.manage("reconcile")

It starts with the demo's users and policy and no cases.
"""

import os
import secrets
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from psycopg.rows import namedtuple_row

from tests.support.proxy import Proxy
from underwriting.embedded.demo import Demo
from underwriting.embedded.home import Home
from underwriting.embedded.ports import HOST, free_port
from underwriting.embedded.processes import Module, Web
from underwriting.embedded.staff import STAFF

OTHER_INSTALLATIONS = ("UNDERWRITING_", "TEMPORAL_", "DATABASE_URL", "DATABRICKS_", "DJANGO_", "PG")
# The benchmarks and the full drills pay what production pays for a sign-in. The tests need not.
UNDER_PYTEST = "PYTEST_VERSION" in os.environ
SETTINGS = "tests.settings_with_quick_passwords" if UNDER_PYTEST else "underwriting.site.settings"


@contextmanager
def frozen(*services):
    """SIGSTOP for each and its children. Their connections stay open, and say nothing."""
    stopped = []
    try:
        for service in services:
            (parent := psutil.Process(service.pid)).suspend()  # first, so that it forks no more
            stopped.append(parent)
            for child in parent.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.suspend()
                    stopped.append(child)
        yield
    finally:
        for process in stopped:
            with suppress(psutil.NoSuchProcess):
                process.resume()


class Stack:
    def __init__(
        self, folder, *, workers=1, settings=None, worker=("underwriting", "worker"), proxied=False
    ):
        """`settings` are UNDERWRITING_* variables without the prefix. `worker` is what follows
        `python -m`. With `proxied`, the product reaches both servers through `proxies`."""
        self.folder = Path(folder)
        self._demo = demo = Demo(Home(self.folder), {}, port=free_port(), empty=True)
        self.postgres, self.temporal = demo.postgres, demo.temporal
        self.passwords = demo.state.passwords = {name: secrets.token_hex(8) for name in STAFF}
        self.api_token = demo.state.api_token
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(OTHER_INSTALLATIONS)},
            **demo.settings(),
            **{f"UNDERWRITING_{name}": str(value) for name, value in (settings or {}).items()},
            "UNDERWRITING_HOME": str(self.folder),
            "DJANGO_SETTINGS_MODULE": SETTINGS,
            "WEB_CONCURRENCY": "2",
        }
        self.proxies = []
        if proxied:
            self._add_proxy("DATABASE_URL", self.postgres.port)
            self._add_proxy("TEMPORAL_ADDRESS", self.temporal.port)
        self.web = Web(demo.web.port, demo.logs, self.environment)
        self.workers = [self.process(f"worker{n + 1}", *worker) for n in range(workers)]
        for each in self.workers:
            each.environment["PGAPPNAME"] = each.name  # to tell their sessions apart

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self._demo.home.write_state(self._demo.state)
        with ExitStack() as running:
            for proxy in self.proxies:
                running.enter_context(proxy)
            setup = self.process("setup", "underwriting.embedded.setup", "--empty")
            for service in (self.postgres, self.temporal, setup, self.web, *self.workers):
                running.callback(service.stop)
            self.temporal.launch()
            self.postgres.start()
            setup.run_to_end()
            self.temporal.wait_until_ready()
            for service in self.workers:
                service.launch()
            self.web.start()
            self._running = running.pop_all()
        return self

    def __exit__(self, *exception):
        self._running.close()

    def process(self, name, *arguments):
        """`python -m <arguments>` on this installation, not yet started. The caller stops it."""
        return Module(name, arguments, self._demo.logs, self.environment)

    def manage(self, *arguments):
        """Runs a management command to its end."""
        command = [sys.executable, "-m", "underwriting", *map(str, arguments)]
        return subprocess.run(command, env=self.web.environment, capture_output=True, text=True)

    def connect(self):
        """Straight to Postgres, past any proxy."""
        return psycopg.connect(
            self.postgres.url,
            autocommit=True,
            row_factory=namedtuple_row,
            connect_timeout=5,
            options="-c search_path=public,agent_ops",
        )

    def sql(self, query, *parameters):
        with self.connect() as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description is not None else []

    def _add_proxy(self, variable, port):
        self.proxies.append(proxy := Proxy(port))
        direct = self.environment[variable]
        self.environment[variable] = direct.replace(f"{HOST}:{port}", f"{HOST}:{proxy.port}")
