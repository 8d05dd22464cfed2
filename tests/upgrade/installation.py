"""A stored installation, put back as a demo's home and run by today's commands."""

import json
import os
import subprocess
import sys
import tarfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import psycopg
from psycopg.rows import namedtuple_row

from tests.upgrade.browser import Browser
from underwriting.embedded import programs
from underwriting.embedded.ports import HOST, free_port, is_listening
from underwriting.embedded.postgres import Postgres
from underwriting.embedded.service import Service

ROOT = Path(__file__).parents[2]
INHERITED = ("UNDERWRITING_", "TEMPORAL_", "DATABASE_URL", "DJANGO_", "TESTING_", "DATABRICKS_")
# Roles belong to the server, so a dump leaves them out.
ROLES = "CREATE ROLE underwriting_purge; GRANT underwriting_purge TO CURRENT_USER"


class Program(Service):
    def __init__(self, name, arguments, installation, is_ready, settings):
        self.name = name
        super().__init__(installation.home.parent)
        self.command, self.is_ready = [sys.executable, *arguments], is_ready
        self.environment = installation.environment | settings

    def launch(self):
        self.spawn(self.command, env=self.environment, cwd=ROOT)


class Installation:
    def __init__(self, stored, home):
        self.home = home
        with tarfile.open(stored / "home.tar.xz") as archive:
            for member in archive:
                (home / member.name).parent.mkdir(parents=True, exist_ok=True)
                (home / member.name).write_bytes(archive.extractfile(member).read())
        self._take_free_ports()
        state = json.loads((home / "state.json").read_text())
        self.passwords = state["passwords"]
        self.temporal_address = f"{HOST}:{state['ports']['temporal']}"
        self.postgres = Postgres(
            home / "postgres",
            port=state["ports"]["postgres"],
            password=state["postgres_password"],
            durable=False,
        )
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(INHERITED) or name == "UNDERWRITING_CONDA_CHANNEL"
        } | {"UNDERWRITING_HOME": str(home)}

    def _take_free_ports(self):
        """Those that it had may be someone else's here."""
        state = json.loads((self.home / "state.json").read_text())
        settings = (self.home / "settings.env").read_text()
        for name, old in state["ports"].items():
            state["ports"][name] = new = free_port()
            settings = settings.replace(f"{HOST}:{old}", f"{HOST}:{new}")
        (self.home / "state.json").write_text(json.dumps(state))
        (self.home / "settings.env").write_text(settings)

    @contextmanager
    def restored(self):
        """Its Postgres runs, and holds the tables as they were stored."""
        with self.postgres:
            psql = programs.install(programs.POSTGRES) / "psql"
            flags = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--command={ROLES}"]
            dump = self.home / "database.sql"
            command = [psql, *flags, f"--file={dump}", self.postgres.url]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            dump.unlink()
            self.sql("UPDATE feed SET destination = %s", str(self.home / "delta"))
            yield self

    def sql(self, statement, *parameters):
        with psycopg.connect(self.postgres.url, row_factory=namedtuple_row) as connection:
            cursor = connection.execute(statement, parameters or None)
            return None if cursor.description is None else cursor.fetchall()

    def cases(self):
        return {case.reference: case for case in self.sql("SELECT * FROM agent_ops.agent_runs")}

    def manage(self, *arguments, status=0):
        command = [sys.executable, ROOT / "manage.py", *arguments]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + (done.stderr if status else "")

    def web(self):
        """The pages alone. With no worker, every case stays as it was stored."""
        port = free_port()
        flags = ["--config=python:underwriting.site.gunicorn", f"--bind={HOST}:{port}"]
        return self._serving("web", ["-m", "gunicorn", *flags], port, lambda: is_listening(port))

    def demo(self, **settings):
        port, announcement = free_port(), self.home / "demo.json"
        arguments = ["manage.py", "demo", f"--port={port}"]
        return self._serving("demo", arguments, port, announcement.exists, **settings)

    @contextmanager
    def _serving(self, name, arguments, port, is_ready, **settings):
        """Meanwhile, `person(username)` is that person's browser, signed in."""
        given = {f"UNDERWRITING_{setting}": value for setting, value in settings.items()}
        program = Program(name, arguments, self, is_ready, given | {"WEB_CONCURRENCY": "1"})
        with program, ExitStack() as browsers:

            @cache
            def person(username):
                browser = Browser(f"http://{HOST}:{port}", username, self.passwords[username])
                browsers.callback(browser.close)
                return browser

            self.person = person
            yield self
