"""The demo's two cases with documents: one whose stubs are true, and one whose stub is altered."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from underwriting.cases.documents.keeping import add_document
from underwriting.cases.receiving import Intake
from underwriting.embedded.sample_documents import Payroll, pay_stub, w2
from underwriting.embedded.samples import CLEAN
from underwriting.lending.figures import Verification
from underwriting.models import SYSTEM, Source, case_id_for

UNVERIFIED = replace(
    CLEAN,
    amount=Decimal(12_000),
    stated_annual_income=Decimal(78_000),
    verified_annual_income=None,
    income_verification=Verification.UNVERIFIED,
)
TRUE = replace(UNVERIFIED, reference="SAMPLE-PAY-STUBS", applicant_name="Dana Okonkwo")
ALTERED = replace(UNVERIFIED, reference="SAMPLE-ALTERED-STUB", applicant_name="Felix Marchetti")


def load_cases_with_documents() -> None:
    with Intake(source=Source.IMPORT) as intake:
        intake.add([TRUE, ALTERED])
    today, employer = timezone.localdate(), "Tamarack Dental Group"
    latest = Payroll(
        TRUE.applicant_name,
        employer,
        period_end=today - timedelta(days=8),
        regular=Decimal(3000),
        health=Decimal(100),
        retirement=Decimal(150),
    )
    earlier = replace(latest, period_end=latest.period_end - timedelta(days=14))
    raised = Payroll(
        ALTERED.applicant_name,
        "Quarry Lane Freight",
        period_end=latest.period_end,
        regular=Decimal(1900),
        printed={"gross": Decimal(3000)},
    )
    for application, name, content in (
        (TRUE, "latest-stub.pdf", pay_stub(latest)),
        (TRUE, "earlier-stub.pdf", pay_stub(earlier)),
        (TRUE, "w2.pdf", w2(TRUE.applicant_name, employer, today.year - 1, Decimal(75_400))),
        (ALTERED, "stub.pdf", pay_stub(raised)),
    ):
        add_document(case_id_for(application.reference), name, content, actor=SYSTEM)
