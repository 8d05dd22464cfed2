"""Each oversized file is read in a process of its own, which may not use more than 400 MB."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.intake.files import ANN, HEADER, as_csv, as_xlsx, rewritten
from underwriting.intake import limits

READ_UNDER_A_CAP = """
import resource, sys, tempfile
from underwriting.intake.reading import ApplicationFile, ReadOptions, UnreadableFile

resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
try:
    ApplicationFile(open(sys.argv[1], "rb"), ReadOptions(), tempfile.TemporaryFile(), int)
except UnreadableFile as refusal:
    print(refusal)
"""


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(20 * limits.MAX_FILE_BYTES)


def text(line, times):
    return lambda path: path.write_bytes(as_csv(HEADER) + line * times)


def workbook_with(part, megabytes):
    def write(path):
        with (
            ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open(part, "w") as content,
        ):
            for _ in range(megabytes):
                content.write(b" " * limits.MB)

    return write


def distant_row(path):
    path.write_bytes(rewritten(as_xlsx(HEADER, ANN), b'<row r="2"', b'<row r="999999999"'))


def expanding_entities(path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    prologue = f'<!DOCTYPE worksheet [<!ENTITY e0 "ha">{entities}]><worksheet'
    content = rewritten(as_xlsx(HEADER, ANN), b"<worksheet", prologue.encode())
    path.write_bytes(rewritten(content, b"Ann Example", b"&e9;"))


@pytest.mark.parametrize(
    ("write", "refusal"),
    [
        (huge_file, "limit of 100 MB"),
        (text(b"1,a,1,a,1\n", limits.MAX_APPLICATIONS + 1), "limit of 500,000 applications"),
        (text(b"\n", 50 * limits.MB), "limit of 1,048,576 rows"),
        (text(b",", 90 * limits.MB), "Row 2 is longer than the limit"),
        (text(b'"\n",', 10 * limits.MB), "Row 2 is longer than the limit"),
        (workbook_with("xl/worksheets/sheet1.xml", 251), "limit of 250 MB"),
        (workbook_with("xl/sharedStrings.xml", 51), "limit of 50 MB"),
        (workbook_with("xl/styles.xml", 11), "limit of 10 MB"),
        (workbook_with("xl/worksheets/sheet1.xml", 20), "100 times its size"),
        (distant_row, "limit of 1,048,576 rows"),
        (expanding_entities, "damaged"),
    ],
)
def test_a_file_past_a_limit_is_refused_within_bounded_memory(tmp_path, write, refusal):
    path = tmp_path / "applications"
    write(path)
    result = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP, path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    path.unlink()
    assert refusal in result.stdout, result.stderr
