"""Finding the header among a file's first rows, and numbering the rows under it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from underwriting.intake.cells import header_key
from underwriting.intake.limits import MAX_ROWS
from underwriting.intake.problems import UnreadableFile

HEADER_WITHIN_ROWS = 50
_ENOUGH_FOR_A_HEADER = 5  # Stop here: a fuller header further down must not hide the rows above it.

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    cells: list[str]
    row: int
    matches: int  # How many of the wanted headers it has.

    @property
    def likelihood(self) -> tuple[int, int]:
        """When no row matches, the fullest is the one to show in the refusal."""
        return self.matches, 0 if self.matches else sum(map(bool, self.cells))


def best_header(rows: Iterable[list[str]], wanted: set[str]) -> Header:
    best = Header([], 0, 0)
    for number, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), start=1):
        row = Header(cells, number, len(wanted.intersection(map(header_key, cells))))
        if row.likelihood > best.likelihood:
            best = row
        if row.matches >= _ENOUGH_FOR_A_HEADER:
            break
    return best


def rows_under(header: Header, rows: Iterable[list[str]]) -> Iterator[NumberedRow]:
    """Numbered as a spreadsheet would show them. Empty ones are left out."""
    for number, cells in islice(enumerate(rows, start=1), header.row, None):
        if number > MAX_ROWS:
            raise UnreadableFile(f"The file has more than the limit of {MAX_ROWS:,} rows.")
        if any(cells):
            yield number, cells
