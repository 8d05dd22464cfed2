from collections import Counter
from collections.abc import Iterator
from typing import Any

from deltalake.exceptions import DeltaError
from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import ProgrammingError

from underwriting.compliance.audit.verify import broken_cases
from underwriting.compliance.restores import holds_need_checking
from underwriting.compliance.retention import RetentionError
from underwriting.compliance.retention.expiry import Retention, kept_through, reason_to_keep
from underwriting.compliance.retention.removal import mark_purged, remove_cases
from underwriting.compliance.retention.role import as_purge_role
from underwriting.feed import FeedError
from underwriting.feed.erase import lakebase_erasure, lost_cases
from underwriting.management.operator import operator
from underwriting.models import Case, Feed, UnfinishedPurge
from underwriting.plumbing.text import counted
from workflows.purge import ROUND, finish_purges

RESTORED = (
    "The database may have been restored, and so may lack legal holds. Nothing can be purged "
    "until compliance confirms them, on the first page of the admin site."
)


class Command(BaseCommand):
    help = "List the cases past retention. With --execute, remove them from every store for good."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--months",
            type=int,
            default=settings.RETENTION_MONTHS,
            help="how long cases are kept (default: %(default)s; at least 25)",
        )
        modes = parser.add_mutually_exclusive_group()
        modes.add_argument("--execute", action="store_true", help="really remove them")
        modes.add_argument(
            "--lakebase-sql",
            action="store_true",
            help="only print the SQL that removes purged cases from Lakebase's native feed",
        )

    def handle(self, *args: Any, months: int, **options: Any) -> None:
        try:
            self.retention = Retention(months)
            self.kept: Counter[str] = Counter()
            if options["lakebase_sql"]:
                self.stdout.write(lakebase_erasure())
            elif options["execute"]:
                with as_purge_role():
                    self._purge()
            else:
                self._rehearse()
        except (RetentionError, FeedError, DeltaError, OSError) as error:
            raise CommandError(error) from error

    def _rehearse(self) -> None:
        count = sum(self._list("Would purge", cases) for cases in self._may_go())
        self._sum_up("Would purge", count + len(self._list_lost("Would purge")))
        if unfinished := UnfinishedPurge.objects.count():
            self.stdout.write(f"An earlier purge has {unfinished:,} still to finish.")
        if holds_need_checking():
            self.stdout.write(RESTORED)
        self.stdout.write("This was a dry run. Nothing is removed without --execute.")

    def _purge(self) -> None:
        try:
            if holds_need_checking():
                raise CommandError(RESTORED)
            count = finish_purges()
            for cases in self._may_go():
                gone = remove_cases([case.id for case in cases], self.retention, actor=operator())
                self._list("Purging", gone)
                if UnfinishedPurge.objects.count() >= ROUND:
                    count += finish_purges()
            if lost := self._list_lost("Purging"):
                mark_purged(lost, self.retention, actor=operator())
            count += finish_purges()
        except ProgrammingError as error:
            raise CommandError(f"{error}. `migrate` gives the purge role its grants.") from error
        except (RetentionError, FeedError, DeltaError, OSError) as error:
            raise CommandError(f"{error}\nRun purge --execute again to finish.") from error
        self._sum_up("Purged", count)
        if count and not Feed.objects.filter(on=True).exists():
            self.stdout.write("If Lakebase's native feed is in use, run this in its schema:")
            self.stdout.write(lakebase_erasure())

    def _may_go(self) -> Iterator[list[Case]]:
        for cases in self.retention.expired():
            self.kept.update(filter(None, map(reason_to_keep, cases)))
            yield list(self._intact([case for case in cases if not reason_to_keep(case)]))

    def _intact(self, cases: list[Case]) -> Iterator[Case]:
        """A tampered case may only look old, and purging it would destroy the proof."""
        broken = broken_cases([case.id for case in cases])
        for case in cases:
            if case.id in broken:
                self.kept["fails verify_audit"] += 1
                self.stdout.write(f"Keeping {case.reference}: it does not match its audit trail")
            else:
                yield case

    def _list(self, verb: str, cases: list[Case]) -> int:
        for case in cases:
            through = kept_through(case, self.retention.months)
            self.stdout.write(f"{verb} {case.reference}, kept through {through}")
        return len(cases)

    def _list_lost(self, verb: str) -> list[str]:
        lost = lost_cases(before=self.retention.first_day_kept)
        for case_id in lost:
            self.stdout.write(f"{verb} the history of case {case_id}, which a restore lost")
        return lost

    def _sum_up(self, verb: str, count: int) -> None:
        cases = counted(count, "case")
        self.stdout.write(f"{verb} {cases} past the retention of {self.retention.months} months.")
        for reason, kept in sorted(self.kept.items()):
            self.stdout.write(f"Kept {kept:,} more: {reason}.")
