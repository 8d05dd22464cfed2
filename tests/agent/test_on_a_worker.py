"""The model and the gateway behind a real worker."""

import threading
import time
from datetime import timedelta

from tests.support.cases import eventually, reaches, send, take_in
from tests.support.model import calls, submits
from tests.support.worker import running_worker
from underwriting.agent.prompt import PROMPT_VERSION
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import AttemptMetric


def test_a_plain_case_costs_one_model_call(policy, model, worker):
    case = reaches(take_in(), status="awaiting_review")
    review, turn = case.reviews.get(), case.turns.get()
    assert (review.memo_source, review.memo_note) == ("model", "")
    assert [figure["evidence"] for figure in review.memo_figures] == ["monthly_payment"]
    assert len(model.requests) == turn.model_calls == 1
    assert (turn.model, turn.prompt_version) == ("loopback-model", PROMPT_VERSION)
    assert (turn.input_tokens, turn.output_tokens) == (700, 60)


def test_model_calls_keep_to_their_limit(policy, model, settings, temporal):
    settings.MODEL_CONCURRENCY, released = 2, threading.Event()
    model.before = lambda: released.wait(60) and None
    cases = [take_in(reference=f"M-{n}") for n in range(4)]
    with running_worker():
        eventually(lambda: model.at_once == 2 and all(case.messages.exists() for case in cases))
        released.set()
        for case in cases:
            reaches(case, status="awaiting_review")
    assert (model.most_at_once, len(model.requests)) == (2, 4)


def test_a_model_outage_opens_the_review_on_the_rules(policy, model, settings, worker):
    settings.MODEL_ATTEMPTS = 2
    model.before = lambda: (503, {}, {"Retry-After": "0.05"})
    case = reaches(take_in(BORDERLINE), status="awaiting_review")
    review = case.reviews.get()
    assert (review.recommendation, review.memo_source, review.memo) == ("refer", "none", "")
    assert review.memo_note == "The model was not available: the model answered 503."
    assert len(model.requests) == 2
    assert case.turns.get().fell_back


def test_a_rate_limit_is_waited_out(policy, model, worker):
    times = []
    model.before = lambda: times.append(time.monotonic())
    model.script = [(429, {"error": {"limit_type": "queries", "retry_after": 1.5}}, {})]
    case = reaches(take_in(), status="awaiting_review")
    assert case.reviews.get().memo_source == "model"
    assert times[1] - times[0] >= 1.5


def test_the_model_can_have_evidence_pulled_once_a_round(
    policy, underwriter, gateway, model, worker
):
    case = reaches(take_in(), status="awaiting_review")
    gateway.reports["credit"]["late_payments"] = 2
    model.script = [calls("refresh_credit"), calls("refresh_credit"), submits("approve", "Fine.")]
    send(case, underwriter, "request_more_info")
    review = reaches(case, status="awaiting_review", round=2).reviews.get(round=2)

    assert gateway.pulls == {"credit": 2, "income": 1}
    assert "Late payments: 2" in model.requests[2]["messages"][-1]["content"]
    assert "Late payments: 0 → 2" in review.changes
    assert review.recommendation == "refer"


def test_waiting_for_a_turn_is_not_an_outage(policy, gateway, settings, temporal):
    """The queue is longer than a call's time limit, and a call has one attempt."""
    settings.GATEWAY_CONCURRENCY, settings.TOOL_ATTEMPTS, settings.TOOL_TIMEOUT_SECONDS = 1, 1, 2
    alone, overlaps = threading.Lock(), []

    def slow():
        overlaps.append(alone.locked())
        with alone:
            time.sleep(0.3)

    gateway.before = {"credit": slow, "income": slow}
    cases = [take_in(reference=f"Q-{n}") for n in range(4)]
    with running_worker():
        for case in cases:
            reaches(case, status="awaiting_review")
    assert overlaps == [False] * 8
    assert not AttemptMetric.objects.exclude(failure="").exists()
    assert not any(case.events.filter(kind="blocked").exists() for case in cases)


def test_an_outage_blocks_a_case_which_then_recovers_by_itself(
    policy, gateway, worker, monkeypatch
):
    monkeypatch.setattr("underwriting.agent.rounds.FIRST_RETRY", timedelta(seconds=0.5))
    gateway.before["credit"] = lambda: (503, {}, {"Retry-After": "0.05"})
    case = reaches(take_in(), status="blocked", blocked_on="evidence")
    assert case.blocked_detail == "Credit check: the gateway answered 503."
    assert gateway.pulls["credit"] >= 3

    gateway.before.clear()
    assert reaches(case, status="awaiting_review").recommendation == "approve"
    assert gateway.pulls["income"] == 1
    assert {key for kind, key, _ in gateway.requests if kind == "credit"} == {
        f"{case.id}:r1:credit"
    }


def test_a_refresh_pulls_again_and_shows_what_changed(policy, underwriter, gateway, worker):
    case = reaches(take_in(), status="awaiting_review")
    gateway.reports["credit"]["credit_score"] = 770
    send(case, underwriter, "request_more_info", refresh=["credit"])
    review = reaches(case, status="awaiting_review", round=2).reviews.get(round=2)
    assert review.changes == ["Credit score: 785 → 770"]
    assert gateway.pulls == {"credit": 2, "income": 1}
    assert review.evidence == {"credit": f"{case.id}:r2:credit", "income": f"{case.id}:r1:income"}


def test_sources_that_contradict_each_other_refer(policy, gateway, worker):
    gateway.reports["credit"]["credit_score"] = 720
    review = reaches(take_in(), status="awaiting_review").reviews.get()
    assert review.recommendation == "refer"
    [concern] = review.policy_check.concerns
    assert concern.actual == "Credit score: 785 supplied, 720 from Loopback bureau"


def test_fifty_rounds_work_and_the_prompt_does_not_grow(
    policy, underwriter, gateway, model, worker
):
    case = reaches(take_in(), status="awaiting_review")
    for number in range(2, 51):
        refresh = {"refresh": ["credit"]} if number % 10 == 0 else {}
        send(case, underwriter, "request_more_info", "Look again. " * 300, **refresh)
        reaches(case, status="awaiting_review", round=number)
    send(case, underwriter, "approve")
    reaches(case, outcome="approved")

    assert case.reviews.filter(memo_source="model").count() == len(model.requests) == 50
    assert gateway.pulls == {"credit": 6, "income": 1}
    sizes = [len(str(request)) for request in model.requests]
    assert max(sizes) == sizes[3] < 10_000
