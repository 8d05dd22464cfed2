import csv
import io
from decimal import Decimal

import pytest

from tests.intake.files import ANN, BEN, HEADER, as_csv
from tests.support.commands import manage
from underwriting.cases import export
from underwriting.intake.importing import ImportOptions, import_file
from underwriting.management.operator import operator
from underwriting.models import Case, Event, EventKind


@pytest.fixture(autouse=True)
def _two_cases(policy):
    import_file(io.BytesIO(as_csv(HEADER, BEN, ANN)), ImportOptions())


def test_every_case_is_exported_and_unknown_is_empty(monkeypatch):
    monkeypatch.setattr(export, "PAGE", 1)
    Case.objects.filter(reference="002").update(
        status="completed",
        outcome="approved",
        recommendation="refer",
        monthly_payment=Decimal("824.4"),
        dti=Decimal("0.50905"),
        policy_version=1,
    )
    assert [",".join(row[:7]) for row in csv.reader(io.StringIO(manage("export_cases")))] == [
        "reference,status,recommendation,monthly_payment,dti,policy_version,outcome",
        "001,queued,,,,,",
        "002,completed,refer,824.40,0.5091,1,approved",
    ]


def test_text_stays_text_and_names_stay_out():
    Case.objects.update(owner="@ann")
    text = manage("export_cases")
    assert {row["owner"] for row in csv.DictReader(io.StringIO(text))} == {"'@ann"}
    assert "Example" not in text


def test_an_export_is_in_the_audit_trail():
    manage("export_cases")
    assert Event.objects.get(kind=EventKind.EXPORTED).actor == operator()
