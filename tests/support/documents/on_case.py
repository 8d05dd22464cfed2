"""Documents on a case. `read_all` is the reading workflow's work, done here without Temporal."""

from dataclasses import replace
from decimal import Decimal

from tests.documents.steps import read
from tests.support.cases import advance, assessed, in_days
from tests.support.pages import Form, signed_in
from underwriting.cases.documents.keeping import add_document, content_to_read, store_reading
from underwriting.embedded.sample_documents import Payroll, pay_stub
from underwriting.evidence.documents.found import Reading
from underwriting.lending.figures import Verification
from underwriting.models import Document, UnreadDocument

NAME, EMPLOYER = "Noor Whitfield", "Tamarack Dental Group"
UNVERIFIED = {
    "stated_annual_income": Decimal(130_000),
    "verified_annual_income": None,
    "income_verification": Verification.UNVERIFIED,
}
INCOME_CONDITIONS = """
[rules.income_verification]
otherwise = "condition"
[rules.verified_annual_income]
otherwise = "condition"
"""


def payroll(days_ago=7, **changes):
    """$130,000 a year."""
    return replace(Payroll(NAME, EMPLOYER, in_days(-days_ago), Decimal(5000)), **changes)


def stub(days_ago=7, **changes):
    return pay_stub(payroll(days_ago, **changes))


def add(case, *contents):
    for content in contents:
        add_document(case.id, "whitfield-stub.pdf", content, actor="underwriter")
    case.refresh_from_db()


def read_all(**only):
    jobs = UnreadDocument.objects.filter(document__in=Document.objects.filter(**only))
    for job in jobs.order_by("document__added_at"):
        store_reading(str(job.id), Reading(documents=read(content_to_read(str(job.id)))))


def with_documents(*contents, **changes):
    """A case in review whose income is unverified, with these documents added and read."""
    case = assessed(**UNVERIFIED | changes)
    add(case, *contents)
    read_all()
    case.refresh_from_db()
    return case


def worksheet_form(user, case):
    return Form(signed_in(user), f"/cases/{case}/documents/", "Confirm the income")


def confirm(user, case, **typed):
    """Sends the worksheet. Name a field as `d1_1_gross_pay`."""
    fields = {
        name.replace("_", "-", 2) if name[1].isdigit() else name: typed[name] for name in typed
    }
    answer = worksheet_form(user, case).send(**fields)
    advance(case)
    return answer
