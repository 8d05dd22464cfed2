"""The rows of a CSV or TSV file."""

import codecs
import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from underwriting.intake.header import Header, NumberedRow, best_header, rows_under
from underwriting.intake.limits import MAX_ROW_CHARACTERS
from underwriting.intake.problems import UnreadableFile

DELIMITERS = ",;\t|"
MISQUOTED = ["#MISQUOTED!"]  # Stands for a row whose quotation marks do not pair up.
MOST_MISQUOTED_ROWS = 1000  # Each may have the lines after it read again.

_LINE = re.compile(rf"(?!\Z)[^\r\n]{{0,{MAX_ROW_CHARACTERS + 1}}}(?:\r\n?|\n)?")

# Byte order marks. UTF-32's come first, because one of them begins with one of UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# These match text that was decoded as UTF-8, with each byte that does not fit kept as a surrogate.
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_UTF8 = re.compile("[^\0-\x7f\udc80-\udcff]+")
# Windows-1252 can be valid UTF-8 by accident, as É and an apostrophe are. That gives a lone
# character beside a plain letter, and not one of the Latin alphabet's accents or punctuation.
_UNUSUAL = "[^\0-\u017fƠơƯưȘșȚț\u0300-\u0323\u1e00-\u2bff\udc80-\udcff]"
_PERHAPS_AN_ACCIDENT = re.compile(
    f"{_UNUSUAL}(?<!{_UNUSUAL}.)(?!{_UNUSUAL})(?:(?<=[A-Za-z].)|(?=[A-Za-z]))"
)
_FITS_NEITHER = "\udc81"  # The byte 0x81, which is no character in either encoding.


def read_text(file: IO[bytes], wanted: set[str]) -> tuple[Header, Iterator[NumberedRow], str]:
    """The header, the rows under it, and the separator: the one that makes the best header."""
    text = _decode(file.read())
    headers = dict.fromkeys(DELIMITERS, Header([], 0, 0))
    for delimiter in DELIMITERS:
        with suppress(UnreadableFile):  # The wrong separator may make one row of many.
            headers[delimiter] = best_header(_rows(text, delimiter), wanted)
    delimiter = max(DELIMITERS, key=lambda each: headers[each].likelihood)
    header = headers[delimiter]
    # A first row that cannot be read explains more than "no header" would.
    if not header.matches and next(_rows(text, delimiter), None) is MISQUOTED:
        raise UnreadableFile("Row 1 has a quotation mark that is not closed where its cell ends.")
    return header, rows_under(header, _rows(text, delimiter)), delimiter


def _decode(content: bytes) -> str:
    """A byte that does not fit becomes U+FFFD, and the value that holds it is refused."""
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    if not encoding and not content.isascii():
        content, encoding = _without_doubtful_bytes(content)
    text = content.decode(encoding or "utf-8", "replace")
    if "\0" in text[:100]:
        raise UnreadableFile("This is not a CSV, TSV or xlsx file. Save it as CSV UTF-8.")
    return text


def _without_doubtful_bytes(content: bytes) -> tuple[bytes, str]:
    """Chooses between UTF-8 and Windows-1252, by which most of the accents are in.

    Returns the content and the encoding. Bytes that may be in the other one are made unreadable, so
    their row is refused and no name is guessed at.
    """
    text = content.decode("utf-8", "surrogateescape")
    certain = _PERHAPS_AN_ACCIDENT.sub(_FITS_NEITHER, text)
    in_utf8, strays = _UTF8.subn("", certain)[1], _STRAY_BYTES.subn("", text)[1]
    if in_utf8 and not strays:
        return content, "utf-8"
    if in_utf8 >= strays > 0:
        return certain.encode("utf-8", "surrogateescape"), "utf-8"
    return _UTF8.sub(_FITS_NEITHER, text).encode("utf-8", "surrogateescape"), "windows-1252"


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    number, misquoted = 1, 0
    row_start = read_to = 0

    def lines() -> Iterator[str]:
        nonlocal read_to
        for line in _LINE.finditer(text, row_start):
            read_to = line.end()
            if read_to - row_start > MAX_ROW_CHARACTERS:
                raise UnreadableFile(
                    f"Row {number} is longer than the limit of {MAX_ROW_CHARACTERS:,} characters, "
                    "or opens a quotation mark that is never closed."
                )
            yield line[0]

    while True:
        # Strict, because a stray quotation mark would otherwise swallow the rows after it.
        with suppress(csv.Error):
            for row in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield row
                number, row_start = number + 1, read_to
        if not (first_line := _LINE.match(text, row_start)):
            return
        misquoted += 1
        if misquoted > MOST_MISQUOTED_ROWS:
            raise UnreadableFile(
                f"More than {MOST_MISQUOTED_ROWS:,} rows, such as row {number}, have a quotation "
                "mark that is not closed where its cell ends."
            )
        yield MISQUOTED
        number, row_start = number + 1, first_line.end()
