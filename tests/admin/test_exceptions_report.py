import pytest

from tests.admin.test_reports import table
from tests.notices.letters import decide
from tests.support.audit import tamper
from tests.support.cases import assessed, do, in_days
from tests.support.policies import publish_with
from underwriting.embedded.samples import DECLINE

OFFER = {"term_months": 36, "respond_by": in_days(9), "reasons": ["excessive_obligations"]}


@pytest.fixture
def loans(policy, underwriter, underwriter2, supervisor):
    decide(assessed(reference="CLEAN"), underwriter, "approve")
    decide(assessed(reference="LATE", late_payments=1, purpose="medical"), underwriter, "approve")
    decide(assessed(DECLINE), underwriter, "deny", reasons=["delinquency"])
    bankrupt = assessed(reference="BANKRUPT", late_payments=2, bankruptcies=1)
    proposal = do(bankrupt, underwriter2, "approve")
    decide(bankrupt, supervisor, "countersign", proposal_id=proposal.id)
    for reference in ("SMALLER", "UNANSWERED"):  # too much debt for the loan that was asked for
        case = assessed(reference=reference, stated_annual_income=48_000, monthly_debt=1_200)
        assert case.main_concern.startswith("Debt to income")
        decide(case, underwriter2, "counteroffer", amount=5_000, **OFFER)
        if reference == "SMALLER":
            decide(case, underwriter2, "accept_offer")


@pytest.mark.parametrize("by_the_first_release", [False, True])
def test_loans_are_counted_by_rule_and_by_underwriter(officer, loans, by_the_first_release):
    if by_the_first_release:
        tamper("UPDATE agent_runs SET exceptions = '[]'")
        tamper("UPDATE agent_tool_calls SET result = result - 'apr'")
    assert table(officer, "exceptions", "All loans") == [["4", "2", "50.0", "50000.00"]]
    assert table(officer, "exceptions", "By rule") == [
        ["Late payments", "2", "50.0", "0", "0", "2", "0", "50000.00"],
        ["Bankruptcies", "1", "25.0", "0", "0", "0", "1", "25000.00"],
    ]
    assert table(officer, "exceptions", "By underwriter") == [
        ["underwriter", "2", "1", "50.0", "25000.00"],
        ["underwriter2", "2", "1", "50.0", "25000.00"],
    ]
    first, _ = table(officer, "exceptions", "Each exception", underwriter="underwriter2")
    assert first[2:7] == ["Bankruptcies", "Declined", "1", "underwriter2", "supervisor"]
    [medical] = table(officer, "exceptions", "Each exception", purpose="medical")
    assert medical[0] == "LATE"
    assert "Late payments" in officer.get("/admin/reports/exceptions/").text


def test_a_conditional_approval_counts_once_it_is_final_and_only_for_what_was_waived(
    officer, underwriter
):
    publish_with('[rules.late_payments]\notherwise = "condition"')
    case = assessed(late_payments=1)
    decide(case, underwriter, "approve_with_conditions", conditions=[], respond_by=in_days(9))
    assert table(officer, "exceptions", "By underwriter") == []
    decide(case, underwriter, "clear_conditions", waived=["late_payments"], close=True)
    assert table(officer, "exceptions", "By rule") == [
        ["Late payments", "1", "100.0", "1", "0", "0", "0", "25000.00"]
    ]
