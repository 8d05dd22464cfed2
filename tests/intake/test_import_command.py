import csv
import io
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.intake.files import ANN, BEN, HEADER, as_csv, as_xlsx
from tests.support.database import sql
from underwriting.intake import importing, reading, waiting
from underwriting.intake.importing import ImportOptions, Stage, import_file
from underwriting.lending.evidence import CreditReport, IncomeReport, Supplied
from underwriting.lending.facts import Adjustments
from underwriting.lending.household import household_facts
from underwriting.lending.loans import assess, price_and_assess
from underwriting.lending.money import Rounding, Terms, monthly_payment
from underwriting.management.operator import operator
from underwriting.models import Applicant, Case, Delivery, Event, EventKind, Status, WorkerHealth
from underwriting.policy.versions import read_policy

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = CHECKOUT / "docs/examples"
LENDING_CLUB = CHECKOUT.parent / "shared/data/lending_club_2000.csv"
BAD = ["003", "Cy Mock", "lots", "other", "1"]

pytestmark = pytest.mark.usefixtures("policy")


@pytest.fixture
def run(tmp_path, capsys):
    """Imports the rows, and gives what was printed."""

    def run(rows, *options, save=as_csv):
        path = tmp_path / "applications"
        path.write_bytes(save(HEADER, *rows))
        call_command("import_applications", path, *options)
        return capsys.readouterr()

    return run


def references():
    return sorted(Case.objects.values_list("reference", flat=True))


def test_the_example_file_becomes_queued_cases():
    call_command("import_applications", EXAMPLES / "applications.csv")
    case = Case.objects.get(reference="000101")
    assert (case.status, case.amount, case.applicant.name) == ("queued", 18000, "Renée Example")
    assert case.supplied["monthly_debt"] == "1250.50"
    assert case.events.get().actor == operator()
    assert Delivery.objects.count() == 5


def test_the_same_applications_again_add_nothing_in_any_format(run):
    assert run([ANN, BEN]).out == "Imported 2 applications.\n"
    events = Event.objects.count()
    assert run([ANN, BEN], save=as_xlsx).out == "Imported 0 applications; 2 already there.\n"
    assert Event.objects.count() == events


def test_a_large_import_brings_the_planners_statistics_up_to_date(run, monkeypatch):
    def cases_expected():
        return sql("SELECT reltuples FROM pg_class WHERE relname = 'agent_runs'")[0][0]

    sql("ANALYZE agent_runs")  # which also keeps autovacuum away until the test ends
    monkeypatch.setattr(importing, "ROWS_WORTH_ANALYZING", 2)
    run([ANN])
    assert cases_expected() == 0
    run([BEN, ["LN-77", *BEN[1:]]])
    assert cases_expected() == 3


def test_a_bad_row_undoes_the_batches_before_it(run, capsys, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 1)
    with pytest.raises(CommandError, match="Nothing was imported: 1 row has errors"):
        run([ANN, BEN, BAD])
    assert capsys.readouterr().err == "Row 4, amount: 'lots' is not a number.\n"
    assert not Case.objects.exists()
    assert not Event.objects.filter(kind=EventKind.INTAKE).exists()


def test_skip_invalid_takes_the_good_rows_and_lists_the_rest(run):
    printed = run([ANN, BAD, ["004", "Di", "5", "Yacht", "5"], BEN], "--skip-invalid")
    assert printed.out == "Imported 2 applications; 2 skipped as invalid.\n"
    assert "Row 3, amount" in printed.err
    assert "Row 4, purpose: “yacht” is not in the policy" in printed.err
    assert references() == ["001", "002"]


def test_one_check_lists_all_of_a_rows_errors(run, capsys):
    rows = [["DiMock-1", "Di Mock", amount, "yacht", "5"] for amount in ("lots", "5")]
    with pytest.raises(CommandError, match="2 rows have errors"):
        run(rows)
    assert [line.split(":")[0] for line in capsys.readouterr().err.splitlines()] == [
        *("Row 2, amount", "Row 2, reference", "Row 2, purpose"),
        *("Row 3, reference", "Row 3, purpose"),
    ]


