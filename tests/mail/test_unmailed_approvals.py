"""A lender whose own system tells applicants that they are approved."""

import pytest

from tests.mail.steps import printed_batch
from tests.notices.letters import approved, asked, countered, decide, denied, read
from tests.support.cases import assessed, in_days
from tests.support.pages import Form, signed_in
from tests.support.policies import GRID, publish_with
from underwriting.compliance.audit.verify import verify_all
from underwriting.compliance.reports.notices import running_clocks
from underwriting.models import Event, EventKind, User


@pytest.fixture
def choose(lender, compliance):
    def choose():
        User.objects.filter(pk=compliance.pk).update(is_staff=True)
        form = Form(signed_in(compliance), "/admin/underwriting/lender/1/change/", "Save")
        assert form.send(tells_of_approvals="on").status_code == 302

    return choose


def test_an_approval_owes_nothing_and_the_choice_is_on_record(choose, underwriter, compliance):
    choose()
    for case in (
        approved(underwriter),
        decide(countered(underwriter), underwriter, "accept_offer"),
    ):
        assert (case.outcome, case.notice_owed, case.notified_on) == ("approved", "", in_days(0))
        assert case.events.filter(kind=EventKind.NOTICE_LEFT_TO_LENDER).count() == 1
        assert "missed_deadline" not in case.events.get(kind=EventKind.CLOSED).data
        assert "Approval not mailed" in signed_in(underwriter).get(f"/cases/{case}/").text
    assert not running_clocks().exists()
    chosen = Event.objects.get(kind=EventKind.SETTING_CHANGED)
    assert (chosen.actor, chosen.data["after"]) == (
        compliance.username,
        {"tells_of_approvals": "True"},
    )
    assert list(verify_all()) == []


def test_an_approval_that_really_is_late_still_shows_as_late(choose, underwriter):
    choose()
    case = approved(underwriter, received_on=in_days(-31))
    assert case.events.get(kind=EventKind.CLOSED).data["missed_deadline"] == str(in_days(-1))


def test_what_the_law_wants_in_writing_is_still_owed(choose, underwriter):
    choose()
    conditions = {"conditions": ["Proof of address"], "respond_by": in_days(9)}
    cases = [
        *(denied(underwriter), countered(underwriter), asked(underwriter, reference="ASKED")),
        decide(assessed(reference="IF"), underwriter, "approve_with_conditions", **conditions),
    ]
    publish_with(GRID)
    cases.append(approved(underwriter))
    assert [case.notice_owed for case in cases if case.due_on] == [
        *("adverse_action", "counteroffer", "incompleteness", "conditional_approval", "approval")
    ]


def test_an_approval_from_before_the_choice_goes_out_with_the_mail(choose, underwriter):
    approved(underwriter)
    choose()
    assert "Notice of approval" in read(printed_batch(underwriter)[2])
