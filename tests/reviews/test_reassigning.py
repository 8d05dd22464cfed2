"""A supervisor gives many cases to someone at once."""

from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client

from tests.support.cases import assessed, do, send
from tests.support.database import at_once
from tests.support.locks import locked
from tests.support.pages import Form, parsed, signed_in, text_of
from underwriting.cases import ownership
from underwriting.compliance.audit.verify import verify_cases
from underwriting.compliance.staff import set_authority
from underwriting.models import Case, Event, EventKind

pytestmark = pytest.mark.usefixtures("policy")


def held_by(user, *references):
    cases = [assessed(reference=reference) for reference in references]
    for case in cases:
        ownership.claim(case.id, user)
    return cases


def owners():
    return dict(Case.objects.values_list("reference", "owner"))


def all_of(user, supervisor):
    client = signed_in(supervisor)
    link = parsed(client.get("/", {"owner": user.username})).select_one("#reassign-all")
    return Form(client, link["href"], "Reassign")


def said(answer):
    return text_of(parsed(answer), "[role=status]")


def test_ticked_cases_go_to_someone_and_the_queue_keeps_its_place(
    underwriter, underwriter2, supervisor
):
    held, _ = held_by(underwriter, "HELD", "KEPT")
    free, client = assessed(reference="FREE"), signed_in(supervisor)
    ticks = Form(client, "/?tab=open&purpose=" + free.purpose, "Reassign ticked…")
    page = client.get(ticks.target, ticks.fields | {"case": [held.id, free.id]})
    form = Form(client, page.wsgi_request.get_full_path(), "Reassign")

    answer = form.send(to="underwriter2", follow=True)

    assert owners() == {"HELD": "underwriter2", "FREE": "underwriter2", "KEPT": "underwriter"}
    assert said(answer) == "2 cases went to underwriter2."
    assert answer.wsgi_request.GET.dict() == {"tab": "open", "purpose": free.purpose}
    assert held.events.get(kind=EventKind.REASSIGNED).actor == "supervisor"
    assert verify_cases([held.id, free.id]) == []
    assert not parsed(signed_in(underwriter).get("/?tab=open")).select("[name=case]")


def test_a_case_that_moved_or_is_locked_is_named_and_the_rest_go_through(
    transactional_db, underwriter, underwriter2, supervisor
):
    references = ("BUSY", "DECIDED", "SENT", "PASSED-ON", "NOTED", "PLAIN")
    busy, decided, sent, passed_on, noted, _ = held_by(underwriter, *references)
    form = all_of(underwriter, supervisor)
    do(decided, underwriter, "approve")
    send(sent, underwriter, "approve")
    ownership.reassign(passed_on.id, supervisor, underwriter2)
    ownership.add_note(noted.id, underwriter, "Rang them.")

    with locked(busy):
        report = said(form.send(to="(nobody)", follow=True))

    assert [reference for reference, owner in sorted(owners().items()) if not owner] == [
        "NOTED",
        "PLAIN",
    ]
    assert "2 cases went back to the queue." in report
    assert "BUSY. Someone else is changing" in report
    assert "DECIDED. This case is closed." in report
    assert "SENT. underwriter has just acted" in report
    assert "PASSED-ON. supervisor changed it after you opened the page" in report


def test_a_first_signature_is_voided_only_if_its_warning_is_ticked(
    underwriter, underwriter2, supervisor
):
    held_by(underwriter, "PLAIN")
    do(signed := assessed(reference="SIGNED", amount=Decimal(60_000)), underwriter, "approve")
    form = all_of(underwriter, supervisor)
    assert "voids underwriter's first signature" in text_of(form.button.find_parent("form"), "tr")

    assert "SIGNED. This would void" in said(form.send(to="underwriter2", follow=True))
    assert owners() == {"PLAIN": "underwriter2", "SIGNED": "underwriter"}

    all_of(underwriter, supervisor).send(to="underwriter2", voids=signed.proposal_id)
    signed.refresh_from_db()
    assert (signed.owner, signed.proposal_id) == ("underwriter2", None)


def test_nobody_is_given_a_case_that_they_entered(underwriter, underwriter2, supervisor):
    ownership.claim(assessed(reference="OWN", entered_by=underwriter2).id, underwriter)
    report = said(all_of(underwriter, supervisor).send(to="underwriter2", follow=True))
    assert report.startswith("Not reassigned: OWN. underwriter2 entered this case")
    assert owners() == {"OWN": "underwriter"}


@pytest.mark.parametrize(
    "slip",
    [{"to": ""}, {"to": "compliance"}, {"case": []}, {"case": "x"}, {"case": "\0:1"}],
    ids=str,
)
def test_a_slip_changes_nothing_and_is_explained(underwriter, supervisor, compliance, slip):
    held_by(underwriter, "HELD")
    answer = all_of(underwriter, supervisor).send(**{"to": "supervisor"} | slip, follow=True)
    assert said(answer).startswith("Nothing was changed.")
    assert owners() == {"HELD": "underwriter"}


def test_a_slip_keeps_the_ticks_as_they_were_sent(underwriter, underwriter2, supervisor):
    held_by(underwriter, "UNTICKED")
    do(signed := assessed(reference="SIGNED", amount=Decimal(60_000)), underwriter, "approve")
    form, tick = all_of(underwriter, supervisor), f"{signed.id}:{signed.event_count}"
    set_authority(underwriter2, actor="compliance", is_active=False)

    answer = form.send(to="underwriter2", case=tick, voids=signed.proposal_id, follow=True)

    page = parsed(answer)
    assert [box["value"] for box in page.select("main [checked]")] == [tick, signed.proposal_id]
    assert text_of(page, "[name=to] [value=supervisor]") == "supervisor (limit $100,000)"


def test_a_double_click_reassigns_once_and_an_old_page_undoes_nothing(
    transactional_db, underwriter, underwriter2, supervisor
):
    first, _ = held_by(underwriter, "ONE", "TWO")
    form = all_of(underwriter, supervisor)
    connection.close()

    def click(_):
        client = Client()
        client.cookies.update(form.client.cookies)
        return client.post(form.target, form.fields | {"to": "underwriter2"}).status_code

    assert list(at_once(click, range(2))) == [302, 302]
    assert Event.objects.filter(kind=EventKind.REASSIGNED).count() == 2
    assert said(form.send(to="underwriter2", follow=True)) == "2 cases went to underwriter2."
    ownership.reassign(first.id, supervisor, underwriter)
    form.send(to="underwriter2")
    assert owners() == {"ONE": "underwriter", "TWO": "underwriter2"}
