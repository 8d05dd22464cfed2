"""What the gateway's contract has for a bureau, and sparing a paid income check."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.bureau.steps import APPLICATION, make, step, work
from tests.support.cases import send, take_in
from tests.support.pages import case_page, text_of
from tests.support.smartapi import SSN
from underwriting.lending.policy import Policy
from underwriting.models import EventKind
from underwriting.policy.versions import publish

CARD = {"creditor": "Juniper", "last_four": "3321", "kind": "revolving", "balance": "4000"}
LINES = {
    "borrowers": [
        {
            "files": [{"bureau": "Experian"}],
            "scores": [{"bureau": "Experian", "value": 731, "factors": ["Too few accounts"]}],
            "alerts": [{"text": f"SSN {SSN} was issued to Noor Whitfield"}],
        }
    ],
    "accounts": [CARD | {"number": "481100573321"}],
}


def test_it_is_sent_the_identifiers_and_may_answer_with_lines(policy, gateway, underwriter):
    gateway.reports["credit"] |= {"lines": LINES, "ofac_match": True}
    case = work(take_in(APPLICATION))
    body = gateway.requests[0][2]
    assert (body["ssn"], body["date_of_birth"]) == (SSN, "1984-07-19")
    facts = case.reviews.get().policy_check.facts
    assert (facts.credit_score, facts.monthly_debt, facts.ofac_match) == (731, 200, True)
    assert "Juniper …3321" in text_of(case_page(underwriter, case), "#credit-report")
    kept = str(case.bureau_reports.values().get())
    assert not any(secret in kept for secret in (SSN, "Whitfield", "481100573321"))


@pytest.mark.parametrize(
    "wrong",
    [[], LINES | {"accounts": [CARD | {"owed_by": [2]}]}, {"borrowers": LINES["borrowers"]}],
)
def test_lines_that_are_not_valid_are_no_report(policy, gateway, wrong):
    gateway.reports["credit"]["lines"] = wrong
    assert "not valid in lines" in work(take_in(APPLICATION)).blocked_detail


def test_not_ready_yet_waits_without_blocking(policy, gateway):
    gateway.before["credit"] = lambda: (202, {}, {"Retry-After": "120"})
    case = take_in(APPLICATION)
    assert list(map(make, step(case))) == [None, None]
    assert (step(case), case.status) == ((), "running")
    assert case.wake_at > timezone.now() + timedelta(seconds=110)
    gateway.before.clear()
    assert work(case).status == "awaiting_review"
    assert len({key for kind, key, _ in gateway.requests if kind == "credit"}) == 1
    assert not case.events.filter(kind=EventKind.BLOCKED)


@pytest.mark.parametrize(
    ("skips", "score", "income_pulls"), [(True, 520, 0), (True, 665, 1), (False, 520, 1)]
)
def test_policy_may_skip_income_when_credit_alone_declines(
    policy, gateway, underwriter, skips, score, income_pulls
):
    content = policy.policy.as_json() | {"skip_income_if_credit_declines": skips, "term_months": 48}
    publish(Policy.model_validate(content), source="Test", author="a", published_by="b")
    gateway.reports["credit"]["credit_score"] = score
    case = work(take_in(APPLICATION))
    assert (case.status, gateway.pulls["income"]) == ("awaiting_review", income_pulls)
    assert case.events.filter(kind=EventKind.EVIDENCE_SKIPPED).count() == 1 - income_pulls
    send(case, underwriter, "request_more_info", refresh=["income"])
    work(case)
    assert gateway.pulls == {"credit": 1, "income": income_pulls + 1}
