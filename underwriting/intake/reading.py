"""A file's rows as applications, or as errors that name row, column and cause."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache, partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from underwriting.intake.cells import Difference, FormattedNumber, NumberCell, header_key
from underwriting.intake.column_map import ColumnMap
from underwriting.intake.columns import COLUMNS, Column, Columns
from underwriting.intake.delimited import MISQUOTED
from underwriting.intake.layout import Layout, least_width, wanted_headers
from underwriting.intake.limits import MAX_APPLICATIONS
from underwriting.intake.problems import RowError, UnreadableFile
from underwriting.intake.survey import Survey
from underwriting.intake.table import Table, open_table
from underwriting.intake.values import Notation
from underwriting.lending.application import Application, application_of
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.money import to_cents
from underwriting.plumbing.text import InvalidValue

BATCH_ROWS = 500
SAMPLE_ROWS = 50
_REMEMBERED_VALUES = 4096
_IN_PERCENT = Notation(rate_as="percent", dti_as="percent")

Parser = Callable[[str], Any]
PolicyPurpose = Callable[[str], str | None]  # The policy's name for a purpose, if it has one.


class _Texts(NamedTuple):
    """A row before its values are read."""

    number: int
    texts: Sequence[str] = ()  # each column's
    fault: str = ""  # why it has none
    bare_ids: Mapping[str, str] = {}


@dataclass(frozen=True)
class ReadOptions:
    column_map: ColumnMap = field(default_factory=ColumnMap)
    notation: Notation = field(default_factory=Notation)
    sheet: str | None = None
    ignore_columns: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    values: dict[str, Any]  # Those that could be read.
    application: Application | None
    errors: list[RowError]
    columns: Columns
    bare_ids: Mapping[str, str]  # `2`, if a workbook's cell shows that number as `LN-0002`

    def as_read(self) -> dict[str, str]:
        """Each value in one plain spelling, for a person to compare with the file."""
        return {
            name: "" if value is None else _spelled(self.columns[name].figure, value)
            for name, value in self.values.items()
        }


def _spelled(figure: Figure, value: Any) -> str:
    if value == "":
        return ""
    if figure.kind is Kind.DATE and not figure.secret:
        return f"{value:%b} {value.day}, {value.year}"
    return figure.show(value).replace("\n", ", ")


class ApplicationFile:
    """Reads twice, because the last row may settle how the first is meant.

    Between the passes the cells in use wait in `spool`, a private temporary file, so that neither
    they nor the file stay in memory and a workbook is unpacked only once.
    """

    def __init__(
        self,
        file: IO[bytes],
        options: ReadOptions,
        spool: IO[bytes],
        seen: Callable[[int], None],
        columns: Columns = COLUMNS,
    ) -> None:
        options.column_map.check(columns)
        self._columns = columns
        ignore = [*options.column_map.ignore, *options.ignore_columns]
        column_map = options.column_map.model_copy(update={"ignore": ignore})
        self.row_count = 0
        self.summary_rows: list[int] = []
        self._spool = spool
        wanted, width = wanted_headers(column_map, columns), least_width(column_map)
        with open_table(file, wanted, options.sheet, width) as table:
            self.layout = Layout(
                table.header.cells, column_map, columns, is_workbook=not table.delimiter
            )
            survey = Survey(semicolons=table.delimiter == ";")
            rows = self._application_rows(table)
            while batch := list(islice(rows, BATCH_ROWS)):
                self._keep(batch, survey)
                seen(self.row_count)
        self.notation = survey.notation(column_map.notation, options.notation)

    def batches(self, policy_purpose: PolicyPurpose) -> Iterator[list[Row]]:
        # Most columns repeat a few values. Typed, as a number cell reads unlike the same text.
        parsers: dict[str, Parser] = {
            name: lru_cache(_REMEMBERED_VALUES, typed=True)(
                partial(self._value, name, policy_purpose)
            )
            for name in self.layout.origins
        }
        self._spool.seek(0)
        for _ in range(0, self.row_count, BATCH_ROWS):
            yield [self._parse(parsers, row) for row in pickle.load(self._spool)]

    def column_label(self, name: str) -> str:
        """The column's name, with the file's own header where a map renamed it."""
        origin = self.layout.origins.get(name)
        if origin and origin.header and header_key(origin.header) != header_key(name):
            return f"{name} ({origin.header})"
        return name

    def _application_rows(self, table: Table) -> Iterator[_Texts]:
        sample = list(islice(table.body, SAMPLE_ROWS))
        if table.delimiter:
            self.layout.allow_trailing_separators([cells for _, cells in sample])
        for number, cells in chain(sample, table.body):
            filled = list(filter(None, map(str.strip, cells)))
            if not filled:
                continue
            if cells is MISQUOTED:
                fault = "Has a quotation mark that is not closed where its cell ends."
                yield _Texts(number, fault=fault)
            elif self.layout.is_summary(cells, filled):
                self.summary_rows.append(number)
            elif table.delimiter and (fault := self.layout.misalignment(cells)):
                yield _Texts(number, fault=fault)
            else:
                try:
                    bare = {} if table.delimiter else self.layout.bare_ids(number, cells)
                    yield _Texts(number, self.layout.texts(number, cells), bare_ids=bare)
                except InvalidValue as error:
                    yield _Texts(number, fault=str(error))

    def _keep(self, batch: list[_Texts], survey: Survey) -> None:
        self.row_count += len(batch)
        if self.row_count > MAX_APPLICATIONS:
            raise UnreadableFile(
                f"The file has more than the limit of {MAX_APPLICATIONS:,} applications. Split it."
            )
        aligned = zip(*(row.texts for row in batch if not row.fault), strict=True)
        for name, texts in zip(self.layout.origins, aligned, strict=False):
            survey.observe(self._columns[name], texts)
        pickle.dump(batch, self._spool)

    def _parse(self, parsers: dict[str, Parser], row: _Texts) -> Row:
        number, texts, fault, bare_ids = row
        if fault:
            return Row(number, {}, None, [RowError(number, "", fault)], self._columns, {})
        values, errors = {}, []
        for (name, parse), text in zip(parsers.items(), texts, strict=True):
            try:
                values[name] = parse(text)
            except InvalidValue as error:
                # A computed cell has more digits than its column holds, and than it shows.
                if isinstance(text, FormattedNumber):
                    with suppress(InvalidValue):
                        values[name] = parse(text.rounded())
                        continue
                errors.append(RowError(number, self.column_label(name), str(error), error.option))
        application = None if errors else application_of(values)
        return Row(number, values, application, errors, self._columns, bare_ids)

    def _value(self, name: str, policy_purpose: PolicyPurpose, text: str) -> Any:
        column, origin = self._columns[name], self.layout.origins[name]
        try:
            value = self._read(column, text)
        except InvalidValue:
            if origin.otherwise is None or column.is_blank(text):
                raise
            return column.parse(origin.otherwise)
        if name == "purpose":
            return policy_purpose(value) or column.parse(origin.otherwise or value)
        if value is None or not origin.is_scaled:
            return value
        scaled = value * (origin.multiply or Decimal(1)) / (origin.divide or 1)
        if column.is_money:
            scaled = to_cents(scaled)
        return column.parse(NumberCell(f"{scaled:f}"), _IN_PERCENT)

    def _read(self, column: Column, text: str) -> Any:
        if not isinstance(text, Difference):
            return column.parse(text, self.notation)
        whole, part = (column.parse(cell, self.notation) for cell in (text.whole, text.part))
        if whole is None or part is None:
            return None
        if part > whole:
            raise InvalidValue(f"{text} is below zero.")
        return whole - part