def test_a_purpose_matches_without_its_spaces(run):
    run([[*ANN[:3], "HOMEIMPROVEMENT", "5"]])
    assert Case.objects.get().purpose == "home_improvement"
    assert "1 already there" in run([[*ANN[:3], "Home improvement", "5"]]).out


@pytest.mark.parametrize(("first", "twin"), [("00420", "420"), ("42", "0042"), ("AP-7", "ap-7")])
@pytest.mark.parametrize("how", ["one file", "dry run", "two files"])
def test_a_reference_in_another_spelling_is_named(run, monkeypatch, first, twin, how):
    monkeypatch.setattr(reading, "BATCH_ROWS", 1)
    rows = [[first, *ANN[1:]], [twin, *ANN[1:]]]
    if how == "two files":
        run([rows.pop(0)])
    printed = run(rows, "--skip-invalid", *["--dry-run"] * (how == "dry run"))
    assert f"“{twin}” is the same application as “{first}”" in printed.err
    assert references() == ([] if how == "dry run" else [first])


def test_a_check_shows_the_notation_and_the_first_rows(run):
    printed = run([["7", "Al", "1.234,50", "other", "61000,5"]], "--dry-run")
    assert "Notation: decimal comma" in printed.err
    assert "row 2: reference 7; applicant_name Al; amount $1,234.50" in printed.err


def test_an_error_names_the_commands_own_option(run):
    printed = run([["7", "Al", "1.234", "other", "5"]], "--skip-invalid")
    assert printed.err.endswith("For the whole file: --decimal-mark point or comma.\n")


def test_an_import_records_who_entered_it(run, underwriter):
    run([ANN])
    run([BEN], "--entered-by", "underwriter")
    with pytest.raises(CommandError, match="no user 'nobody'"):
        run([["003", *BEN[1:]]], "--entered-by", "nobody")
    cases = Case.objects.order_by("reference")
    assert [case.entered_by for case in cases] == [operator(), "underwriter"]
    assert [case.events.get().actor for case in cases] == [operator()] * 2


def test_a_dry_run_stores_nothing(run):
    assert run([ANN], "--dry-run", "--wait").out == "Dry run: would import 1 application.\n"
    assert not Case.objects.exists()


@pytest.mark.parametrize("batch_rows", [1, 10])
def test_a_reference_twice_counts_once_unless_its_content_differs(run, monkeypatch, batch_rows):
    monkeypatch.setattr(reading, "BATCH_ROWS", batch_rows)
    printed = run([ANN, ANN, ["001", *BEN[1:]]], "--skip-invalid")
    assert printed.out == "Imported 1 application; 1 repeated in the file; 1 skipped as invalid.\n"
    assert printed.err == "Row 4, reference: Row 2 has the same reference, with other content.\n"


def test_a_stored_case_is_never_overwritten(run, capsys):
    run([ANN])
    with pytest.raises(CommandError):
        run([["001", *BEN[1:]]])
    assert "Row 2, reference: A case with this reference already exists" in capsys.readouterr().err
    assert Applicant.objects.get().name == "Ann Example"


def test_options_settle_what_the_file_does_not(run):
    run([["7", "Al", "25.000", "other", "61.000"]], "--decimal-mark", "comma")
    assert Case.objects.get().amount == 25000


def test_a_missing_or_empty_file_is_explained(run, tmp_path):
    with pytest.raises(CommandError, match="No such file"):
        call_command("import_applications", tmp_path / "absent.csv")
    with pytest.raises(CommandError, match="no applications"):
        run([])


