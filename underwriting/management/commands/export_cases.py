import csv
import sys
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from io import TextIOWrapper
from typing import Any

from django.core.management.base import BaseCommand

from underwriting.management.operator import operator
from underwriting.management.progress import progress_bar
from underwriting.models import Case, EventKind
from underwriting.plumbing.paging import pages
from underwriting.plumbing.spreadsheet import safe_row
from underwriting.record.chain import log_installation_event

COLUMNS = (
    *("reference", "status", "recommendation", "monthly_payment", "dti", "policy_version"),
    *("outcome", "amount", "purpose", "credit_score", "main_concern", "blocked_on", "round"),
    *("owner", "received_on", "due_on", "closed_at", "notified_on"),
)
PAGE = 2000


class Command(BaseCommand):
    help = "Write every case as CSV to standard output. Names and addresses are left out."

    def handle(self, *args: Any, **options: Any) -> None:
        # First, so that an export that is cut short is on record too.
        log_installation_event(EventKind.EXPORTED, actor=operator(), data={"what": "cases"})
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        writer = csv.writer(self.stdout, lineterminator="\n")
        writer.writerow(COLUMNS)
        cases = Case.objects.values_list(*COLUMNS, named=True)
        with progress_bar(hidden=self.stdout.isatty()) as bar:
            task = bar.add_task("Exporting", total=None)
            for page in pages(cases, by="reference", size=PAGE):
                writer.writerows(_cells(case._asdict()) for case in page)
                bar.advance(task, len(page))


def _cells(case: Any) -> list[object]:
    dti: Decimal | None = case["dti"]
    closed_at: datetime | None = case["closed_at"]
    shown = {
        "dti": None if dti is None else dti.quantize(Decimal("0.0001"), ROUND_HALF_UP),
        "closed_at": closed_at and closed_at.isoformat(timespec="seconds"),
    }
    return safe_row((case | shown).values())
