from tests.support.cases import advance, take_in
from tests.support.gateway import REPORTS
from underwriting.agent.advancing import Advancer
from underwriting.evidence.gateway import Gateway
from underwriting.lending.evidence import CreditReport
from underwriting.record.messages import Advance, CallResult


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
