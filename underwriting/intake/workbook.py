"""The rows of an xlsx workbook, as the text that each cell stands for."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import IO, Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from underwriting.intake import limits
from underwriting.intake.limits import MB, UnreadableFile
from underwriting.intake.values import UNCALCULATED, Figure

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z0-9:]+)["']""")
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


class Workbook:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        with _refusing_damage():
            _check_unpacked_size(file)
            self._formulas = self._load(data_only=False)
            self.sheet_names: list[str] = [sheet.title for sheet in self._formulas.worksheets]

    def is_hidden(self, name: str) -> bool:
        return bool(self._formulas[name].sheet_state != "visible")

    def rows(self, name: str) -> Iterator[list[str]]:
        """A cell merged down several rows gives its value to each of them, as it appears to."""
        with _refusing_damage():
            merges = _merges_by_top_row(self._formulas[name])
            carried: dict[int, tuple[int, str]] = {}  # Column: the last row, and the text.
            for number, texts in enumerate(self._texts(name), start=1):
                carried = {at: held for at, held in carried.items() if held[0] >= number}
                for at, (_, text) in carried.items():
                    texts += [""] * (at + 1 - len(texts))
                    texts[at] = text
                for at, last_row in merges.get(number, ()):
                    if at < len(texts):
                        carried[at] = last_row, texts[at]
                yield texts

    def _texts(self, name: str) -> Iterator[list[str]]:
        # Results alone cannot tell an empty cell from a formula that was never calculated. So
        # read formulas, and follow along in the results only once a formula turns up.
        results: Iterator[tuple[int, Any]] | None = None
        for index, cells in enumerate(_cells(self._formulas[name])):
            if any(cell.data_type == "f" for cell in cells):
                results = results or enumerate(_cells(self._results[name]))
                saved = next(row for at, row in results if at == index)
                yield [_result(*pair) for pair in zip(cells, saved, strict=True)]
            else:
                yield [_text(cell) for cell in cells]

    @cached_property
    def _results(self) -> Any:
        return self._load(data_only=True)

    def _load(self, *, data_only: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # About styles, which do not matter here.
            return load_workbook(self._file, read_only=True, data_only=data_only, keep_links=False)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except UnreadableFile:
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


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs state a smaller range than they fill.
    yield from sheet.iter_rows()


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
    scale, suffix, width = _display(cell.number_format or "")
    return Figure(f"{Decimal(f'{value * scale:.15g}'):f}".zfill(width) + suffix)


@lru_cache(maxsize=256)
def _display(number_format: str) -> tuple[int, str, int]:
    """What a format adds to a number's meaning: a scale, a % sign, a width in leading zeros."""
    if "%" in _LITERALS.sub("", number_format):
        return 100, "%", 0
    if "%" in re.sub(r"[_*].", "", number_format):
        return 1, "%", 0
    return 1, "", len(number_format) if set(number_format) == {"0"} else 0