def test_the_report_stays_small_while_every_error_is_heard(monkeypatch, underwriter):
    monkeypatch.setattr(importing, "ERRORS_KEPT", 2)
    heard, steps = [], []
    report = import_file(
        io.BytesIO(as_csv(HEADER, ANN, BAD, BAD, BAD)),
        ImportOptions(skip_invalid=True),
        entered_by=underwriter,
        progress=lambda *step: steps.append(step),
        on_error=heard.append,
    )
    assert [error.row for error in heard] == [3, 4, 5]
    assert (report.errors, report.error_count, report.new) == (heard[:2], 3, 1)
    assert steps == [(Stage.READING, 4, None), (Stage.CHECKING, 4, 4)]
    assert Case.objects.get().entered_by == "underwriter"


@pytest.mark.parametrize(
    ("reachable", "warning"),
    [(None, "No worker is running"), (False, "No worker can reach Temporal"), (True, "")],
)
def test_wait_follows_every_case_and_says_what_hinders_it(run, monkeypatch, reachable, warning):
    def finish_one_case(seconds):
        case = Case.objects.filter(status=Status.QUEUED).earliest("reference")
        Case.objects.filter(pk=case.pk).update(status=Status.AWAITING_REVIEW, policy_version=1)

    monkeypatch.setattr(waiting.time, "sleep", finish_one_case)
    monkeypatch.setattr(waiting, "WINDOW", 1)
    if reachable is not None:
        now = timezone.now()
        WorkerHealth.objects.create(
            name="worker", started_at=now, seen_at=now, temporal_reachable=reachable
        )
    printed = run([ANN, BEN], "--wait")
    assert printed.out.endswith("Awaiting review: 2\n")
    assert printed.err.partition(".")[0] == warning


@pytest.mark.skipif(not LENDING_CLUB.exists(), reason="LendingClub's loans are not in ../shared")
def test_lendingclubs_loans_import_and_give_its_payments(policy):
    call_command("import_applications", LENDING_CLUB, "--map", EXAMPLES / "lendingclub.toml")
    with LENDING_CLUB.open() as file:
        published = {row["id"]: Decimal(row["installment"]) for row in csv.DictReader(file)}
    recommendations, matching, now = Counter(), 0, timezone.now()
    joint_dtis = Counter()  # of those that the first applicant's own DTI would decline
    with (EXAMPLES / "tiered-policy.toml").open("rb") as file:
        tiered, when_tiered = read_policy(file), Counter()
    for case in Case.objects.all():
        supplied, income = Supplied.model_validate(case.supplied), case.stated_annual_income
        terms = Terms(
            amount=case.amount, annual_rate=case.annual_rate, term_months=case.term_months
        )
        facts = household_facts(
            purpose=case.purpose,
            stated_annual_income=income,
            supplied=supplied,
            credit=supplied.report(CreditReport, income, now),
            income=supplied.report(IncomeReport, income, now),
            adjustments=Adjustments(),
            now=now,
        )
        loan = assess(facts, terms, policy.policy)
        priced = price_and_assess(facts, tiered, case.amount, case.term_months, case.annual_rate)
        when_tiered[priced.recommendation, bool(priced.conditions)] += 1
        limit = policy.policy.limits[case.purpose].decline_above_dti
        alone = supplied.of_applicant(1).debt(income)
        if supplied.is_joint and alone and (alone + loan.monthly_payment) * 12 > income * limit:
            joint_dtis[loan.results["dti"]] += 1
        recommendations[loan.recommendation] += 1
        matching += monthly_payment(terms, Rounding.UP) == published[case.reference]
    assert recommendations.total() == 2000
    assert set(recommendations) == {"approve", "refer", "decline"}
    assert recommendations["approve"] == 182  # 6 more pass on their first applicant alone
    assert when_tiered["approve", False] + when_tiered["approve", True] >= 1600
    assert joint_dtis == {"pass": 28}
    assert matching == 1988


def test_an_import_says_which_scale_notices_will_give_a_dated_score(tmp_path, capsys):
    (path := tmp_path / "dated.csv").write_bytes(
        as_csv([*HEADER, "score_date"], [*ANN, "2026-03-14"])
    )
    call_command("import_applications", str(path))
    assert "on a scale of 300 to 850" in capsys.readouterr().err
