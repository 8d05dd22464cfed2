import pytest
from django.contrib.admin.utils import quote
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.audit import storied_case, tamper
from tests.support.cases import assessed, in_days
from underwriting.compliance.admin.record import RecordAdmin
from underwriting.compliance.audit.verify import verify_all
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
        with CaptureQueriesContext(connection) as queries:
            assert listed(officer, model)
        [sql] = [query["sql"] for query in queries if "agent_" in query["sql"]]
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


def test_a_hold_is_placed_and_lifted_with_a_reason(officer, case):
    hold = f"{url(Case)}{case.id}/hold/"
    assert "required" in officer.post(hold, {"on_hold": "true"}).text
    for _ in range(2):
        officer.post(hold, {"on_hold": "true", "reason": "Noor Whitfield has sued."})
    assert listed(officer, Case, on_hold=True) == [case]
    officer.post(hold, {"reason": "Settled."})
    assert listed(officer, Case, on_hold=True) == []

    placed, lifted = case.events.filter(kind=EventKind.HOLD_CHANGED).order_by("number")
    assert "sued" in placed.reason
    assert "Whitfield" not in placed.reason
    assert (lifted.actor, lifted.data) == ("compliance", {"on_hold": False})
    assert not list(verify_all())
