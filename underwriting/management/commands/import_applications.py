from argparse import ArgumentParser
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from django.core.management.base import BaseCommand, CommandError
from django.template.defaultfilters import pluralize

from underwriting.intake import waiting
from underwriting.intake.cells import quoted
from underwriting.intake.column_map import ColumnMap
from underwriting.intake.importing import ImportOptions, ImportReport, import_file
from underwriting.intake.problems import Problem, RowError, UnreadableFile
from underwriting.intake.values import DateOrder, DecimalMark, Notation, Scale
from underwriting.management.operator import operator
from underwriting.management.progress import progress_bar, tell
from underwriting.models import Status, User
from underwriting.plumbing.text import counted
from underwriting.record import workers

ERRORS_SHOWN = 50
ADVICE = {
    "decimal_mark": "For the whole file: --decimal-mark point or comma.",
    "date_order": "For the whole file: --date-order mdy or dmy.",
    "rate_as": "For the whole file: --rate-as percent or fraction.",
    "dti_as": "For the whole file: --dti-as percent or fraction.",
    "map": "Pass a map with --map FILE.toml.",
    "sheet": "Pass it with --sheet NAME.",
    "ignore_column": "To leave it out: --ignore-column HEADER.",
}


class Command(BaseCommand):
    help = "Import applications from a CSV, TSV or xlsx file. A bad row stops the whole import."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path)
        add("--map", type=Path, metavar="TOML", help="a column map for another layout")
        add("--dry-run", action="store_true", help="check the file and store nothing")
        add("--wait", action="store_true", help="return when each case is reviewable or blocked")
        add("--skip-invalid", action="store_true", help="take the good rows and list the rest")
        add("--entered-by", metavar="USERNAME", help="who entered them, and so may not decide them")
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
            report = self.run_import(given["file"], options, _user(given["entered_by"]))
        except UnreadableFile as error:
            lines = [*map(_with_advice, error.problems), "Nothing was imported."]
            raise CommandError("\n".join(lines)) from error
        except OSError as error:
            raise CommandError(f"{error}. Nothing was imported.") from error
        self.note_what_was_left_out(report, mapped=bool(given["map"]))
        if report.caution:
            self.stderr.write(report.caution)
        if options.dry_run:
            self.show_how_it_was_read(report)
        if report.invalid and not options.skip_invalid:
            raise CommandError(_refusal(report))
        self.stdout.write(_summary(report))
        if given["wait"] and report.stored:
            self.wait(report.references)

    def run_import(self, path: Path, options: ImportOptions, user: User | None) -> ImportReport:
        shown = 0
        with path.open("rb") as file, progress_bar() as bar:
            task = bar.add_task("Opening", total=None)

            def show(error: RowError) -> None:
                nonlocal shown
                shown += 1
                if options.skip_invalid or options.dry_run or shown <= ERRORS_SHOWN:
                    where = ", ".join(filter(None, (f"Row {error.row}", error.column)))
                    tell(bar, self.stderr, f"{where}: {_with_advice(error)}")

            return import_file(
                file,
                options,
                entered_by=user,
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
            self.stderr.write(f"Rows left out as totals, headings or repeated headers: {numbers}")

    def show_how_it_was_read(self, report: ImportReport) -> None:
        self.stderr.write(f"Notation: {report.notation.in_words()}.", str)
        for row in report.first_rows:
            values = "; ".join(f"{name} {text}" for name, text in row.as_read().items() if text)
            self.stderr.write(f"Read from row {row.number}: {values}", str)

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


def _with_advice(problem: Problem | RowError) -> str:
    return f"{problem.cause} {ADVICE[problem.option]}" if problem.option else problem.cause


def _user(username: str | None) -> User | None:
    if username is None:
        return None
    try:
        return User.objects.get(username=username)
    except User.DoesNotExist:
        raise CommandError(f"There is no user {quoted(username)}. Nothing was imported.") from None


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
    return f"{verb} {counted(report.new, 'application')}{others}."


def _refusal(report: ImportReport) -> str:
    many = report.error_count > ERRORS_SHOWN
    return (
        f"Nothing was imported: {report.invalid:,} row{pluralize(report.invalid, ' has,s have')} "
        f"errors. {'--dry-run lists them all. ' if many else ''}"
        "Mend the file, or take its good rows with --skip-invalid."
    )
