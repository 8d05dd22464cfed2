import asyncio
import json
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.agent.steps import reviewed
from tests.support.gateway import REPORTS
from underwriting.embedded.samples import CLEAN
from underwriting.evidence.gateway import Gateway, Inquiry
from underwriting.lending.masking import Mask
from underwriting.plumbing.services import CallFailed
from underwriting.record.messages import Call


def pull(gateway, reply=None, **changes):
    gateway.before["credit"] = lambda: reply or (200, REPORTS["credit"] | changes, {})
    inquiry = Inquiry({}, Mask("Noor Allen", "785 Larkspur Avenue, Springfield"))
    return asyncio.run(Gateway().perform(Call(case_id="c", kind="credit", id="key"), inquiry))


def failure(gateway, reply=None, **changes):
    with pytest.raises(CallFailed) as caught:
        pull(gateway, reply, **changes)
    return caught.value


@pytest.mark.parametrize("status", [204, 302, 307, 400, 401, 404, 422, 408, 429, 500, 503])
def test_only_passing_failures_are_retried_and_no_redirect_is_followed(gateway, status):
    failed = failure(gateway, (status, b"", {"Location": "/income"}))
    assert failed.retry is (status in (408, 429, 500, 503))
    assert str(failed) == f"the gateway answered {status}"
    assert gateway.pulls == {"credit": 1}


def test_retry_after_is_seconds_or_a_date(gateway):
    def wait(value):
        return failure(gateway, (429, {}, {"Retry-After": value})).retry_after_seconds

    soon = format_datetime(timezone.now() + timedelta(minutes=10), usegmt=True)
    assert wait(soon) == pytest.approx(600, abs=60)
    others = ("7", "9" * 400, "-1", "nan", "soon", "Thu, 01 Jan 1970 00:00:00 GMT")
    assert [wait(value) for value in others] == [7, 3600, 0, 0, 0, 0]


def test_reading_stops_at_the_size_limit(gateway):
    """The reply promises more than it ever sends, so reading all of it would never end."""
    failed = failure(gateway, (200, b" " * 300_000, {"Content-Length": 10**9}))
    assert (str(failed), failed.retry) == ("the gateway's reply was over 256 KiB", False)


def test_a_reply_that_never_comes_is_retried(gateway, settings):
    settings.TOOL_TIMEOUT_SECONDS = 0.1
    failed = failure(gateway, (200, b"{", {"Content-Length": 100}))
    assert (str(failed), failed.retry) == ("the gateway did not answer in time", True)


@pytest.mark.parametrize(
    "wrong",
    [
        {"source": None},
        {"source": "x" * 301},
        {"as_of": "2027-01-04T15:00:00"},
        {"as_of": 0},
        {"state": "thawed"},
        {"credit_score": "Noor"},
        {"credit_score": 700.5},
        {"credit_score": 1e300},
        {"bankruptcies": False},
        {"late_payments": -1},
        {"fraud_alert": "no"},
        {"monthly_debt": "1e-999999"},
        {"monthly_debt": float("nan")},
        {"monthly_debt": [1]},
        {"key_factors": ["a"] * 6},
        {"bureau": {"name": "Only"}},
    ],
    ids=str,
)
def test_an_invalid_reply_names_the_field_and_quotes_nothing(gateway, wrong):
    failed = failure(gateway, **wrong)
    assert (str(failed), failed.retry) == (
        f"the gateway's reply was not valid in {next(iter(wrong))}",
        False,
    )


@pytest.mark.parametrize("body", [b"<html>", b"[]", b"\xff", b"[" * 100_000], ids=len)
def test_a_reply_must_be_a_json_object(gateway, body):
    assert "not a JSON object" in str(failure(gateway, (200, body, {})))


def test_unknown_fields_are_dropped_and_the_applicant_is_masked(gateway):
    report = pull(
        gateway,
        ssn="000-00-0000",
        bureau=REPORTS["credit"]["bureau"] | {"file": "Noor Allen"},
        key_factors=["ALLEN, NOOR moved to 785 Larkspur Avenue\x00\ud800"],
        fraud_alert=None,
    )
    assert "ssn" not in report
    assert report["bureau"] == REPORTS["credit"]["bureau"]
    assert report["key_factors"] == ["[applicant] moved to [address]"]


@pytest.mark.parametrize(
    ("written", "kept"), [("1100.10", "1100.10"), ("1100.1000000000001", "1100.1000000000001")]
)
def test_figures_never_pass_through_a_float(gateway, written, kept):
    body = json.dumps(REPORTS["credit"]).replace('"1100"', written).encode()
    assert pull(gateway, (200, body, {}))["monthly_debt"] == kept


@pytest.mark.parametrize(
    ("state", "shown"),
    [("frozen", "Credit file frozen"), ("no_file", "No credit file"), ("no_score", "No score")],
)
def test_a_file_with_no_score_is_an_answer_and_not_an_outage(policy, gateway, state, shown):
    gateway.reports["credit"] = {"source": "Bureau", "as_of": "2027-01-04T15:00:00Z"}
    gateway.reports["credit"]["state"] = state
    review = reviewed(CLEAN)
    assert (review.recommendation, review.missing_evidence) == ("refer", [])
    assert review.policy_check.concerns[0].actual == shown


@pytest.mark.parametrize(
    ("url", "token", "named"),
    [
        ("http://gateway.invalid", "token", "GATEWAY_URL"),
        ("http://localhost.invalid", "token", "GATEWAY_URL"),
        ("https://me:secret@gateway.invalid", "token", "GATEWAY_URL"),
        ("https://gateway.invalid", "", "GATEWAY_TOKEN"),
        ("http://127.0.0.1", "two\nlines", "GATEWAY_TOKEN"),
    ],
)
def test_a_worker_will_not_start_with_an_unsafe_gateway(settings, monkeypatch, url, token, named):
    monkeypatch.delattr("underwriting.management.commands.worker.run_worker")
    settings.GATEWAY_URL, settings.GATEWAY_TOKEN = url, token
    with pytest.raises(CommandError, match=f"UNDERWRITING_{named} must"):
        call_command("worker")
