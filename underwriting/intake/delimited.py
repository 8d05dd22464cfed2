"""The rows of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator
from typing import IO

from bs4 import UnicodeDammit

from underwriting.intake.limits import MAX_ROW_CHARACTERS, UnreadableFile

DELIMITERS = ",;\t|"
_ENCODINGS = {"utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be", "windows-1252"}
_LINE = re.compile(rf"(?!\Z)[^\r\n]{{0,{MAX_ROW_CHARACTERS + 1}}}(?:\r\n?|\n)?")


def decode(file: IO[bytes]) -> str:
    decoded = UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if decoded.original_encoding not in _ENCODINGS or "\0" in text[:100]:
        raise UnreadableFile("This is not a CSV, TSV or xlsx file. Save it as CSV UTF-8.")
    return text


def rows(text: str, delimiter: str) -> Iterator[list[str]]:
    number = 1
    characters = 0

    def lines() -> Iterator[str]:
        nonlocal characters
        for line in _LINE.finditer(text):
            characters += len(line[0])
            if characters > MAX_ROW_CHARACTERS:
                raise UnreadableFile(
                    f"Row {number} is longer than the limit of {MAX_ROW_CHARACTERS:,} characters, "
                    "or opens a quotation mark that is never closed."
                )
            yield line[0]

    # Strict, because a stray quotation mark would otherwise swallow the rows after it.
    try:
        for row in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield row
            number += 1
            characters = 0
    except csv.Error as error:
        raise UnreadableFile(
            f"Row {number} has a quotation mark that is not closed where its cell ends."
        ) from error
