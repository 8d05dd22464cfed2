from argparse import ArgumentParser
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from django.core.management.base import BaseCommand, CommandError
from django.template.defaultfilters import pluralize

from underwriting.intake import waiting
from underwriting.intake.column_map import ColumnMap
from underwriting.intake.importing import ImportOptions, ImportReport, import_file
from underwriting.intake.limits import UnreadableFile
from underwriting.intake.reading import RowError
from underwriting.intake.values import DateOrder, DecimalMark, Notation, Scale, quoted
from underwriting.management.operator import operator
from underwriting.management.progress import progress_bar, tell
from underwriting.models import Status
from underwriting.record import workers

ERRORS_SHOWN = 50


class Command(BaseCommand):
    help = "Import applications from a CSV, TSV or xlsx file. A bad row stops the whole import."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path)
        add("--map", type=Path, metavar="TOML", help="a column map for another layout")
        add("--dry-run", action="store_true", help="check the file and store nothing")
        add("--wait", action="store_true", help="return when each case is reviewable or blocked")
        add("--skip-invalid", action="store_true", help="take the good rows and list the rest")
        add = parser.add_argument_group("when the file does not settle it").add_argument
        add("--decimal-mark", choices=get_args(DecimalMark), help="1,234.50 or 1.234,50")
        add("--date-order", choices=get_args(DateOrder), help="month first or day first")
        add("--rate-as", choices=get_args(Scale), help="11.5 or 0.115")
        add("--dti-as", choices=get_args(Scale), help="35 or 0.35")
        add("--sheet", metavar="NAME", help="the workbook's sheet to read")
        add("--ignore-column", action="append", metavar="HEADER", help="leave it out (repeatable)")

    def handle(self, *args: Any, **given: Any) -> None:
        try:
            options = _options(given)
            report = self.run_import(given["file"], options)
        except UnreadableFile as error:
            raise CommandError(f"{error}\nNothing was imported.") from error
        except OSError as error:
            raise CommandError(f"{error}. Nothing was imported.") from error
        self.note_what_was_left_out(report, mapped=bool(given["map"]))
        if report.invalid and not options.skip_invalid:
            raise CommandError(_refusal(report))
        self.stdout.write(_summary(report))
        if given["wait"] and report.stored:
            self.wait(list(report.rows_by_reference))

    def run_import(self, path: Path, options: ImportOptions) -> ImportReport:
        shown = 0
        with path.open("rb") as file, progress_bar() as bar:
            task = bar.add_task("Opening", total=None)

            def show(error: RowError) -> None:
                nonlocal shown
                shown += 1
                if options.skip_invalid or options.dry_run or shown <= ERRORS_SHOWN:
                    tell(bar, self.stderr, str(error))

            return import_file(
                file,
                options,
                operator=operator(),
                progress=lambda stage, done, total: bar.update(
                    task, description=stage, completed=done, total=total
                ),
                on_error=show,
            )

    def note_what_was_left_out(self, report: ImportReport, *, mapped: bool) -> None:
        if report.unused_columns and not mapped:
            self.stderr.write(f"Columns left out: {', '.join(map(quoted, report.unused_columns))}")
        if report.summary_rows:
            numbers = ", ".join(map(str, report.summary_rows))
            self.stderr.write(f"Rows left out as totals or repeated headers: {numbers}")

    def wait(self, references: list[str]) -> None:
        reached: Counter[str] = Counter()
        told = ""
        try:
            with progress_bar() as bar:
                task = bar.add_task("Assessing", total=len(references))
                for reached in waiting.follow(references):
                    bar.update(task, completed=reached.total())
                    hindrance = workers.hindrance() if reached.total() < len(references) else ""
                    if hindrance and hindrance != told:
                        tell(bar, self.stderr, f"{hindrance} The cases are stored. Still waiting.")
                    told = hindrance
        except KeyboardInterrupt:
            raise CommandError("Stopped waiting. The cases are stored.", returncode=130) from None
        for status, count in reached.most_common():
            self.stdout.write(f"{Status(status).label}: {count:,}")


def _options(given: dict[str, Any]) -> ImportOptions:
    column_map = ColumnMap()
    if given["map"]:
        with given["map"].open("rb") as file:
            column_map = ColumnMap.load(file)
    return ImportOptions(
        column_map=column_map,
        notation=Notation(**{field.name: given[field.name] for field in fields(Notation)}),
        sheet=given["sheet"],
        ignore_columns=tuple(given["ignore_column"] or ()),
        dry_run=given["dry_run"],
        skip_invalid=given["skip_invalid"],
    )


def _summary(report: ImportReport) -> str:
    counts = {
        "already there": report.already_there,
        "repeated in the file": report.repeated,
        "skipped as invalid": report.invalid,
    }
    verb = "Imported" if report.stored else "Dry run: would import"
    others = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    return f"{verb} {report.new:,} application{pluralize(report.new)}{others}."


def _refusal(report: ImportReport) -> str:
    many = report.error_count > ERRORS_SHOWN
    return (
        f"Nothing was imported: {report.invalid:,} row{pluralize(report.invalid, ' has,s have')} "
        f"errors. {'--dry-run lists them all. ' if many else ''}"
        "Mend the file, or take its good rows with --skip-invalid."
    )
