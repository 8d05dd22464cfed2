import io
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import transaction

from tests.intake.files import ANN, BEN, HEADER, as_csv, as_xlsx
from tests.support.cases import advance, assessed
from tests.support.database import at_once
from underwriting.cases.receiving import Intake
from underwriting.cases.recognizing import Stored
from underwriting.embedded.samples import CLEAN, load_starter_policy
from underwriting.intake import reading
from underwriting.intake.column_map import ColumnMap
from underwriting.intake.columns import COLUMNS
from underwriting.intake.importing import ImportOptions, Stage, import_file
from underwriting.models import Case, Event, Source, Tombstone, case_id_for
from underwriting.plumbing.prepared import execute
from underwriting.record import rows


@pytest.mark.parametrize("references", [("LN-7", "LN-7"), ("LN-7", "ln-7"), ("007", "7")])
def test_one_application_entered_twice_at_once_is_stored_once(
    transactional_db, monkeypatch, references
):
    both_have_looked, insert_new = Barrier(2, timeout=10), rows.insert_new

    def insert_together(new):
        if new and isinstance(new[0], Case):
            both_have_looked.wait()
        return insert_new(new)

    def run(reference):
        with Intake(source=Source.FORM) as intake:
            return intake.add([replace(CLEAN, reference=reference)])[0]

    monkeypatch.setattr(rows, "insert_new", insert_together)
    [later] = set(at_once(run, references)) - {Stored.ADDED}
    if len(set(references)) == 1:
        assert later is Stored.ALREADY_THERE
    else:
        assert "is the same application as" in later.cause
    assert Event.objects.filter(case__isnull=False).count() == 1


@pytest.mark.parametrize(
    ("dry_run", "counts"), [(True, [(2, 0), (2, 0)]), (False, [(0, 2), (2, 0)])]
)
def test_two_files_with_the_same_rows_in_opposite_orders_do_not_deadlock(
    transactional_db, monkeypatch, dry_run, counts
):
    monkeypatch.setattr(reading, "BATCH_ROWS", 1)
    both_have_begun = Barrier(2, timeout=10)

    def run(applications):
        meetings = [both_have_begun]

        def meet_once(stage, done, total):
            if stage is not Stage.READING and meetings:
                meetings.pop().wait()

        file = io.BytesIO(as_csv(HEADER, *applications))
        return import_file(file, ImportOptions(dry_run=dry_run), progress=meet_once)

    reports = at_once(run, [(ANN, BEN), (BEN, ANN)])
    assert sorted((report.new, report.already_there) for report in reports) == counts
    assert Case.objects.count() == (0 if dry_run else 2)


def test_a_dry_run_needs_only_to_read(policy, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 1)
    import_file(io.BytesIO(as_csv(HEADER, ANN)), ImportOptions())
    file = io.BytesIO(as_csv(HEADER, ANN, BEN, BEN, ["002", *ANN[1:]]))
    with transaction.atomic():
        execute("SET LOCAL transaction_read_only = on")
        report = import_file(file, ImportOptions(dry_run=True))
        transaction.set_rollback(True)
    assert (report.already_there, report.new, report.repeated, report.invalid) == (1, 1, 1, 1)


def test_twins_that_are_already_stored_each_stay_themselves(db):
    twins = [replace(CLEAN, reference=reference) for reference in ("07", "7")]
    with Intake(source=Source.IMPORT) as intake:
        for draft in map(intake.draft, twins):
            draft.case.created_at -= timedelta(days=30)  # before the upgrade
            rows.insert([draft.case, *draft.related])
        assert intake.add(twins) == [Stored.ALREADY_THERE] * 2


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


@pytest.mark.parametrize(
    ("purpose", "stored"),
    [
        ("small_business", "small_business"),
        ("boat", "boat"),
        ("boat_for_ann", "[unlisted]"),
    ],
)
def test_an_ordinary_purpose_is_stored_alike_whatever_the_name(db, purpose, stored):
    assert assessed(applicant_name="Ann Small-Boat", purpose=purpose).purpose == stored


@pytest.mark.parametrize("term_months", [1, 36, 480])
def test_the_largest_amount_on_the_smallest_income_is_assessed(policy, term_months):
    case = assessed(
        amount=Decimal(COLUMNS["amount"].maximum),
        monthly_debt=COLUMNS["monthly_debt"].maximum,
        stated_annual_income=Decimal("0.01"),
        verified_annual_income=Decimal("0.01"),
        term_months=term_months,
        annual_rate=Decimal(100),
    )
    assert (case.status, case.recommendation) == ("awaiting_review", "decline")


def numbered(number_format, *applications, reference="reference"):
    """Imports a workbook whose references are the numbers from 1 up, in that format."""

    def edit(sheet):
        for number in range(1, len(applications) + 1):
            sheet.cell(number + 1, 1, number).number_format = number_format

    column_map = ColumnMap.model_validate({"columns": {"reference": reference}})
    file = io.BytesIO(as_xlsx(HEADER, *applications, edit=edit))
    return import_file(file, ImportOptions(column_map=column_map, skip_invalid=True))


@pytest.mark.parametrize(
    ("reference", "stored"),
    [("reference", ["1", "LN-0002"]), ({"pattern": "W-{reference}"}, ["W-1", "W-LN-0002"])],
)
def test_a_case_stored_under_its_cells_bare_number_is_not_imported_twice(db, reference, stored):
    numbered("General", ANN, reference=reference)
    for counts in ((1, 1), (0, 2)):
        report = numbered('"LN-"0000', ANN, BEN, reference=reference)
        assert (report.new, report.already_there) == counts
        assert report.references == stored
    assert sorted(Case.objects.values_list("reference", flat=True)) == stored


def test_a_bare_number_with_other_content_or_that_was_purged_is_refused(db):
    numbered("General", ANN)
    Tombstone.objects.create(case_id=case_id_for("2"))
    differs, purged = map(str, numbered('"LN-"0000', BEN, ANN).errors)
    assert "“LN-0001” is “1”, and that case already exists, with other content" in differs
    assert "“LN-0002” is “2”, and that case was purged" in purged
    assert Case.objects.count() == 1


@pytest.mark.parametrize(
    ("first", "second", "stored"),
    [
        (("General", "General"), ("General", '"M-"000'), "2"),
        (("General", "General"), ('"LN-"0000', '"M-"000'), "2"),
        (("General", '"M-"000'), ('"LN-"0000', '"M-"000'), "2"),
        (('"LN-"0000', "General"), ('"LN-"0000', '"M-"000'), "LN-0002"),
    ],
)
def test_a_format_on_the_applicants_id_does_not_make_it_other_content(db, first, second, stored):
    def imported(*formats):
        def edit(sheet):
            sheet["A2"].number_format, sheet["F2"].number_format = formats

        content = as_xlsx([*HEADER, "applicant_id"], [2, *ANN[1:], 7], edit=edit)
        return import_file(io.BytesIO(content), ImportOptions())

    assert imported(*first).new == 1
    again = imported(*second)
    assert (again.already_there, again.references) == (1, [stored])
