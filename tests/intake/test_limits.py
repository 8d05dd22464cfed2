"""Each oversized file is read in a process of its own, which may use 400 MB and 29 s."""

import json
import random
import sys
from pathlib import Path
from subprocess import PIPE, Popen
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.intake.files import ANN, HEADER, as_csv, as_xlsx, rewritten
from tests.support.policies import LONG_DOTTED_KEYS
from underwriting.intake import limits

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def read_under_a_cap(tmp_path_factory):
    command = [sys.executable, "-m", "tests.intake.read_under_a_cap"]
    errors = tmp_path_factory.mktemp("reader") / "errors"
    with (
        errors.open("w") as stderr,
        Popen(command, cwd=ROOT, stdin=PIPE, stdout=PIPE, stderr=stderr, text=True) as reader,
    ):

        def read(*paths):
            print(json.dumps(paths, default=str), file=reader.stdin, flush=True)
            outcome = reader.stdout.readline()
            paths[0].unlink()
            assert not errors.read_text()
            return json.loads(outcome)

        yield read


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


def wide_header(extra):
    return lambda path: path.write_bytes(as_csv([*HEADER, *extra], *[ANN] * 50_000))


def distant_row(path):
    path.write_bytes(rewritten(as_xlsx(HEADER, ANN), b'<row r="2"', b'<row r="999999999"'))


def hard_to_pack(sheet):
    """Keeps a workbook under the limit on how tightly it may be packed."""
    noise = random.Random(1)
    notes = sheet.parent.create_sheet()
    for _ in range(20):
        notes.append([noise.randbytes(15_000).hex()])


def row_of_empty_cells(path):
    content = as_xlsx(HEADER, ANN, edit=hard_to_pack)
    row = b"82000</t></is></c>"
    path.write_bytes(rewritten(content, row, row + b"<c/>" * 5_000_000))


def cell_in_the_last_column(path):
    def edit(sheet):
        for row in range(1, 10_002):
            sheet.cell(row, 16_384).number_format = "0"

    path.write_bytes(as_xlsx(HEADER, *[ANN] * 10_000, edit=edit))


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
        (wide_header(range(15_000)), "limit of 2,000 columns"),
        (wide_header([""] * 90_000), "50000 rows; []"),
        (row_of_empty_cells, "This workbook takes more than the limit"),
        (cell_in_the_last_column, "10000 rows; []"),
    ],
)
def test_a_costly_file_is_refused_or_read_within_bounded_memory_and_time(
    read_under_a_cap, tmp_path, write, refusal
):
    path = tmp_path / "applications"
    write(path)
    assert refusal in read_under_a_cap(path)


@pytest.mark.parametrize(
    ("toml", "refusal"),
    [
        (LONG_DOTTED_KEYS, "The column map takes more than the limit"),
        (f"a = {'[' * 5000}{']' * 5000}", "nested more than 20 deep"),
        (f"columns.reference.pattern = '{'{amount}' * 130_000}'", "at most 500 characters"),
        (f"columns.reference.pattern = '{'{notes}' * 70}'", "makes more than 500 characters"),
        ("columns.amount.constant = 1e999999999", "more than 30 digits"),
    ],
    ids=["dotted key", "nested", "long pattern", "long cells in a pattern", "long number"],
)
def test_a_costly_map_is_refused_within_bounded_memory_and_time(
    read_under_a_cap, tmp_path, toml, refusal
):
    (file := tmp_path / "file.csv").write_bytes(
        as_csv([*HEADER, "notes"], *[[*ANN, "x" * 20_000]] * 500)
    )
    (column_map := tmp_path / "map.toml").write_text(toml)
    assert refusal in read_under_a_cap(file, column_map)
