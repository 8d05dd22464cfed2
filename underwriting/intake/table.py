"""Opening the table in a file: its format, its header, and the rows under that."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from underwriting.intake import delimited, limits
from underwriting.intake.cells import quoted
from underwriting.intake.header import HEADER_WITHIN_ROWS, Header, NumberedRow
from underwriting.intake.limits import MAX_FILE_BYTES, MB
from underwriting.intake.problems import Problem, UnreadableFile
from underwriting.plumbing import capped

_WORKBOOK_READER = "underwriting.intake.workbook:read_workbook"


@dataclass(frozen=True)
class Table:
    header: Header
    body: Iterator[NumberedRow]
    delimiter: str | None  # None in a workbook.


@contextmanager
def open_table(
    file: IO[bytes], wanted: set[str], sheet: str | None, least_width: int
) -> Iterator[Table]:
    """A workbook's rows are read as far as its header reaches, or `least_width` if that is more."""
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
    if signature != b"PK\x03\x04":
        yield _with_a_header(Table(*delimited.read_text(file, wanted)))
        return
    parts: Generator[Any, None, None] = capped.stream(
        _WORKBOOK_READER, file.read(), wanted, sheet, least_width, caps=limits.workbook_caps(size)
    )
    try:
        with closing(parts):
            yield _with_a_header(Table(next(parts), chain.from_iterable(parts), None))
    except capped.OverCap as error:
        raise UnreadableFile(f"This workbook {error}. Save it as CSV.") from error


def _with_a_header(table: Table) -> Table:
    if table.header.matches:
        return table
    names = [quoted(cell) for cell in table.header.cells if cell]
    found = ", ".join(names[:6]) + (", …" if len(names) > 6 else "")
    cause = (
        f"No header that names an application column is in the first {HEADER_WITHIN_ROWS} rows. "
        + (f"Row {table.header.row} has {found}. " if names else "")
        + "Rename the columns to reference, applicant_name, amount, purpose and "
        "stated_annual_income, or say which is which in a column map."
    )
    raise UnreadableFile(Problem(cause, "map"))
