"""Small synthetic application files."""

import csv
import io
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook

HEADER = ["reference", "applicant_name", "amount", "purpose", "stated_annual_income"]
ANN = ["001", "Ann Example", "25000", "medical", "82000"]
BEN = ["002", "Ben Sample", "9000.50", "other", "61000"]


def as_csv(*rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(*rows, edit=lambda sheet: None):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    edit(workbook.active)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def with_column(name, *texts):
    """Rows for one application per text, which it has in the column `name`."""
    rows = [
        dict(zip(HEADER, ANN, strict=True)) | {"reference": f"R{number}", name: text}
        for number, text in enumerate(texts)
    ]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def rewritten(workbook, old, new):
    """The workbook with some XML replaced, for what openpyxl will not write."""
    result = io.BytesIO()
    with ZipFile(io.BytesIO(workbook)) as source, ZipFile(result, "w", ZIP_DEFLATED) as target:
        parts = {name: source.read(name) for name in source.namelist()}
        assert any(old in part for part in parts.values())
        for name, part in parts.items():
            target.writestr(name, part.replace(old, new))
    return result.getvalue()
