"""Importing a file of applications: what the command and the upload page both call."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum
from tempfile import TemporaryFile
from typing import IO

from underwriting.cases.receiving import Intake
from underwriting.cases.recognizing import Draft, Refusal, Stored
from underwriting.intake.columns import columns_in_force
from underwriting.intake.problems import RowError, UnreadableFile
from underwriting.intake.reading import ApplicationFile, ReadOptions, Row
from underwriting.intake.values import Notation
from underwriting.lending.evidence import USUAL_SCALE
from underwriting.lending.figures import CO
from underwriting.models import Source, User
from underwriting.plumbing.prepared import execute
from underwriting.plumbing.text import as_sentence

ERRORS_KEPT = 1000
ROWS_SHOWN = 3
PAUSE_SECONDS = 0.2
# Postgres plans its queries for the tables as they were when it last analyzed them. After a large
# import, those plans would read every case for each page until it next does so by itself.
ROWS_WORTH_ANALYZING = 1000
_SCORE_COLUMNS = [(f"{whose}score_date", f"{whose}score_min") for whose in ("", CO)]


class Stage(StrEnum):
    READING = "Reading"
    WAITING = "Waiting for another import"
    CHECKING = "Checking and storing"


Progress = Callable[[Stage, int, int | None], None]  # rows done, and of how many once known


@dataclass(frozen=True)
class ImportOptions(ReadOptions):
    dry_run: bool = False
    skip_invalid: bool = False


@dataclass
class ImportReport:
    """Each row is counted once: as new, already there, repeated or invalid."""

    notation: Notation
    first_rows: list[Row] = field(default_factory=list)  # To show how they were read.
    stored: bool = False  # False after a dry run, or when a bad row stopped the import.
    new: int = 0
    already_there: int = 0
    repeated: int = 0  # The same as an earlier row of the file.
    invalid: int = 0
    error_count: int = 0
    errors: list[RowError] = field(default_factory=list)  # The first ERRORS_KEPT.
    unused_columns: list[str] = field(default_factory=list)
    summary_rows: list[int] = field(default_factory=list)  # Totals, headings, the header again.
    rows_by_reference: dict[str, int] = field(default_factory=dict)  # New and already there.
    references: list[str] = field(default_factory=list)  # Of those rows' cases.
    assumes_scale: bool = False  # Some score has a date and no scale.

    @property
    def caution(self) -> str:
        """A dated score goes into a notice with nobody asked for its range, so say what it is."""
        if not self.assumes_scale:
            return ""
        lowest, highest = USUAL_SCALE
        return (
            "Where a dated score has no scale, notices will say that it is on a scale of "
            f"{lowest} to {highest}. For another, give score_min and score_max, or co_score_min "
            "and co_score_max."
        )


def import_file(
    file: IO[bytes],
    options: ImportOptions,
    *,
    entered_by: User | None = None,
    operator: str = "",
    progress: Progress = lambda stage, done, total: None,
    on_error: Callable[[RowError], None] = lambda error: None,
) -> ImportReport:
    """Imports a seekable file in one transaction. Raises UnreadableFile, having stored nothing.

    `on_error` hears of every error, however many. The callbacks run inside the transaction.
    """
    with TemporaryFile() as spool:
        source = ApplicationFile(
            file, options, spool, lambda n: progress(Stage.READING, n, None), columns_in_force()
        )
        if not source.row_count:
            raise UnreadableFile("The file has a header but no applications under it.")
        report = ImportReport(
            source.notation, unused_columns=source.layout.unused, summary_rows=source.summary_rows
        )
        done = 0
        with Intake(source=Source.IMPORT, entered_by=entered_by, operator=operator) as intake:
            storing = not options.dry_run
            while storing and not _take_turn():
                progress(Stage.WAITING, 0, None)
                time.sleep(PAUSE_SECONDS)
            for batch, drafts in _drafted(source, intake):
                outcomes = intake.store(drafts) if storing else intake.check(drafts)
                for error in _tally(batch, outcomes, source, intake, report):
                    report.error_count += 1
                    if len(report.errors) < ERRORS_KEPT:
                        report.errors.append(error)
                    on_error(error)
                storing = storing and (options.skip_invalid or not report.invalid)
                done += len(batch)
                progress(Stage.CHECKING, done, source.row_count)
            report.stored = storing
            if not report.stored:
                intake.discard()
            elif report.new >= ROWS_WORTH_ANALYZING:
                execute("SELECT analyze_imported()")
    return report


def _take_turn() -> bool:
    """One import stores at a time. Two that share rows in different orders would deadlock."""
    [(taken,)] = execute("SELECT pg_try_advisory_xact_lock(hashtext('import'))")
    return bool(taken)


def _drafted(source: ApplicationFile, intake: Intake) -> Iterator[tuple[list[Row], list[Draft]]]:
    """Each batch with its drafts. A thread prepares the next while Postgres stores this one."""
    batches = (
        (rows, [intake.draft(it.application, it.bare_ids) for it in rows if it.application])
        for rows in source.batches(intake.policy_purpose)
    )
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while drafted := coming.result():
            coming = thread.submit(next, batches, None)
            yield drafted


def _tally(
    batch: list[Row],
    outcomes: list[Stored | Refusal],
    source: ApplicationFile,
    intake: Intake,
    report: ImportReport,
) -> Iterator[RowError]:
    results = iter(outcomes)
    for row in batch:
        reference = row.values.get("reference", "")
        earlier_row = report.rows_by_reference.get(reference)
        result = next(results) if row.application else None
        for dated, lowest in _SCORE_COLUMNS:
            report.assumes_scale |= bool(row.values.get(dated) and not row.values.get(lowest))
        if row.application and len(report.first_rows) < ROWS_SHOWN:
            report.first_rows.append(row)
        if not isinstance(result, Stored):
            report.invalid += 1
            yield from row.errors
            if result and earlier_row:
                cause = f"row {earlier_row} has the same reference, with other content"
                result = Refusal("reference", cause)
            for refusal in intake.all_refusals(row.values, result):
                column = source.column_label(refusal.column)
                yield RowError(row.number, column, as_sentence(refusal.cause))
        elif earlier_row:
            report.repeated += 1
        else:
            report.rows_by_reference[reference] = row.number
            stored_as = row.bare_ids if result is Stored.UNDER_BARE_REFERENCE else {}
            report.references.append(stored_as.get("reference", reference))
            report.new += result is Stored.ADDED
            report.already_there += result is not Stored.ADDED
