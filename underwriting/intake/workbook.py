"""The rows of an xlsx workbook, as the text that each cell stands for.

All of this runs in a capped process, because a small workbook can cost openpyxl gigabytes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from functools import lru_cache
from io import BytesIO
from itertools import islice, repeat
from operator import is_
from typing import IO, Any
from zipfile import ZipFile

from django.utils.functional import cached_property
from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from underwriting.intake import limits
from underwriting.intake.cells import (
    UNCALCULATED,
    FormattedNumber,
    NumberCell,
    format_symbols,
    quoted,
)
from underwriting.intake.header import Header, NumberedRow, best_header, rows_under
from underwriting.intake.limits import MB
from underwriting.intake.problems import Problem, UnreadableFile

ROWS_AT_A_TIME = 200
LONGEST_FORMAT = 255

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z0-9:]+)["']""")


def read_workbook(
    content: bytes, wanted: set[str], sheet: str | None, least_width: int
) -> Iterator[Header | list[NumberedRow]]:
    """The header, and then the rows under it, some at a time."""
    workbook = Workbook(BytesIO(content))
    name, header = _choose_sheet(workbook, wanted, sheet)
    yield header
    rows = rows_under(header, workbook.rows(name, max(len(header.cells), least_width)))
    characters = 0
    while some := list(islice(rows, ROWS_AT_A_TIME)):
        # Every cell may point at one long shared text.
        characters += sum(sum(map(len, cells)) for _, cells in some)
        _require_within(characters, limits.MAX_UNPACKED_BYTES, "This workbook")
        yield some


def _choose_sheet(workbook: "Workbook", wanted: set[str], sheet: str | None) -> tuple[str, Header]:
    if sheet is None:
        names = [name for name in workbook.sheet_names if not workbook.is_hidden(name)]
    else:
        names = [name for name in workbook.sheet_names if name.casefold() == sheet.casefold()]
    if not names:
        found = ", ".join(map(quoted, workbook.sheet_names))
        raise UnreadableFile(Problem(f"Choose one of this workbook's sheets: {found}.", "sheet"))
    headers = {name: best_header(workbook.rows(name), wanted) for name in names}
    # A cover page or a list of purposes may name a column or two. Applications take more.
    likely = [name for name, header in headers.items() if header.matches > 2]
    if len(likely) > 1:
        cause = f"Several sheets hold applications: {', '.join(map(quoted, likely))}. Choose one."
        raise UnreadableFile(Problem(cause, "sheet"))
    return max(headers.items(), key=lambda item: item[1].likelihood)


