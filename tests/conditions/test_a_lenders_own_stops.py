"""Rules that a lender is likely to write, taken as far as the loan."""

from tests.notices.letters import decide
from tests.support.cases import assessed, do
from tests.support.policies import publish_with


def test_clearing_a_hit_lifts_the_prohibition_that_rested_on_it(db, underwriter):
    publish_with('[rules.ofac_match]\noptional = false\notherwise = "prohibit"')
    case = assessed(ofac_match=True)
    assert do(case, underwriter, "approve").status == "rejected"
    decide(case, underwriter, "verify_identity", rationale="Saw the passport; other birth date.")
    assert (case.round, case.recommendation) == (2, "approve")
    assert decide(case, underwriter, "approve").outcome == "approved"
