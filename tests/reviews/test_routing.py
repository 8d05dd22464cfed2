"""Work finds someone who can do it, and says so when it cannot."""

from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from tests.support.cases import assessed, do, in_days, reaches
from tests.support.locks import locked
from tests.support.pages import Form, case_page, parsed, signed_in, text_of
from underwriting.cases import ownership
from underwriting.compliance.audit.verify import verify_cases
from underwriting.compliance.staff import set_authority
from underwriting.embedded.samples import DECLINE
from underwriting.models import Case, EventKind, User
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.usefixtures("policy")


def queue(user, **query):
    return parsed(signed_in(user).get("/", query))


def press_next_case(user):
    return parsed(signed_in(user).post("/cases/next/", follow=True))


def test_next_case_prefers_a_loan_that_one_can_sign(underwriter):
    assessed(reference="LARGE", amount=Decimal(58_000), received_on=in_days(-20))
    assessed(reference="AT-LIMIT", amount=Decimal(50_000))
    first, second = press_next_case(underwriter), press_next_case(underwriter)
    assert text_of(first, "title").startswith("AT-LIMIT")
    assert "above your limit" not in text_of(first, "[role=status]")
    assert text_of(second, "title").startswith("LARGE")
    assert "above your limit" in text_of(second, "[role=status]")


def test_next_case_counts_the_applicants_other_loans(underwriter):
    for reference in ("ONE", "TWO"):
        assessed(reference=reference, amount=Decimal(30_000), applicant_id="C-1")
    assessed(reference="ALONE", amount=Decimal(30_000), applicant_id="C-2")
    assert ownership.take_next_case(underwriter).reference == "ALONE"


def test_an_escalated_case_is_passed_over_by_nobody(underwriter):
    assessed(reference="SMALL")
    with open_case(assessed(reference="LARGE", amount=Decimal(58_000)).id) as file:
        file.case.escalated_at = timezone.now()
    assert ownership.take_next_case(underwriter).reference == "LARGE"


def test_among_escalated_cases_one_that_can_be_signed_comes_first(underwriter):
    for reference, amount in (("LARGE", 58_000), ("SMALL", 9_000)):
        with open_case(assessed(reference=reference, amount=Decimal(amount)).id) as file:
            file.case.escalated_at = timezone.now()
    assert ownership.take_next_case(underwriter).reference == "SMALL"


def in_the_admin(compliance, user, **change):
    form = Form(signed_in(compliance), f"/admin/underwriting/user/{user.pk}/change/", "Save")
    return form.send(reason="Moved on", follow=True, **change).text


def by_command(*arguments):
    call_command("add_user", *arguments, stdout=(said := StringIO()))
    return said.getvalue()


WAYS_TO_LEAVE = {
    "admin deactivates": lambda officer, user: in_the_admin(officer, user, is_active=[]),
    "admin takes the role": lambda officer, user: in_the_admin(officer, user, roles=[]),
    "command deactivates": lambda _, user: by_command(user.username, "--deactivate"),
    "command takes the role": lambda _, user: by_command(user.username, "--role=engineer"),
}


@pytest.mark.parametrize("leave", WAYS_TO_LEAVE.values(), ids=WAYS_TO_LEAVE)
def test_the_cases_of_someone_who_can_no_longer_decide_are_freed(
    leave, underwriter, underwriter2, compliance
):
    ownership.claim(assessed(reference="HELD").id, underwriter)
    ownership.claim(assessed(reference="OTHER").id, underwriter2)
    do(signed := assessed(reference="SIGNED", amount=Decimal(60_000)), underwriter, "approve")
    do(assessed(reference="DONE"), underwriter, "approve")
    assert signed.proposal_id

    said = leave(compliance, underwriter)

    assert "2 open cases went back to the queue" in said
    assert "void on SIGNED" in said
    assert dict(Case.objects.values_list("reference", "owner")) == {
        **{"HELD": "", "SIGNED": ""},
        **{"OTHER": "underwriter2", "DONE": "underwriter"},
    }
    assert text_of(queue(underwriter2, tab="unassigned"), "[data-row]") == "HELD SIGNED"
    banner = text_of(case_page(underwriter2, signed), "#freed")
    assert "underwriter can no longer decide cases" in banner
    assert "first signature is void" in banner
    assert verify_cases(list(Case.objects.values_list("id", flat=True))) == []
    ownership.claim(signed.id, underwriter2)
    ownership.release(signed.id, underwriter2)
    assert not case_page(underwriter2, signed).select("#freed")


