from decimal import Decimal

import pytest
from django.contrib.admin.utils import quote

from tests.support.audit import storied_case, tamper
from tests.support.cases import assessed, do, in_days, take_in
from tests.support.database import statements_run
from tests.support.pages import Form, parsed, text_of
from underwriting.compliance.admin.record import RecordAdmin
from underwriting.compliance.audit.verify import verify_all
from underwriting.compliance.staff import set_authority
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import (
    Case,
    Command,
    Decision,
    Event,
    EventKind,
    PolicyVersion,
    Review,
    ToolCall,
    User,
)

RECORD = (Case, ToolCall, Review, Decision, Command, Event)


@pytest.fixture
def case(policy, underwriter, underwriter2):
    assessed(BORDERLINE, applicant_id="C-1")
    return storied_case(underwriter, underwriter2)


def url(model):
    return f"/admin/underwriting/{model._meta.model_name}/"


def listed(client, model, **query):
    return client.get(url(model), query).context["cl"].result_list


def test_even_a_superuser_can_only_read(client, case):
    client.force_login(User.objects.create_superuser("root"))
    for model in (*RECORD, PolicyVersion):
        row = f"{url(model)}{quote(model.objects.last().pk)}"
        assert client.get(f"{row}/change/").status_code == 200
        assert client.post(f"{row}/change/", {"status": "completed"}).status_code == 405
        assert client.post(f"{row}/delete/", {"post": "yes"}).status_code == 403
        assert client.post(f"{url(model)}add/").status_code == 403
        assert not client.get(url(model)).context["action_form"]
    assert not list(verify_all())


def test_lists_never_count_and_cost_the_same_for_any_number_of_rows(officer, case):
    officer.get("/admin/")
    for model in RECORD:
        with statements_run() as statements:
            assert listed(officer, model)
        [sql] = [each for each in statements if "agent_" in each and "glimpses" not in each]
        assert sql.endswith("LIMIT 51")
        assert "DISTINCT" not in sql


def test_search_and_filters(officer, case):
    assert listed(officer, Case, q="LN-") == listed(officer, Case, outcome="approved") == [case]
    assert listed(officer, Case, q="C-1") == listed(officer, Case, status="awaiting_review") != []
    assert listed(officer, Case, q="whitf") == [case]
    assert {call.case for call in listed(officer, ToolCall, q="LN-7")} == {case}
    assert (
        listed(officer, ToolCall, q="nothing") == listed(officer, ToolCall, available=False) == []
    )
    [refused] = listed(officer, Command, status="rejected")
    assert listed(officer, Command, q="underwriter2") == [refused]
    assert len(listed(officer, Event, kind="decided", first=in_days(0), last=in_days(0))) == 2
    assert (
        listed(officer, Event, first=in_days(1)) == listed(officer, Event, last=in_days(-1)) == []
    )


def test_a_searched_name_is_in_no_address_and_keeps_the_filters(officer, case):
    take_in(reference="NAMESAKE", applicant_name="Ann Whitfield")
    results = Form(officer, f"{url(Case)}?outcome=approved", "Search").send(q="Whitfield").url
    page = officer.get(results)
    assert page.context["cl"].result_list == [case]
    assert parsed(page).select_one("#search")["value"] == "Whitfield"
    assert "Whitfield" not in results + "".join(a["href"] for a in parsed(page).select("a[href]"))


def test_a_whole_reference_is_found_in_any_case_and_behind_a_filter(officer, case):
    assert listed(officer, Case, q="ln-7", status="blocked") == [case]
    assert {event.case for event in listed(officer, Event, q="ln-7")} == {case}


def test_a_person_is_found_as_second_signer_and_when_their_role_changes(
    officer, policy, underwriter, supervisor
):
    large = assessed(amount=Decimal(60_000))
    do(large, supervisor, "countersign", proposal_id=do(large, underwriter, "approve").id)
    assert listed(officer, Decision, q="Supervisor") == [large.decisions.get()]
    set_authority(supervisor, actor="compliance", lending_limit=5)
    assert listed(officer, Event, q="supervisor")[0].kind == EventKind.ROLES_CHANGED


@pytest.mark.parametrize(
    "query", ["first=soon", "last=9999-12-31", "p=99999999999", "on_hold=x", "q=%00", "o=9.x"]
)
def test_a_bad_address_is_no_crash(officer, query):
    for model in (Case, Event):
        assert officer.get(f"{url(model)}?{query}").status_code in (200, 302, 400)


def test_paging_shows_each_row_once(officer, case, monkeypatch):
    monkeypatch.setattr(RecordAdmin, "list_per_page", 10)
    seen, query = [], "?"
    while query:
        page = officer.get(url(Event) + query).context["cl"]
        seen, query = seen + page.result_list, page.next_page
    assert len(seen) == len(set(seen)) == Event.objects.count() > 20


def test_opening_a_case_is_logged_and_checks_its_chain(officer, case):
    page = f"{url(Case)}{case.id}/change/"
    assert "matches its audit trail" in officer.get(page).text
    assert case.events.get(kind=EventKind.VIEWED).actor == "compliance"
    tamper("UPDATE agent_review_decisions SET rationale = 'Other'")
    assert "does not match its audit trail" in officer.get(page).text


def test_each_hold_is_placed_and_lifted_by_itself_with_a_reason(officer, case):
    page = f"{url(Case)}{case.id}/change/"
    first, second = (Form(officer, page, "Place a hold") for _ in range(2))
    assert "required" in first.send().text
    first.send(reason="Noor Whitfield has sued.")
    older = Form(officer, page, "Lift this hold")
    both = text_of(parsed(second.send(reason="Subpoena.", follow=True)), ".hold")
    assert "Noor Whitfield has sued." in both
    assert "Subpoena." in both

    assert "is still on hold" in older.send(reason="Settled.", follow=True).text
    assert listed(officer, Case, on_hold=True) == [case]
    Form(officer, page, "Lift this hold").send(reason="Answered.")
    assert listed(officer, Case, on_hold=True) == []

    changes = case.events.filter(kind=EventKind.HOLD_CHANGED).order_by("number")
    assert [event.data["on_hold"] for event in changes] == [True, True, True, False]
    assert changes[0].reason == "[applicant] has sued."
    assert not list(verify_all())
