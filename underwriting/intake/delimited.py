"""The rows of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from bs4.dammit import EncodingDetector

from underwriting.intake.header import Header, NumberedRow, best_header, rows_under
from underwriting.intake.limits import MAX_ROW_CHARACTERS
from underwriting.intake.problems import UnreadableFile

DELIMITERS = ",;\t|"
MISQUOTED = ["#MISQUOTED!"]  # Stands for a row whose quotation marks do not pair up.
MOST_MISQUOTED_ROWS = 1000  # Each may have the lines after it read again.

_LINE = re.compile(rf"(?!\Z)[^\r\n]{{0,{MAX_ROW_CHARACTERS + 1}}}(?:\r\n?|\n)?")

# In Windows-1252, an accented capital before an apostrophe or a no-break space ("RENÉ's") is also
# valid UTF-8, but for a letter of another alphabet, which nobody writes beside a Latin one.
_UTF8_BY_ACCIDENT = re.compile(rb"[\xc9-\xdf][\x92\xa0](?:(?<=[A-Za-z]..)|(?=[A-Za-z]))")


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
    """A byte that does not fit becomes U+FFFD, and the value that holds it is refused.

    Any UTF-8 accent makes the file UTF-8, or one stray byte would garble every other name.
    """
    content, marked = EncodingDetector.strip_byte_order_mark(content)
    has_utf8 = not _UTF8_BY_ACCIDENT.sub(b"", content).decode("utf-8", "ignore").isascii()
    text = content.decode(marked or ("utf-8" if has_utf8 else "windows-1252"), "replace")
    if "\0" in text[:100]:
        raise UnreadableFile("This is not a CSV, TSV or xlsx file. Save it as CSV UTF-8.")
    return text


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
