"""A file's rows as applications, or as errors that name row, column and cause."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from typing import IO, Any

from underwriting.intake.column_map import ColumnMap, header_key
from underwriting.intake.columns import COLUMNS
from underwriting.intake.layout import Layout, wanted_headers
from underwriting.intake.limits import MAX_APPLICATIONS, UnreadableFile
from underwriting.intake.survey import Survey
from underwriting.intake.table import Table, find_table
from underwriting.intake.values import Notation
from underwriting.lending.application import Application
from underwriting.plumbing.text import InvalidValue

BATCH_ROWS = 500
_REMEMBERED_VALUES = 4096

_OPTION_HINTS = {
    "decimal_mark": "--decimal-mark point or comma",
    "date_order": "--date-order mdy or dmy",
    "rate_as": "--rate-as percent or fraction",
    "dti_as": "--dti-as percent or fraction",
}


@dataclass(frozen=True)
class ReadOptions:
    column_map: ColumnMap = field(default_factory=ColumnMap)
    notation: Notation = field(default_factory=Notation)
    sheet: str | None = None
    ignore_columns: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RowError:
    row: int
    column: str  # Empty when the fault is in the row as a whole.
    cause: str

    def __str__(self) -> str:
        return f"Row {self.row}{', ' if self.column else ''}{self.column}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    application: Application | None
    errors: list[RowError]


class ApplicationFile:
    """Reads twice, because the last row may settle how the first is meant.

    Between the passes the cells in use wait in `spool`, a private temporary file, so that neither
    they nor the file stay in memory and a workbook is unpacked only once.
    """

    def __init__(
        self, file: IO[bytes], options: ReadOptions, spool: IO[bytes], seen: Callable[[int], None]
    ) -> None:
        ignore = [*options.column_map.ignore, *options.ignore_columns]
        column_map = options.column_map.model_copy(update={"ignore": ignore})
        table = find_table(file, wanted_headers(column_map), options.sheet)
        self.layout = Layout(table.header, column_map)
        self.row_count = 0
        self.summary_rows: list[int] = []
        self._spool = spool

        survey = Survey(semicolons=table.delimiter == ";")
        rows = self._application_rows(table)
        while batch := list(islice(rows, BATCH_ROWS)):
            self.row_count += len(batch)
            if self.row_count > MAX_APPLICATIONS:
                raise UnreadableFile(
                    f"The file has more than the limit of {MAX_APPLICATIONS:,} applications. "
                    "Split it."
                )
            aligned = zip(*(texts for _, texts, fault in batch if not fault), strict=True)
            for name, texts in zip(self.layout.origins, aligned, strict=False):
                survey.observe(name, texts)
            pickle.dump(batch, spool)
            seen(self.row_count)
        self.notation = survey.notation(column_map.notation, options.notation)

    def batches(self) -> Iterator[list[Row]]:
        # Most columns repeat a few values. Typed, as a number cell reads unlike the same text.
        parsers = {
            name: lru_cache(_REMEMBERED_VALUES, typed=True)(
                partial(COLUMNS[name].parse, notation=self.notation)
            )
            for name in self.layout.origins
        }
        self._spool.seek(0)
        for _ in range(0, self.row_count, BATCH_ROWS):
            yield [self._parse(parsers, *row) for row in pickle.load(self._spool)]

    def column_label(self, name: str) -> str:
        """The column's name, with the file's own header where a map renamed it."""
        origin = self.layout.origins.get(name)
        if origin and origin.header and header_key(origin.header) != header_key(name):
            return f"{name} ({origin.header})"
        return name

    def _application_rows(self, table: Table) -> Iterator[tuple[int, list[str], str]]:
        for number, cells in table.body():
            filled = list(filter(None, map(str.strip, cells)))
            if not filled:
                continue
            if self.layout.is_summary(filled):
                self.summary_rows.append(number)
            elif table.delimiter and (fault := self.layout.misalignment(cells)):
                yield number, [], fault
            else:
                yield number, self.layout.texts(cells), ""

    def _parse(self, parsers: dict[str, Any], number: int, texts: list[str], fault: str) -> Row:
        if fault:
            return Row(number, None, [RowError(number, "", fault)])
        fields, errors = {}, []
        for (name, parse), text in zip(parsers.items(), texts, strict=True):
            try:
                fields[name] = parse(text)
            except InvalidValue as error:
                hint = (
                    f" For the whole file: {_OPTION_HINTS[error.option]}." if error.option else ""
                )
                errors.append(RowError(number, self.column_label(name), f"{error}{hint}"))
        return Row(number, None if errors else Application(**fields), errors)
