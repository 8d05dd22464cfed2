import pytest

from tests.support.cases import advance, do, reaches, send, take_in
from tests.support.gateway import REPORTS
from underwriting.agent.advancing import Advancer
from underwriting.agent.model.caller import Model
from underwriting.agent.replies import Reply
from underwriting.evidence.gateway import Gateway
from underwriting.lending.evidence import CreditReport, IncomeReport
from underwriting.models import Delivery
from underwriting.record.messages import Advance, Call, CallResult


def test_the_same_result_again_is_success_and_another_is_a_recorded_conflict(policy, gateway):
    case = take_in()
    credit = advance(case).calls[0]

    def arrives(**changes):
        result = CreditReport(**REPORTS["credit"] | changes).as_json()
        news = CallResult(call=credit, result=result)
        Advancer({"credit": Gateway()}).advance(Advance(case_id=case.id, results=[news]))
        return case.events.filter(kind="conflict").count()

    assert [arrives(), arrives(), arrives(credit_score=500)] == [0, 0, 1]
    assert case.tool_calls.get().result["credit_score"] == 785


def give_up_on(case, calls):
    """As the workflow does when the worker that is making them has frozen."""
    advance(case, results=[CallResult(call=call, failure="no answer in time") for call in calls])


def test_a_report_that_comes_after_its_round_is_not_the_next_rounds(policy, gateway, underwriter):
    case = take_in()
    credit, income = advance(case).calls
    give_up_on(case, [credit, income])
    do(case, underwriter, "take")
    do(case, underwriter, "request_more_info")
    assert (case.round, case.status) == (2, "running")

    late = CreditReport(**REPORTS["credit"]).as_json()
    state = Advancer({"credit": Gateway()}).store_and_go_on(credit, late)

    assert state is None
    assert not case.tool_calls.filter(tool="credit", available=True)
    assert case.events.get(kind="conflict").data == {"call": credit.id}
    assert f"{case.review_id}:credit" in [call.id for call in advance(case).calls]


def test_a_report_that_a_review_went_without_is_weighed_before_anyone_lends(
    policy, gateway, underwriter, underwriter2
):
    case = take_in()
    credit, income = advance(case).calls
    give_up_on(case, [credit, income])
    do(case, underwriter, "take")
    first_signature = do(case, underwriter, "approve")
    assert (case.proposal, Delivery.objects.count()) == (first_signature, 0)

    late = CreditReport(**REPORTS["credit"] | {"credit_score": 480}).as_json()
    assert Advancer({"credit": Gateway()}).store_and_go_on(credit, late) is None

    assert Delivery.objects.get().case == case
    assert (
        do(case, underwriter2, "countersign", proposal_id=first_signature.id).status == "rejected"
    )
    assert (case.round, case.status, case.recommendation) == (2, "awaiting_review", "decline")
    assert case.reviews.get(round=2).missing_evidence == ["income"]


def test_both_reports_may_come_late(policy, gateway, underwriter):
    case = take_in()
    credit, income = advance(case).calls
    give_up_on(case, [credit, income])
    do(case, underwriter, "take")

    advancer = Advancer(dict.fromkeys(("credit", "income"), Gateway()))
    advancer.store_and_go_on(income, IncomeReport(**REPORTS["income"]).as_json())
    advancer.store_and_go_on(credit, CreditReport(**REPORTS["credit"], fraud_alert=True).as_json())

    advance(case)
    assert case.reviews.get(round=case.round).missing_evidence == []
    assert "fraud alert" in do(case, underwriter, "approve").reason


def test_a_real_worker_takes_up_the_round_that_a_late_report_begins(
    policy, gateway, underwriter, worker
):
    gateway.before["credit"] = lambda: (400, {}, {})
    case = reaches(take_in(), status="blocked")
    credit = Call(case_id=case.id, kind="credit", id=f"{case.review_id}:credit")
    send(case, underwriter, "take")
    reaches(case, status="awaiting_review")

    late = CreditReport(**REPORTS["credit"]).as_json()
    Advancer({"credit": Gateway()}).store_and_go_on(credit, late)

    assert reaches(case, status="awaiting_review", round=2).recommendation == "approve"


def test_a_late_report_does_not_change_a_closed_case(policy, gateway, supervisor):
    case = take_in()
    credit, _ = advance(case).calls
    do(case, supervisor, "cancel")

    late = CreditReport(**REPORTS["credit"], fraud_alert=True).as_json()
    Advancer({"credit": Gateway()}).store_and_go_on(credit, late)

    case.refresh_from_db()
    assert (case.status, case.fraud_alert, case.tool_calls.count()) == ("cancelled", False, 0)
    assert case.events.get(kind="conflict").data == {"call": credit.id}


@pytest.mark.parametrize("round", [1, 2])
def test_a_reply_that_was_given_up_on_is_in_no_conversation(policy, model, underwriter, round):
    case = take_in()
    [asked] = advance(case).calls
    give_up_on(case, [asked])
    if round == 2:
        do(case, underwriter, "request_more_info")
    assert (case.round, case.status) in [(1, "awaiting_review"), (2, "running")]

    late = Reply(model="slow", content="Approve.").as_json()
    assert Advancer({"model": Model()}).store_and_go_on(asked, late) is None

    assert not case.messages.filter(role="assistant")
    assert case.events.get(kind="conflict").data == {"call": asked.id}
