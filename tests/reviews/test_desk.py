from decimal import Decimal

import pytest
from django.db import connection

from tests.support.cases import assessed, do, in_days, send
from tests.support.database import at_once
from tests.support.pages import HTMX, signed_in
from tests.support.record import add_user
from underwriting.cases import ownership
from underwriting.compliance.audit.verify import verify_cases
from underwriting.models import Case, EventKind, Role

pytestmark = pytest.mark.usefixtures("policy")


def test_twenty_people_pressing_next_case_get_twenty_cases(transactional_db):
    for number in range(20):
        assessed(reference=f"LN-{number}")
    clients = [signed_in(add_user(f"u{number}", Role.UNDERWRITER)) for number in range(20)]
    connection.close()
    pages = at_once(lambda client: client.post("/cases/next/").url, clients)
    assert set(pages) == {f"/cases/LN-{number}/" for number in range(20)}
    assert len(set(Case.objects.values_list("owner", flat=True))) == 20


def test_next_case_is_the_most_urgent_that_one_may_decide(underwriter, underwriter2):
    assessed(reference="OWN", received_on=in_days(-29), entered_by=underwriter)
    send(assessed(reference="RECORDING", received_on=in_days(-28)), underwriter2, "approve")
    assessed(reference="LATER", received_on=in_days(-1))
    assessed(reference="SOON", received_on=in_days(-20))
    taken = [ownership.take_next_case(underwriter) for _ in range(3)]
    assert [case and case.reference for case in taken] == ["SOON", "LATER", None]


def test_a_case_has_one_owner_at_a_time(underwriter, underwriter2):
    case = assessed()
    ownership.claim(case.id, underwriter)
    with pytest.raises(ownership.DeskRefusal, match="already claimed"):
        ownership.claim(case.id, underwriter2)
    with pytest.raises(ownership.DeskRefusal, match="not yours"):
        ownership.release(case.id, underwriter2)
    with pytest.raises(ownership.DeskRefusal, match="Only a supervisor"):
        ownership.reassign(case.id, underwriter2, underwriter2)
    ownership.release(case.id, underwriter)
    ownership.claim(case.id, underwriter2)
    trail = case.events.filter(kind__in=(EventKind.CLAIMED, EventKind.RELEASED)).order_by("number")
    assert [event.actor for event in trail] == ["underwriter", "underwriter", "underwriter2"]


def test_reassigning_voids_a_request_for_a_second_signature(underwriter, underwriter2, supervisor):
    case = assessed(amount=Decimal(60_000))
    do(case, underwriter, "approve")
    assert case.proposal_id
    change = {"change": "reassign", "owner": "underwriter2", "voids": case.proposal_id}
    signed_in(supervisor).post(f"/cases/{case}/owner/", change)
    case.refresh_from_db()
    assert (case.owner, case.proposal_id) == ("underwriter2", None)


def test_a_case_goes_only_to_someone_who_may_decide_it(underwriter, supervisor, compliance):
    case = assessed(entered_by=underwriter)
    for owner, why in ((underwriter, "entered this case"), (compliance, "neither an underwriter")):
        change = {"change": "reassign", "owner": owner.username}
        assert why in signed_in(supervisor).post(f"/cases/{case}/owner/", change, follow=True).text
    assert Case.objects.get().owner == ""


def test_a_note_is_kept_as_typed_and_never_exported(underwriter):
    case, typed = assessed(), "Noor Whitfield rang <b>twice</b>."
    client = signed_in(underwriter)
    client.post(f"/cases/{case}/notes/", {"note": typed})
    assert case.notes.get().text == typed
    assert case.events.get(kind=EventKind.NOTED).reason == ""
    assert "rang &lt;b&gt;twice" in client.get(f"/cases/{case}/").text
    assert verify_cases([case.id]) == []


@pytest.mark.parametrize("typed", ["", "a\0b", "a\x07b", "x" * 4001])
@pytest.mark.parametrize("headers", [HTMX, {}])
def test_a_note_that_cannot_be_stored_is_refused(underwriter, typed, headers):
    case = assessed()
    sent = signed_in(underwriter).post(f"/cases/{case}/notes/", {"note": typed}, headers=headers)
    assert sent.status_code == 422
    assert not case.notes.exists()
