import os
import signal
from argparse import ArgumentParser
from types import FrameType
from typing import Any, NoReturn

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from rich.console import Console
from rich.table import Table

from underwriting.embedded import EmbeddedError
from underwriting.embedded.demo import Demo
from underwriting.embedded.home import Home
from underwriting.embedded.staff import STAFF

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Command(BaseCommand):
    help = "Run the whole system on this machine, with sample cases and generated sign-ins."
    requires_system_checks = []  # They need the settings that this command is about to generate.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="the web port (default: 8000)")
        parser.add_argument("--empty", action="store_true", help="add no sample cases")

    def handle(self, *args: Any, port: int, empty: bool, **options: Any) -> None:
        if not 1 <= port <= 65535:
            raise CommandError("--port must be between 1 and 65535.")
        self.console = Console(highlight=False, markup=False, soft_wrap=True)
        os.umask(0o077)  # Data and logs are for this user alone.
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, _interrupt)
        home = Home(settings.HOME)
        try:
            with home.claimed():
                self.run(Demo(home, _given_environment(), port=port, empty=empty))
        except KeyboardInterrupt:
            self.console.print(f"\nStopped. The data stays in {home.path}")
        except (EmbeddedError, OSError) as error:
            raise CommandError(error) from error

    def run(self, demo: Demo) -> NoReturn:
        try:
            self.console.print("Starting Postgres, Temporal, the web server and the worker…")
            demo.start()
            self.welcome(demo)
            demo.supervise(self.console.print)
        finally:
            _ignore_stop_signals()
            demo.stop()

    def welcome(self, demo: Demo) -> None:
        sign_ins = Table("User", "Password", "Lends up to", box=None, padding=(0, 2))
        for username, member in STAFF.items():
            limit = f"${member.lending_limit:,}" if member.lending_limit else ""
            sign_ins.add_row(username, demo.state.passwords[username], limit)
        self.console.print(f"\n  Underwriting is running at {demo.web.url}\n", style="bold green")
        self.console.print(sign_ins)
        self.console.print()
        self.console.print(f"  API token {demo.state.api_token}")
        self.console.print(f"  API       {demo.web.url}/api/v1/docs")
        if temporal_ui := demo.settings()["UNDERWRITING_TEMPORAL_UI_URL"]:
            self.console.print(f"  Temporal  {temporal_ui}")
        self.console.print(f"  Data      {demo.home.path}\n  Logs      {demo.logs}")
        self.console.print("\n  Ctrl-C stops everything.", style="dim")


def _given_environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if value and name not in settings.NAMES_READ_FROM_HOME
    }


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    _ignore_stop_signals()
    raise KeyboardInterrupt


def _ignore_stop_signals() -> None:
    """A second Ctrl-C must not cut the clean-up short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
