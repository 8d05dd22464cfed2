import io
from dataclasses import replace
from threading import Barrier

import pytest

from tests.intake.files import ANN, BEN, HEADER, as_csv
from tests.support.cases import advance, assessed
from tests.support.database import at_once
from underwriting.cases.receiving import Intake, Stored
from underwriting.embedded.samples import CLEAN, load_starter_policy
from underwriting.intake.importing import ImportOptions, import_file
from underwriting.models import Case, Event, Source
from underwriting.record import rows


def test_one_file_imported_twice_at_once_is_stored_once(transactional_db, monkeypatch):
    both_have_looked, insert_new = Barrier(2, timeout=10), rows.insert_new

    def insert_together(new):
        if new and isinstance(new[0], Case):
            both_have_looked.wait()
        return insert_new(new)

    def run(_):
        return import_file(io.BytesIO(as_csv(HEADER, ANN, BEN)), ImportOptions())

    monkeypatch.setattr(rows, "insert_new", insert_together)
    reports = at_once(run, range(2))
    assert sorted((report.new, report.already_there) for report in reports) == [(0, 2), (2, 0)]
    assert Event.objects.filter(case__isnull=False).count() == 2


@pytest.mark.parametrize(
    ("name", "reference", "is_refused"),
    [
        ("Loan Nguyen", "nguyen_loan-7", True),
        ("Loan Nguyen", "LoanNguyen7", True),
        ("Loan Nguyen", "12-Quince-Lane", True),
        ("Loan Nguyen", "LOAN-WEB-7", False),
        ("Applicant 7", "APPLICANT-7", False),
    ],
)
def test_a_reference_may_not_name_the_applicant(db, name, reference, is_refused):
    applicant = {"applicant_name": name, "applicant_address": "12 Quince Lane, Dayton"}
    with Intake(source=Source.FORM) as intake:
        [result] = intake.add([replace(CLEAN, reference=reference, **applicant)])

    assert (result is not Stored.ADDED) == is_refused


def test_a_common_purpose_outlives_an_applicant_who_shares_a_word_with_it(db):
    case = assessed(applicant_name="Ann Major", purpose="major_purchase")
    assert case.blocked_on == "policy"
    load_starter_policy()
    advance(case)
    assert case.status == "awaiting_review"
