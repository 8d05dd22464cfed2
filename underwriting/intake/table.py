"""Finding the table in a file: its format, its separator or sheet, and its header row."""

import os
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

from underwriting.intake import delimited
from underwriting.intake.column_map import header_key
from underwriting.intake.limits import MAX_FILE_BYTES, MAX_ROWS, MB, UnreadableFile
from underwriting.intake.values import quoted
from underwriting.intake.workbook import Workbook

HEADER_WITHIN_ROWS = 50
_ENOUGH_FOR_A_HEADER = 5  # Stop here: a fuller header further down must not hide the rows above it.

Rows = Callable[[], Iterator[list[str]]]


@dataclass(frozen=True)
class Table:
    header: list[str]
    header_row: int
    matches: int  # How many of the wanted headers it has.
    rows: Rows
    delimiter: str | None  # None in a workbook.

    def body(self) -> Iterator[tuple[int, list[str]]]:
        """The rows under the header, numbered as a spreadsheet would show them."""
        for number, cells in islice(enumerate(self.rows(), start=1), self.header_row, None):
            if number > MAX_ROWS:
                raise UnreadableFile(f"The file has more than the limit of {MAX_ROWS:,} rows.")
            yield number, cells


def find_table(file: IO[bytes], wanted: set[str], sheet: str | None) -> Table:
    size = file.seek(0, os.SEEK_END)
    if size > MAX_FILE_BYTES:
        raise UnreadableFile(f"The file is over the limit of {MAX_FILE_BYTES // MB} MB. Split it.")
    if not size:
        raise UnreadableFile("The file is empty.")
    file.seek(0)
    signature = file.read(4)
    file.seek(0)
    if signature == b"\xd0\xcf\x11\xe0":
        raise UnreadableFile(
            "This is an old xls workbook, or one with a password. Save it as plain xlsx or CSV."
        )
    if signature == b"PK\x03\x04":
        table = _in_workbook(Workbook(file), wanted, sheet)
    else:
        table = _in_text(delimited.decode(file), wanted)
    if not table.matches:
        raise UnreadableFile(
            f"No header found in the first {HEADER_WITHIN_ROWS} rows. It should name reference, "
            "applicant_name, amount, purpose and stated_annual_income, or the columns of a "
            "column map (--map)."
        )
    return table


def _in_text(text: str, wanted: set[str]) -> Table:
    """The separator is the one that makes the best header."""
    tables = [
        _under_best_header(partial(delimited.rows, text, delimiter), wanted, delimiter)
        for delimiter in delimited.DELIMITERS
    ]
    best = max(tables, key=lambda table: table.matches)
    if not best.matches:
        next(best.rows(), None)  # A first row that cannot be read explains more than "no header".
    return best


def _in_workbook(workbook: Workbook, wanted: set[str], sheet: str | None) -> Table:
    if sheet is None:
        names = [name for name in workbook.sheet_names if not workbook.is_hidden(name)]
    else:
        names = [name for name in workbook.sheet_names if name.casefold() == sheet.casefold()]
    if not names:
        found = ", ".join(map(quoted, workbook.sheet_names))
        raise UnreadableFile(f"Choose one of this workbook's sheets (--sheet): {found}.")
    tables = {name: _under_best_header(partial(workbook.rows, name), wanted) for name in names}
    # A cover page or a list of purposes may name a column or two. Applications take more.
    likely = [name for name, table in tables.items() if table.matches > 2]
    if len(likely) > 1:
        raise UnreadableFile(
            f"Several sheets hold applications: {', '.join(map(quoted, likely))}. "
            "Choose one (--sheet)."
        )
    return max(tables.values(), key=lambda table: table.matches)


def _under_best_header(rows: Rows, wanted: set[str], delimiter: str | None = None) -> Table:
    best = Table([], 0, 0, rows, delimiter)
    # The wrong separator trips over quotation marks. The right one reports them in `body`.
    with suppress(UnreadableFile) if delimiter else nullcontext():
        for number, cells in enumerate(islice(rows(), HEADER_WITHIN_ROWS), start=1):
            matches = len(wanted.intersection(map(header_key, cells)))
            if matches > best.matches:
                best = Table(cells, number, matches, rows, delimiter)
            if matches >= _ENOUGH_FOR_A_HEADER:
                break
    return best
