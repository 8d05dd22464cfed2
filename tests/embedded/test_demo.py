import json
import os
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import psycopg
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from underwriting.embedded.ports import free_port
from underwriting.embedded.service import Service, kill_all

MANAGE = Path(__file__).parents[2] / "manage.py"
INHERITED = ("UNDERWRITING_", "TEMPORAL_", "DATABASE_URL", "DJANGO_")


class Terminal:
    """Runs commands as a user would, with nothing configured but a home."""

    def __init__(self, home):
        self.home = home
        self.port = free_port()
        self.seen = []

    def start(self, *arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(INHERITED)}
        process = subprocess.Popen(
            [sys.executable, MANAGE, *arguments],
            env={**environment, "UNDERWRITING_HOME": str(self.home)},
            cwd=self.home.parent,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.seen.append(psutil.Process(process.pid))
        return process

    def start_demo(self):
        return self.start("demo", "--port", str(self.port))

    def wait_for_welcome(self, demo):
        printed = ""
        while "Ctrl-C" not in printed:
            line = demo.stdout.readline()
            assert line, printed
            printed += line
        self.children(demo)
        return printed

    def children(self, demo):
        children = psutil.Process(demo.pid).children(recursive=True)
        self.seen += children
        return children

    def pid(self, name):
        with suppress(FileNotFoundError, IndexError):
            return int((self.home / f"{name}.pid").read_text().split()[0])

    def announced(self):
        return json.loads((self.home / "demo.json").read_text())


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path / "home")
    yield terminal
    for process in alive(terminal.seen):
        with suppress(psutil.NoSuchProcess):
            kill_all([process, *process.children(recursive=True)])


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finish(process):
    printed, _ = process.communicate(timeout=120)
    assert "Traceback" not in printed
    return process.returncode, printed


def query(details, sql):
    with psycopg.connect(details["database_url"]) as connection:
        return connection.execute(sql).fetchall()


def test_the_demo_keeps_its_data_and_leaves_no_process_however_it_ends(terminal):
    # Ctrl-C during the very first start.
    demo = terminal.start_demo()
    wait_for(lambda: terminal.pid("temporal/temporal"))
    children = terminal.children(demo)
    demo.send_signal(signal.SIGINT)
    code, printed = finish(demo)
    assert (code, "is running" in printed) == (0, False)
    assert children
    assert not alive(children)

    # The next start completes the set-up.
    demo = terminal.start_demo()
    printed = terminal.wait_for_welcome(demo)
    details = terminal.announced()
    assert details["url"] in printed
    assert len(details["users"]) == 5
    assert all(password in printed for password in details["users"].values())
    for name in ("demo.json", "settings.env", "state.json"):
        assert stat.S_IMODE((terminal.home / name).stat().st_mode) == 0o600
    [(stored,)] = query(
        details, "SELECT password FROM underwriting_user WHERE username = 'compliance' AND is_staff"
    )
    assert PBKDF2PasswordHasher().verify(details["users"]["compliance"], stored)
    cases = query(details, "SELECT id FROM agent_ops.agent_runs ORDER BY id")
    assert len(cases) >= 20

    # Its history is a true record, and each case that is still open gets its workflow.
    wait_for(lambda: not query(details, "SELECT FROM deliveries"))
    for check in [terminal.start("verify_audit"), terminal.start("reconcile")]:
        code, printed = finish(check)
        assert code == 0, printed

    # Other commands find its database; a second demo is turned away and disturbs nothing.
    other, second = terminal.start("migrate", "--check"), terminal.start_demo()
    assert finish(other)[0] == 0
    code, printed = finish(second)
    assert (code, "already running" in printed) == (1, True)
    assert terminal.announced() == details

    # A worker that dies is replaced.
    worker = terminal.pid("logs/worker")
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: terminal.pid("logs/worker") not in (None, worker))

    # After kill -9 its children run on, until the next start clears them away.
    orphans = terminal.children(demo)
    demo.kill()
    finish(demo)
    assert alive(orphans)
    demo = terminal.start_demo()
    terminal.wait_for_welcome(demo)
    assert not alive(orphans)
    assert terminal.announced() == details
    assert query(details, "SELECT id FROM agent_ops.agent_runs ORDER BY id") == cases
    assert httpx2.get(f"{details['url']}/admin/login/", trust_env=False).status_code < 400

    demo.terminate()
    assert finish(demo)[0] == 0
    assert not alive(terminal.seen)
    assert not (terminal.home / "demo.json").exists()


def test_a_busy_port_gets_a_plain_message(terminal):
    with socket.create_server(("127.0.0.1", terminal.port)):
        code, printed = finish(terminal.start_demo())

    assert code == 1
    assert f"Port {terminal.port} is in use" in printed


def test_a_stale_pid_file_never_stops_the_stranger_who_now_has_that_pid(tmp_path):
    class Gone(Service):
        name = "gone"

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        (tmp_path / "gone.pid").write_text(f"{stranger.pid} 0.01")
        Gone(tmp_path).stop()
        assert stranger.poll() is None