class Workbook:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        with _refusing_damage():
            _check_unpacked_size(file)
            _refuse_strict_format(file)
            self._formulas = self._load(data_only=False)
            self.sheet_names: list[str] = [sheet.title for sheet in self._formulas.worksheets]

    def is_hidden(self, name: str) -> bool:
        return bool(self._formulas[name].sheet_state != "visible")

    def rows(self, name: str, width: int | None = None) -> Iterator[list[str]]:
        """A cell merged down several rows gives its value to each of them, as it appears to."""
        with _refusing_damage():
            merges = _merges_by_top_row(self._formulas[name])
            carried: dict[int, tuple[int, str]] = {}  # Column: the last row, and the text.
            for number, texts in enumerate(self._texts(name, width), start=1):
                carried = {at: held for at, held in carried.items() if held[0] >= number}
                for at, (_, text) in carried.items():
                    texts += [""] * (at + 1 - len(texts))
                    texts[at] = text
                for at, last_row in merges.get(number, ()):
                    if at < len(texts):
                        carried[at] = last_row, texts[at]
                while texts and not texts[-1]:
                    texts.pop()
                yield texts

    def _texts(self, name: str, width: int | None) -> Iterator[list[str]]:
        # Results alone cannot tell an empty cell from a formula that was never calculated. So
        # read formulas, and follow along in the results only once a formula turns up.
        results: Iterator[tuple[int, Any]] | None = None
        for index, cells in enumerate(_cells(self._formulas[name], width)):
            if all(map(is_, cells, repeat(EMPTY_CELL))):  # A million of these may be skipped.
                yield []
            elif any(cell.data_type == "f" for cell in cells):
                results = results or enumerate(_cells(self._results[name], width))
                saved = next(row for at, row in results if at == index)
                yield [_result(*pair) for pair in zip(cells, saved, strict=True)]
            else:
                yield [_text(cell) for cell in cells]

    @cached_property
    def _results(self) -> Any:
        return self._load(data_only=True)

    def _load(self, *, data_only: bool) -> Any:
        return load_workbook(self._file, read_only=True, data_only=data_only, keep_links=False)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (UnreadableFile, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error type of its own for a bad file.
        raise UnreadableFile(
            "This workbook is damaged, or is not in xlsx format. Save it again as xlsx or CSV."
        ) from error


def _check_unpacked_size(file: IO[bytes]) -> None:
    """Stated sizes can be trusted: zipfile never unpacks more than a part claims to hold."""
    with ZipFile(file) as archive:
        parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    packed = sum(part.compress_size for part in parts)
    _require_within(unpacked, limits.MAX_UNPACKED_BYTES, "This workbook")
    for part in parts:  # These two are held in memory whole; sheets are streamed.
        if part.filename.endswith("sharedStrings.xml"):
            _require_within(part.file_size, limits.MAX_SHARED_TEXT_BYTES, "This workbook's text")
        if part.filename.endswith("styles.xml"):
            _require_within(part.file_size, limits.MAX_STYLE_BYTES, "This workbook's formatting")
    if unpacked > max(MB, packed * limits.MAX_PACKING_RATIO):
        raise UnreadableFile(
            f"This workbook unpacks to more than the limit of {limits.MAX_PACKING_RATIO} times "
            "its size. Save it as CSV."
        )


def _refuse_strict_format(file: IO[bytes]) -> None:
    with ZipFile(file) as archive:
        if "_rels/.rels" in archive.namelist() and b"purl.oclc.org" in archive.read("_rels/.rels"):
            raise UnreadableFile(
                "This workbook was saved as “Strict Open XML Spreadsheet”, which cannot be read. "
                "Save it as “Excel Workbook (.xlsx)” or as CSV."
            )


def _require_within(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UnreadableFile(
            f"{what} unpacks to more than the limit of {limit // MB} MB. Save it as CSV."
        )


def _merges_by_top_row(sheet: Any) -> dict[int, set[tuple[int, int]]]:
    """Column and last row of each merge. When it streams, openpyxl does not report them."""
    merges = defaultdict(set)
    with sheet._get_source() as xml:
        chunk = b""
        while more := xml.read(MB):
            chunk = chunk[-100:] + more  # A tag may lie across two reads.
            for area in _MERGE.findall(chunk):
                merged = CellRange(area.decode())
                if merged.max_row > merged.min_row:
                    merges[merged.min_row].add((merged.min_col - 1, merged.max_row))
    return merges


def _cells(sheet: Any, width: int | None) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs state a smaller range than they fill.
    yield from sheet.iter_rows(max_col=width)


def _result(formula: Any, saved: Any) -> str:
    if formula.data_type == "f" and saved.value is None and saved.data_type != "str":
        return UNCALCULATED
    return _text(saved)


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if isinstance(value, date):
        return value.isoformat()
    if type(value) not in (int, float):
        return str(value)
    if abs(value) >= 1e15:  # A spreadsheet keeps 15 digits, so do not pass these off as exact.
        return f"{value:E}"
    number_format = cell.number_format or "General"
    scale, suffix = _percent(number_format)
    scaled = value * scale
    digits = str(scaled) if type(value) is int else f"{Decimal(f'{scaled:.15g}'):f}"
    if number_format == "General":
        return NumberCell(digits)
    number = FormattedNumber(digits + suffix)
    number.number_format = number_format
    return number


@lru_cache(maxsize=256)
def _percent(number_format: str) -> tuple[int, str]:
    """A format's % sign shows a hundred times the number, unless it is only added as text."""
    if len(number_format) > LONGEST_FORMAT:
        raise ValueError("No spreadsheet writes so long a format")
    if "%" in format_symbols(number_format):
        return 100, "%"
    return 1, "%" if "%" in re.sub(r"[_*].", "", number_format) else ""
