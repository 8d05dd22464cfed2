import csv
import sys
from io import TextIOWrapper
from typing import Any

from django.core.management.base import BaseCommand

from underwriting.cases.export import COLUMNS, exported_rows
from underwriting.management.operator import operator
from underwriting.management.progress import progress_bar
from underwriting.models import Case, EventKind
from underwriting.plumbing.spreadsheet import safe_row
from underwriting.record.chain import log_installation_event


class Command(BaseCommand):
    help = "Write every case as CSV to standard output. Names and addresses are left out."

    def handle(self, *args: Any, **options: Any) -> None:
        # First, so that an export that is cut short is on record too.
        log_installation_event(EventKind.EXPORTED, actor=operator(), data={"what": "cases"})
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        writer = csv.writer(self.stdout, lineterminator="\n")
        writer.writerow(COLUMNS)
        with progress_bar(hidden=self.stdout.isatty()) as bar:
            rows = bar.track(exported_rows(Case.objects.all()), description="Exporting")
            writer.writerows(safe_row(row.values()) for row in rows)
