"""What a denial says of income evidence from outside (FCRA 615(a) and (b))."""

from decimal import Decimal

import pytest

from tests.agent.steps import work_on
from tests.notices.letters import CREDIT_FACTS, decide, denied, issue, read
from tests.notices.test_pages import submit
from tests.support.cases import take_in
from tests.support.documents.on_case import add, confirm, read_all, stub
from underwriting.embedded.samples import CLEAN
from underwriting.notices.draft import Draft
from underwriting.notices.facts import Fact

pytestmark = pytest.mark.usefixtures("lender")

AGENCY = {"name": "Payroll Reports Inc", "address": "PO Box 9, Dover, DE", "phone": "555-0199"}
NAMES_THE_AGENCY = "Payroll Reports Inc Address PO Box 9, Dover, DE Phone 555-0199"
RIGHT_TO_ASK = "if you ask us in writing within 60 days"


def with_income(gateway, **report):
    gateway.reports["income"] |= report
    return work_on(take_in(CLEAN)).case


def test_an_employers_word_brings_the_right_to_ask_what_it_was(gateway, underwriter):
    case = with_income(gateway, verified_annual_income="20000")

    text = read(issue(denied(underwriter, case, ["insufficient_income"]), underwriter).pdf)

    assert "source other than a consumer reporting agency" in text
    assert RIGHT_TO_ASK in text
    assert "Write to Example Lending Company (fictional), 100 Example Street" in text


def test_an_agency_that_reported_income_is_named_with_the_applicants_rights(gateway, underwriter):
    case = with_income(gateway, verified_annual_income="20000", bureau=AGENCY)

    text = read(issue(denied(underwriter, case, ["insufficient_income"]), underwriter).pdf)

    credit, _, income = text.partition("Your income and employment report")
    assert NAMES_THE_AGENCY in income
    assert "free copy of your report" in income
    assert "Provided by Loopback Bureau" in credit
    assert RIGHT_TO_ASK not in text


@pytest.mark.parametrize(("income", "disclosed"), [("132000", False), ("20000", True)])
def test_under_other_reasons_income_is_disclosed_only_if_it_failed_a_rule(
    gateway, underwriter, income, disclosed
):
    case = denied(underwriter, with_income(gateway, verified_annual_income=income), ["bankruptcy"])
    assert (RIGHT_TO_ASK in read(issue(case, underwriter).pdf)) is disclosed


def test_income_that_came_with_the_application_has_no_outside_source(underwriter):
    case = denied(underwriter, reasons=["insufficient_income"])
    assert RIGHT_TO_ASK not in read(issue(case, underwriter, **CREDIT_FACTS).pdf)


@pytest.mark.parametrize(
    ("reason", "named"), [("insufficient_income", False), ("unemployed", True)]
)
def test_an_agency_is_not_blamed_for_pay_that_the_applicants_own_stub_showed(
    gateway, underwriter, reason, named
):
    case = with_income(gateway, bureau=AGENCY)
    add(case, stub(employee=case.applicant.name, regular=Decimal(800)))
    read_all()
    confirm(underwriter, case)
    case = work_on(case).case
    assert case.income_as_confirmed.yearly == 20_800

    text = read(issue(denied(underwriter, case, [reason]), underwriter).pdf)

    assert (NAMES_THE_AGENCY in text, RIGHT_TO_ASK in text) == (named, False)


def test_an_approval_discloses_no_source(gateway, underwriter):
    case = decide(with_income(gateway, bureau=AGENCY), underwriter, "approve")
    assert AGENCY["name"] not in read(issue(case, underwriter).pdf)


def test_an_agency_that_cannot_be_printed_is_asked_for(gateway, underwriter, client):
    case = denied(underwriter, with_income(gateway, bureau=AGENCY | {"name": "给料"}))
    assert Draft(case).missing == [Fact.INCOME_AGENCY]
    client.force_login(underwriter)
    refused = submit(client, case, "prepare", issue="")
    assert refused.status_code == 422
    assert 'name="income_agency_phone"' in refused.text

    typed = {f"income_agency_{name}": value for name, value in AGENCY.items()}
    submit(client, case, "prepare", issue="", **typed)

    assert NAMES_THE_AGENCY in read(case.notices.get().pdf)
