import pytest
from django import db
from django.core.management import CommandError

from tests.api.lender import Lender, problem
from tests.support.commands import manage
from tests.support.database import sql
from underwriting.models import Case, Event, EventKind
from underwriting.plumbing.outages import breaker


def test_a_session_does_not_open_the_api_nor_a_token_the_pages(lender, client, supervisor):
    client.force_login(supervisor)
    refused = client.get("/api/v1/events")
    problem(refused, 401)
    assert refused["WWW-Authenticate"] == "Bearer"
    assert lender.get("events").status_code == 200
    assert lender.client.get("/").url.startswith("/accounts/login/")
    problem(Lender(lender.token + "0").get("events"), 401)


def test_a_token_is_stored_hashed_and_its_life_is_audited(lender):
    assert lender.get("events").status_code == 200
    assert "last used" in manage("api_token")
    manage("api_token", "website", "--revoke")
    problem(lender.get("events"), 401)
    assert lender.token[3:] not in str(sql("TABLE api_tokens") + sql("TABLE agent_events"))
    said = Event.objects.filter(kind=EventKind.SETTING_CHANGED).order_by("number")
    assert [event.reason for event in said] == [
        "Made an API token for website.",
        "Revoked every API token of website.",
    ]


def test_a_token_is_replaced_with_no_gap(lender):
    newer = Lender(manage("api_token", "website").strip())
    assert (lender.get("events").status_code, newer.get("events").status_code) == (200, 200)
    manage("api_token", "website", "--revoke-older")
    assert (lender.get("events").status_code, newer.get("events").status_code) == (401, 200)


@pytest.mark.parametrize("arguments", [[""], ["a (API token)"], ["--revoke"], ["x", "--revoke"]])
def test_a_bad_name_is_refused(db, arguments):
    with pytest.raises(CommandError):
        manage("api_token", *arguments)


def test_a_read_only_token_changes_nothing(lender):
    reader = Lender(manage("api_token", "reports", "--read-only").strip())
    lender.apply("WEB-1")
    problem(reader.apply("WEB-2"), 403)
    problem(reader.relay("WEB-1", "withdraw"), 403)
    assert reader.read("WEB-1")["status"] == "queued"
    assert Case.objects.get().pending_command is None


def test_a_token_that_calls_too_often_is_told_to_wait_and_no_other_is(lender, settings):
    settings.API_REQUESTS_PER_MINUTE = 2
    answers = [lender.get("events") for _ in range(5)]  # a new minute may begin among them
    refused = next(answer for answer in answers if answer.status_code != 200)
    problem(refused, 429)
    assert 0 < int(refused["Retry-After"]) <= 60
    assert Lender(manage("api_token", "other").strip()).get("events").status_code == 200


def test_errors_from_outside_the_operations_are_problems_too(lender):
    problem(lender.get("nowhere"), 404)
    wrong_method = lender.client.delete("/api/v1/events")
    problem(wrong_method, 405)
    assert wrong_method["Allow"] == "GET"
    problem(lender.client.post("/api/v1/applications", CONTENT_LENGTH=str(10**10)), 413)


def test_a_database_outage_answers_503_with_retry_after(lender, monkeypatch):
    def down(*_):
        raise db.OperationalError("the connection is closed")

    monkeypatch.setattr(breaker, "tripped", False)
    lender.client.raise_request_exception = False
    with db.connection.execute_wrapper(down):
        answer = lender.apply()
    problem(answer, 503)
    assert answer["Retry-After"] == "5"
    assert lender.apply().status_code == 201
