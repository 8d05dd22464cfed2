"""The whole system on one machine: what to run, in which order, and keeping it running."""

import secrets
import time
from collections.abc import Callable, Mapping
from typing import NoReturn

import psutil

from underwriting.embedded import EmbeddedError
from underwriting.embedded.home import Home
from underwriting.embedded.ports import HOST, free_port, is_free
from underwriting.embedded.postgres import Postgres
from underwriting.embedded.processes import Module, Web
from underwriting.embedded.service import Service, kill_all
from underwriting.embedded.staff import STAFF
from underwriting.embedded.temporal import Temporal

# The management commands that run beside the web server.
BACKGROUND_COMMANDS = ["worker", "change_feed"]
RESTART_SECONDS = 5


class Demo:
    def __init__(self, home: Home, given: Mapping[str, str], *, port: int, empty: bool) -> None:
        """`given` is the real environment, without what an earlier run left in settings.env."""
        self.home = home
        self.given = given
        self.state = home.read_state()
        self.logs = home.path / "logs"
        self.postgres = Postgres(home.path / "postgres", password=self.state.postgres_password)
        self.temporal = Temporal(home.path / "temporal")
        arguments = ["underwriting.embedded.setup", *(["--empty"] if empty else [])]
        self.setup = Module("setup", arguments, self.logs, given)
        self.web = Web(port, self.logs, given)
        self.background = [
            Module(name, ["underwriting", name], self.logs, given) for name in BACKGROUND_COMMANDS
        ]
        servers = {"DATABASE_URL": self.postgres, "TEMPORAL_ADDRESS": self.temporal}
        self.servers: list[Service] = [s for name, s in servers.items() if name not in given]

    def start(self) -> None:
        self.stop()  # Whatever a killed demo left running.
        if not is_free(self.web.port):
            raise EmbeddedError(
                f"Port {self.web.port} is in use. Choose another with --port "
                "(or `make demo PORT=…`)."
            )
        self._choose_ports()
        for username in STAFF:
            self.state.passwords.setdefault(username, secrets.token_hex(8))
        self.home.write_state(self.state)
        settings = self.settings()
        self.home.write_settings(settings)

        _start_together(self.servers)
        self.setup.run_to_end()
        _start_together([self.web, *self.background])

        self.state.has_run = True
        self.home.write_state(self.state)
        self.home.announce(
            {
                "url": self.web.url,
                "database_url": settings["DATABASE_URL"],
                "temporal_address": settings["TEMPORAL_ADDRESS"],
                "users": self.state.passwords,
                "api_token": self.state.api_token,
            }
        )

    def supervise(self, report: Callable[[str], None]) -> NoReturn:
        """Start again whatever dies: at once, unless it has only just been restarted."""
        not_before = dict.fromkeys([*self.servers, self.web, *self.background], 0.0)
        while True:
            for service in not_before:
                if not service.running and time.monotonic() >= not_before[service]:
                    report(f"Restarting {service.name}, which stopped. See {service.log}")
                    not_before[service] = time.monotonic() + RESTART_SECONDS
                    service.launch()
            time.sleep(0.25)

    def stop(self) -> None:
        self.home.withdraw_announcement()
        for service in [self.web, *self.background, self.setup, self.temporal, self.postgres]:
            service.stop()
        # An interrupt can fall between spawning a child and noting its pid.
        kill_all(psutil.Process().children(recursive=True))

    def settings(self) -> dict[str, str]:
        generated = {
            "DATABASE_URL": self.postgres.url,
            "TEMPORAL_ADDRESS": self.temporal.address,
            "UNDERWRITING_TEMPORAL_UI_URL": (
                self.temporal.ui_url if self.temporal in self.servers else ""
            ),
            "UNDERWRITING_SECRET_KEY": self.state.secret_key,
            "UNDERWRITING_AUDIT_KEYS": self.state.audit_key,
            "UNDERWRITING_PAYLOAD_KEYS": self.state.payload_key,
            "UNDERWRITING_ALLOWED_HOSTS": f"{HOST},localhost",
            "UNDERWRITING_HTTPS": "false",
        }
        return {name: self.given.get(name, value) for name, value in generated.items()}

    def _choose_ports(self) -> None:
        # The same as last time where possible, so that commands still running reconnect.
        ports = self.state.ports
        for name in ("postgres", "temporal", "temporal_ui"):
            ports[name] = free_port(ports.get(name))
        self.postgres.port = ports["postgres"]
        self.temporal.port = ports["temporal"]
        self.temporal.ui_port = ports["temporal_ui"]


def _start_together(services: list[Service]) -> None:
    for service in services:
        service.launch()
    for service in services:
        service.wait_until_ready()
