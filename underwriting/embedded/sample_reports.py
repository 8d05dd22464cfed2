"""The demo's cases that have a full credit report. The reports are made up, as the people are."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django.utils import timezone

from underwriting.cases.lifecycle import resume
from underwriting.cases.receiving import Intake
from underwriting.embedded.synthetic_reports import DEBTS, FROZEN, Debt, Subject, report
from underwriting.evidence.bureau_reports import FullReport, keep_report, use_report
from underwriting.evidence.smartapi.report import read_file
from underwriting.lending.application import Application
from underwriting.lending.figures import CO, Verification
from underwriting.lending.people import Identifiers, Person
from underwriting.models import Source, case_id_for
from underwriting.record.casefile import open_case

# With their rent, these refer a couple's loan on DTI until the two cards are paid off.
SHARED_DEBTS = (
    replace(DEBTS[0], owed_by=(1, 2)),
    replace(DEBTS[1], payment=260),
    replace(DEBTS[2], payment=190, owed_by=(2,)),
)


def load_cases_with_reports() -> None:
    today = timezone.localdate()
    last_year, last_month = today - timedelta(days=400), today - timedelta(days=30)
    mortgage = Debt("Linden Home Loans", "310077452019", 184_000, 1_380, "Mortgage", "Mortgage")
    student = Debt(
        "Northfield Student Loans", "900215536672", 18_500, None, "Installment", "Educational"
    )
    listed_twice = replace(
        DEBTS[2], creditor="TAMARACK CRD", balance=2_810, lates=(1, 0, 0), last_late=last_year
    )
    charged_off = Debt(
        "Orchard Card",
        "448800913057",
        1_760,
        None,
        status="Closed",
        rating="ChargeOff",
        lates=(1, 1, 3),
        last_late=last_year,
    )
    inquiries = [("Harbor Auto Finance", last_month), ("Juniper Bank Card", last_year)]

    _load("CLEAN", Subject(_person("Odile Marchetti", 1)), [mortgage, *DEBTS])
    thawing = Subject(_person("Ravi Thornbury", 2), (688, FROZEN, 702), inquiries=inquiries)
    _load("REFER", thawing, [mortgage, student, *DEBTS, listed_twice])
    filed = [today - timedelta(days=1100)]
    troubled = Subject(_person("Wendell Okonkwo", 3), (571, 588, 579), bankruptcies=filed)
    _load("DECLINE", troubled, [*DEBTS, charged_off])

    couple = (
        Subject(_person("Imogen Valcourt", 4)),
        Subject(_person("Teo Brandvold", 5), (702, 719, 711)),
    )
    _load_joint("PAYOFF", couple, SHARED_DEBTS)
    couple = (
        Subject(_person("Marisol Ekwueme", 6)),
        Subject(_person("Anders Lindqvist", 7), (571, 588, 579), bankruptcies=filed),
    )
    _load_joint("DECLINE", couple, [*SHARED_DEBTS, replace(charged_off, owed_by=(2,))])


def _person(name: str, number: int) -> Person:
    """No SSN that starts with 666 has ever been issued."""
    identifiers = Identifiers(f"666{number:02}{number * 1117:04}", date(1975 + number, 3, 9))
    return Person(name, f"{number}8 Foxglove Street\nSpringfield, IL 62701", identifiers)


def _load(kind: str, subject: Subject, debts: list[Debt]) -> None:
    application = Application(
        reference=f"REPORT-{kind}",
        amount=Decimal(15_000),
        purpose="debt_consolidation",
        **_columns(subject.person, Decimal(104_000)),
    )
    _take_in(application, [subject], debts)


def joint_application(reference: str, first: Person, second: Person) -> Application:
    columns: dict[str, Any] = {}
    for whose, person, income in (("", first, 30_000), (CO, second, 42_000)):
        columns |= {whose + name: it for name, it in _columns(person, Decimal(income)).items()}
    return Application(
        reference=reference,
        amount=Decimal(9_000),
        purpose="debt_consolidation",
        housing_payment=Decimal(1_750),
        joint_intent=True,
        **columns,
    )


def _load_joint(kind: str, couple: Sequence[Subject], debts: Sequence[Debt]) -> None:
    first, second = (subject.person for subject in couple)
    _take_in(joint_application(f"JOINT-{kind}", first, second), couple, debts)


def _columns(person: Person, income: Decimal) -> dict[str, Any]:
    return {
        "applicant_name": person.name,
        "applicant_address": person.address,
        "ssn": person.identifiers.ssn,
        "date_of_birth": person.identifiers.date_of_birth,
        "stated_annual_income": income,
        "verified_annual_income": income,
        "income_verification": Verification.VERIFIED,
    }


def _take_in(application: Application, subjects: Sequence[Subject], debts: Sequence[Debt]) -> None:
    with Intake(source=Source.IMPORT) as intake:
        intake.add([application])
    with open_case(case_id_for(application.reference)) as file:
        resume(file)
        content = report(subjects, debts, dated=timezone.localdate())
        summary, lines = read_file(content, [each.person for each in subjects], file.mask)
        use_report(file, keep_report(file, FullReport(summary, lines, content)))
