"""However an application is saved and however it arrives, it is the same application."""

from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from tests.support.commands import manage
from tests.support.pages import signed_in
from underwriting.models import Case

pytestmark = pytest.mark.usefixtures("policy")

WRITTEN = {
    "reference": "007",
    "applicant_name": "Zoë Muñoz",
    "amount": "$25,000.00",
    "purpose": "Debt Consolidation",
    "stated_annual_income": "82,000.50",
    "term_months": "36 months",
    "annual_rate": "11.5%",
    "credit_score": "675.0",
    "bankruptcies": "N/A",
}
ROWS = [list(WRITTEN), list(WRITTEN.values())]


def delimited(separator, encoding):
    lines = [separator.join(f'"{cell}"' for cell in row) for row in ROWS]
    return "\r\n".join(lines).encode(encoding)


def workbook():
    book, saved = Workbook(), BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


FILES = {
    "bom.csv": delimited(",", "utf-8-sig"),
    "windows.csv": delimited(";", "cp1252"),
    "unicode.tsv": delimited("\t", "utf-16"),
    "book.xlsx": workbook(),
}


def check_the_case():
    case = Case.objects.get()
    figures = case.amount, case.stated_annual_income, case.term_months, case.annual_rate
    assert (case.reference, case.applicant.name) == ("007", "Zoë Muñoz")
    assert list(map(str, figures)) == ["25000.00", "82000.50", "36", "11.5000"]
    assert (case.purpose, case.supplied) == ("debt_consolidation", {"credit_score": 675})


@pytest.mark.parametrize("name", FILES)
def test_by_command(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    manage("import_applications", tmp_path / name)
    check_the_case()


@pytest.mark.parametrize("name", FILES)
def test_by_upload(underwriter, name):
    sent = {"file": SimpleUploadedFile(name, FILES[name]), "step": "import"}
    signed_in(underwriter).post("/cases/upload/", sent)
    check_the_case()


def test_by_the_form(underwriter):
    signed_in(underwriter).post("/cases/new/", WRITTEN)
    check_the_case()
