"""Documents that come while a loan is approved subject to conditions."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.support.cases import advance, assessed, do, in_days
from tests.support.documents.on_case import (
    INCOME_CONDITIONS,
    UNVERIFIED,
    add,
    confirm,
    read_all,
    stub,
    worksheet_form,
)
from tests.support.pages import signed_in
from tests.support.policies import publish_with
from underwriting.cases.conditions import open_conditions
from underwriting.compliance.audit.verify import verify_cases
from underwriting.record.casefile import open_case


@pytest.fixture
def approved(underwriter):
    """Gives a conditional approval whose document has come and been read."""
    publish_with(INCOME_CONDITIONS)

    def approved(document, *conditions):
        case, terms = assessed(**UNVERIFIED), {"conditions": conditions, "respond_by": in_days(10)}
        do(case, underwriter, "approve_with_conditions", **terms)
        add(case, document)
        read_all()
        assert case.awaits_conditions
        return case

    return approved


def pass_the_reply_date(case):
    with open_case(case.id) as file:
        file.case.wake_at = timezone.now() - timedelta(seconds=1)
    advance(case)


def test_confirming_clears_the_conditions_and_approves_in_one_step(approved, underwriter):
    case = approved(stub())
    assert "New document" in signed_in(underwriter).get("/?tab=mine").text
    confirm(underwriter, case, close="true")
    assert (case.outcome, case.round, case.exceptions) == ("approved", 1, [])
    assert verify_cases([case.id]) == []


def test_confirming_alone_approves_nothing(approved, underwriter):
    confirm(underwriter, case := approved(stub()))
    assert (case.status, open_conditions(case)) == ("awaiting_review", [])


def test_another_condition_keeps_the_case_waiting_and_an_older_tab_undoes_nothing(
    approved, underwriter
):
    case = approved(stub(), "A signed lease")
    older = worksheet_form(underwriter, case)
    confirm(underwriter, case, close="true", d1_1_gross_pay="4950")
    assert [each.needed for each in open_conditions(case)] == ["A signed lease"]
    assert older.send().status_code == 409
    assert case.income_as_confirmed.yearly == 128_700

    pass_the_reply_date(case)
    assert case.outcome == "incomplete"


def test_income_that_falls_short_is_not_approved(approved, underwriter):
    confirm(underwriter, case := approved(stub(regular=Decimal(4000))), close="true")
    assert not case.is_closed
    assert [each.name for each in open_conditions(case)] == ["verified_annual_income"]


def test_income_raised_by_hand_goes_back_for_a_second_signature(approved, underwriter):
    case = approved(stub(regular=Decimal(4000)))
    confirm(underwriter, case, close="true", d1_1_gross_pay="5000", rationale="She had a raise.")
    assert case.status == "awaiting_review"
    assert do(case, underwriter, "approve").ground == "proposed"


def test_an_applicant_who_answered_in_time_is_not_closed_as_incomplete(approved):
    pass_the_reply_date(case := approved(stub()))
    assert (case.status, case.due_on) == ("awaiting_review", in_days(30))
