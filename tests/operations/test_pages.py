import uuid
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from reviews.operations import measures
from reviews.operations.delays import Cause
from reviews.operations.wording import span
from tests.support.cases import advance, assessed, do, send, take_in
from underwriting.embedded.samples import load_starter_policy
from underwriting.models import Command, Divergence, EventKind, Status

TOKEN = "metrics-test-token-0123456789abcdef"


@pytest.fixture
def blocked(policy, heartbeat, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("underwriting.agent.rounds.check_policy", lambda *_: 1 / 0)
        return assessed(reference="STUCK-1")


def page_of(case):
    return f"/operations/cases/{case.id}/"


def post(client, case, action, **changes):
    form = {"command_id": uuid.uuid4(), "review_id": case.review_id, "rationale": "Fixed it."}
    return client.post(page_of(case), form | {"action": action} | changes)


def test_only_engineers_and_supervisors_get_in(client, blocked, request):
    paths = ["/operations/", page_of(blocked), "/operations/delays/fault/"]
    assert {client.get(path).status_code for path in paths} == {302}
    expected = {"engineer": 200, "supervisor": 200, "underwriter": 403, "compliance": 403}
    for name, status in expected.items():
        client.force_login(request.getfixturevalue(name))
        assert {client.get(path).status_code for path in paths} == {status}


def test_nothing_of_an_applicant_is_shown(client, heartbeat, underwriter, read):
    own = {"applicant_name": "Zenobia Quill", "applicant_address": "9 Kumquat Way", "amount": 13579}
    cases = [take_in(reference="A", **own), take_in(reference="B", purpose="zeppelin", **own)]
    load_starter_policy()
    for case in cases:
        advance(case)
    command = do(cases[0], underwriter, "request_more_info", rationale="Gambling debts?")
    assert cases[1].status == Status.BLOCKED

    paths = ["/operations/", *(f"/operations/delays/{cause}/" for cause in Cause)]
    paths += [f"{page_of(case)}?sent={command.id}" for case in cases]
    shown = "".join(client.get(path).text for path in paths)
    assert "Purpose not in the policy" in shown
    for private in ("Zenobia", "Kumquat", "13579", "13,579", "zeppelin", "Gambling", "$"):
        assert private not in shown


def test_a_case_is_found_by_any_of_its_ids_and_links_to_temporal(client, blocked, read, settings):
    settings.TEMPORAL_UI_URL, settings.TEMPORAL_NAMESPACE = "http://127.0.0.1:8233/", "loans"
    for wanted in (" STUCK-1 ", blocked.id, f"underwriting-{blocked.id}", blocked.review_id):
        assert client.get("/operations/cases/", {"case": wanted}).url == page_of(blocked)
    for wanted in ("", "STUCK", "\x00", "<b>", "f" * 24):
        assert client.get("/operations/cases/", {"case": wanted}).status_code == 404
    link = f'"http://127.0.0.1:8233/namespaces/loans/workflows/underwriting-{blocked.id}"'
    assert link in client.get(page_of(blocked)).text
    assert link in client.get("/operations/").text


def test_an_engineer_retries_a_blocked_case_once_and_sees_the_verdict(client, blocked, read):
    [sent] = {post(client, blocked, "retry", command_id="twice").url for _ in range(2)}
    assert "Stored. Your retry waits" in read(sent)
    advance(blocked)
    poll = client.get(page_of(blocked), {"awaited": "twice"}, headers={"HX-Request": "true"})
    assert poll["HX-Refresh"] == "true"
    assert "Your retry was accepted" in read(sent)
    assert blocked.status == Status.AWAITING_REVIEW
    assert blocked.events.filter(kind=EventKind.RESUMED, actor="engineer").count() == 1


def test_only_a_supervisor_cancels(client, blocked, supervisor, read):
    assert "Cancel the case" not in read(page_of(blocked))
    assert "Your cancel was rejected. Your role" in read(post(client, blocked, "cancel").url)
    client.force_login(supervisor)
    sent = post(client, blocked, "cancel").url
    advance(blocked)
    assert "Your cancel was accepted" in read(sent)
    assert blocked.status == Status.CANCELLED


@pytest.mark.parametrize(
    "wrong", [{"rationale": " "}, {"rationale": "a\x07"}, {"action": "approve"}, {"review_id": "?"}]
)
def test_a_bad_form_stores_nothing(client, blocked, supervisor, wrong):
    client.force_login(supervisor)
    assert post(client, blocked, **{"action": "retry"} | wrong).status_code == 422
    assert not Command.objects.exists()


def test_an_id_used_for_other_content_is_refused_and_the_text_kept(client, blocked, read):
    post(client, blocked, "retry", command_id="used")
    answer = post(client, blocked, "retry", command_id="used", rationale="Second thoughts")
    assert answer.status_code == 422
    assert "Second thoughts" in answer.text
    assert 'name="command_id" value="used"' not in answer.text


def test_measurements_cover_the_latest_rows(policy, underwriter, underwriter2, monkeypatch):
    monkeypatch.setattr(measures, "LATEST", 2)
    for reference in "ABC":
        case = assessed(reference=reference)
        approval = do(case, underwriter, "approve")
    send(case, underwriter2, "approve")

    recent = measures.recent_measures()
    assert {recent.workflows.size, recent.turns.size, recent.commands.size} == {2}
    assert recent.workflows.in_one_round == 2
    assert recent.commands.rejected == Counter(stale=1)
    assert recent.commands.lag.median == approval.settled_at - approval.submitted_at
    assert case.milliseconds_by_status["awaiting_review"] in (
        recent.workflows.phases["review"].milliseconds
    )


def test_percentiles_and_their_wording():
    spread = measures.Spread(range(100, 0, -1))
    assert [span(at) for at in (spread.median, spread.p95)] == ["50 ms", "95 ms"]
    assert measures.Spread([]).median is None
    lengths = [span(timedelta(seconds=seconds)) for seconds in (1, 1.26, 150, 7200, 259_200)]
    assert lengths == ["1 s", "1.3 s", "2.5 min", "2 h", "3 d"]


def test_the_number_of_queries_is_fixed(client, blocked, read):
    for number in range(12):
        case = assessed(reference=f"R{number}")
        advance(case, decisions_seen=number % 2)
        if number % 3:
            Divergence.objects.create(case_id=case.id, kind="no_workflow")

    def queries(path, **headers):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path, headers=headers).status_code == 200
        return len(captured)

    poll = {"HX-Request": "true", "X-Poll": "1"}
    assert queries("/operations/") == 29
    assert queries("/operations/?part=now", **poll) == 25
    assert queries("/operations/?part=measures", **poll) == 6


def test_metrics_are_off_without_a_token_and_closed_to_the_wrong_one(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = TOKEN
    for given in ("", "Bearer ", "Bearer wröng", f"Basic {TOKEN}"):
        assert client.get("/metrics", headers={"Authorization": given}).status_code == 401


def test_metrics_say_what_the_page_says(client, blocked, underwriter, settings):
    settings.METRICS_TOKEN = TOKEN
    do(case := assessed(), underwriter, "approve")
    send(case, underwriter, "approve")

    scraped = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    readings = {
        (sample.name.removeprefix("underwriting_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(scraped)
        for sample in family.samples
    }
    assert readings["database_up",] == readings["workers", "working"] == 1
    assert readings["open_cases", "fault", "blocked"] == 1
    assert readings["open_cases", "reviewer", "waiting"] == 0
    assert readings["attention", "fault", "urgent"] == 1
    assert readings["recent_rejected_commands", "stale"] == 1
    assert readings["recent_command_lag_seconds", "p95"] > 0
    assert ("recent_tokens", "input") not in readings