def test_a_change_that_leaves_someone_a_decider_leaves_them_their_cases(underwriter):
    ownership.claim(assessed().id, underwriter)
    by_command("underwriter", "--role=supervisor", "--limit=5")
    assert Case.objects.get().owner == "underwriter"


def test_a_worker_frees_cases_that_were_locked_or_left_behind(
    transactional_db, request, underwriter, underwriter2
):
    busy, old = assessed(reference="BUSY"), assessed(reference="OLD")
    ownership.claim(busy.id, underwriter)
    ownership.claim(old.id, underwriter2)
    User.objects.filter(pk=underwriter2.pk).update(is_active=False)  # as release 0.1.0 did it
    with locked(busy):
        said = set_authority(underwriter, actor="compliance", is_active=False)
    assert "BUSY" in said
    assert not Case.objects.filter(owner="").exists()

    request.getfixturevalue("worker")

    for case in (busy, old):
        assert reaches(case, owner="").events.filter(kind=EventKind.RELEASED).count() == 1


def test_a_loan_above_everyones_limit_says_so_until_a_limit_is_raised(underwriter, supervisor):
    case = assessed(reference="HUGE", amount=Decimal(100_001))
    within = assessed(reference="LARGE", amount=Decimal(100_000))
    assert "The highest is $100,000" in text_of(case_page(underwriter, case), "#no-signer")
    assert not case_page(underwriter, within).select("#no-signer")
    assert text_of(queue(underwriter), "tr:has(.no-signer) [data-row]") == "HUGE"

    set_authority(supervisor, actor="compliance", lending_limit=200_000)
    assert not case_page(underwriter, case).select("#no-signer")
    assert not queue(underwriter).select(".no-signer")


def test_a_limit_is_no_help_if_its_holder_may_not_sign_this_case(underwriter, supervisor):
    large = {"amount": Decimal(60_000)}
    entered = assessed(reference="ENTERED", entered_by=supervisor, **large)
    do(signed := assessed(DECLINE, reference="SIGNED", **large), supervisor, "approve")
    assert signed.proposal_id
    for case in (entered, signed):
        assert "The highest is $50,000" in text_of(case_page(supervisor, case), "#no-signer")
    rows = text_of(queue(underwriter, tab="open"), "tr:has(.no-signer) [data-row]")
    assert rows == "ENTERED SIGNED"


@pytest.mark.parametrize("answer", ["approve", "request_more_info"])
def test_a_refused_signature_is_put_before_the_owner_until_they_act(
    answer, underwriter, underwriter2, supervisor
):
    do(case := assessed(reference="LARGE", amount=Decimal(60_000)), underwriter, "approve")
    why = "Noor Whitfield's <b>job</b> is new."
    do(case, supervisor, "return_proposal", rationale=why, proposal_id=case.proposal_id)

    banner = text_of(case_page(underwriter, case), "#refusal")
    assert "supervisor refused the second signature" in banner
    assert why in banner
    assert "Signature refused" in text_of(queue(underwriter, tab="mine"), "tbody")
    assert "LARGE" in text_of(queue(underwriter, tab="closed"), "#refusals a")
    assert not queue(underwriter2).select("#refusals")

    do(case, underwriter, answer)
    assert not case_page(underwriter, case).select("#refusal")
    assert "refused" not in text_of(queue(underwriter, tab="mine"), "main")


def test_a_smaller_offer_that_someone_can_countersign_needs_no_hint(underwriter, supervisor):
    case = assessed(amount=Decimal(120_000))
    offer = {"amount": "60000", "term_months": 60, "respond_by": in_days(9)}
    do(case, underwriter, "counteroffer", reasons=["excessive_obligations"], **offer)
    assert case.proposal_id
    assert not case_page(supervisor, case).select("#no-signer")
    assert not queue(underwriter).select(".no-signer")
