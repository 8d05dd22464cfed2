import signal
import sys
from functools import partial
from typing import Any

from deltalake.exceptions import DeltaError
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import ProgrammingError

from underwriting.feed import FeedError, capture
from underwriting.feed.catalog import fed_tables
from underwriting.feed.exporter import export_forever, export_round, recorded_destination
from underwriting.feed.verify import verify_table
from underwriting.management.progress import progress_bar
from underwriting.models import Feed


class Command(BaseCommand):
    help = "Export every change to agent_ops to Delta tables, until stopped."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "destination",
            nargs="?",
            default="",
            help="a folder or object-store URL (default: UNDERWRITING_FEED_URL, "
            "else where the feed already goes, else delta/ under UNDERWRITING_HOME)",
        )
        modes = parser.add_mutually_exclusive_group()
        for mode, meaning in {
            "on": "start capturing changes, or move the feed (as the tables' owner)",
            "off": "stop capturing, and export what is left (as the tables' owner)",
            "forget": "stop purging a former destination that is deleted, or is not ours",
            "once": "export what is waiting, and exit",
            "verify": "catch up, compare Delta with Postgres, and exit 1 on a difference",
        }.items():
            modes.add_argument(f"--{mode}", action="store_true", help=meaning)

    def handle(self, *args: Any, destination: str, **options: Any) -> None:
        try:
            place = capture.destination(destination)
            named = place if destination or settings.FEED_URL else ""
            if options["on"]:
                self._switch_on(place)
            elif options["off"]:
                capture.switch_off()
                self.stdout.write("The feed is off.")
                self._export_once("")
            elif options["forget"]:
                capture.forget(place)
                self.stdout.write(f"`purge` no longer looks at {place}.")
            elif options["verify"]:
                self._verify(named)
            else:
                if not Feed.objects.exists():  # nobody has chosen yet
                    self._switch_on(place)
                (self._export_once if options["once"] else self._export)(named)
        except (FeedError, DeltaError, OSError, ProgrammingError) as error:
            raise CommandError(error) from error

    def _switch_on(self, place: str) -> None:
        capture.switch_on(place)
        self.stdout.write(f"The feed is on, and goes to {place}.")
        for former in Feed.objects.get().former_destinations:
            self.stdout.write(
                f"`purge` still clears {former}. If you delete it, or it belongs to the "
                f"installation that this one was copied from, run `change_feed --forget {former}`."
            )

    def _export_once(self, named: str) -> None:
        self.stdout.write(f"Exported {export_round(named):,} changes.")

    def _export(self, named: str) -> None:
        place = recorded_destination(named)
        if Feed.objects.get().on:
            self.stdout.write(f"Exporting to {place} every {settings.FEED_INTERVAL_SECONDS:g} s.")
        else:
            self.stdout.write("The feed is off. Waiting for `change_feed --on`.")
        self.stdout.flush()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        export_forever(named)

    def _verify(self, named: str) -> None:
        if not Feed.objects.filter(on=True).exists():
            raise FeedError("The feed is off. Switch it on with `change_feed --on`.")
        place, differences = recorded_destination(named), 0
        capture.capture_new_tables()
        for table in fed_tables().values():
            with progress_bar() as bar:
                task = bar.add_task(table.name, total=None)
                findings = verify_table(place, table, partial(bar.advance, task))
            differences += findings.differences
            verdict = f"{findings.differences:,} different" if findings.differences else "the same"
            self.stdout.write(f"{table.name}: {findings.rows:,} rows, {verdict}")
            for example in findings.examples:
                self.stdout.write(f"  {example}")
        if differences:
            raise FeedError(
                f"{place} differs from Postgres. `change_feed --off` and then `--on` has the "
                "exporter append corrections."
            )
        self.stdout.write(f"{place} matches Postgres.")
