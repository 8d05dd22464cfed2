"""Reading a file as an import does, without a database."""

import io

from tests.intake.files import as_csv, with_column
from underwriting.intake.column_map import ColumnMap
from underwriting.intake.reading import ApplicationFile, ReadOptions
from underwriting.intake.values import Notation

PURPOSES = {name: name for name in ("medical", "other", "debt_consolidation")}


def read(content, toml="", **options):
    """Each row's application, or its first error as text, with the option that would settle it."""
    column_map = ColumnMap.load(io.BytesIO(toml.encode())) if toml else ColumnMap()
    options = ReadOptions(column_map, **options)
    file = ApplicationFile(io.BytesIO(content), options, io.BytesIO(), lambda count: None)
    rows = [row for batch in file.batches(PURPOSES.get) for row in batch]
    return [row.application or described(row.errors[0]) for row in rows]


def described(error):
    where = ", ".join(filter(None, (f"Row {error.row}", error.column)))
    return f"{where}: {error.cause} {error.option}".strip()


def read_column(name, *texts, **notation):
    rows = read(as_csv(*with_column(name, *texts)), notation=Notation(**notation))
    return [getattr(row, name, row) for row in rows]
