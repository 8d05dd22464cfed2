from decimal import Decimal

import pytest
from django.utils import timezone

from tests.support.cases import assessed, do, in_days
from underwriting.cases.ownership import reassign
from underwriting.embedded.samples import CLEAN, DECLINE
from underwriting.evidence.gathering import record_report
from underwriting.lending.evidence import CreditReport
from underwriting.record.casefile import open_case


@pytest.mark.parametrize(
    ("application", "changes", "why"),
    [
        (CLEAN, {"amount": Decimal("50000.01")}, "above their limit of $50,000"),
        (DECLINE, {}, "against a recommendation to decline"),
        (CLEAN, {"credit_score": None}, "evidence is missing (credit score)"),
    ],
)
def test_a_first_signature_of_two_is_only_a_proposal(
    policy, underwriter, supervisor, application, changes, why
):
    case = assessed(application, **changes)
    proposal = do(case, underwriter, "approve")
    assert (proposal.status, proposal.ground) == ("accepted", "proposed")
    assert why in proposal.reason
    assert (case.status, case.decisions.count()) == ("awaiting_review", 0)

    assert do(case, underwriter, "countersign", proposal_id=proposal.id).ground == "no_authority"
    do(case, supervisor, "countersign", proposal_id=proposal.id)
    decision = case.decisions.get()
    assert (decision.decided_by, decision.countersigned_by) == ("underwriter", "supervisor")
    assert decision.override == ("low_side" if application is DECLINE else "")
    assert case.outcome == "approved"


def test_the_second_signer_needs_the_limit(policy, underwriter, underwriter2):
    case = assessed(amount=Decimal(60_000))
    proposal = do(case, underwriter, "approve")
    assert do(case, underwriter2, "countersign", proposal_id=proposal.id).ground == "no_authority"


def test_nobody_approves_alone_on_figures_that_they_corrected(policy, underwriter):
    case = assessed(credit_score=650)
    do(case, underwriter, "request_more_info", adjustments={"corrections": {"credit_score": 750}})
    assert case.recommendation == "approve"
    assert "figures that they corrected" in do(case, underwriter, "approve").reason
    assert case.outcome == ""


@pytest.mark.parametrize("change", ["request_more_info", "verify_identity"])
def test_a_change_to_the_case_voids_the_proposal(policy, underwriter, supervisor, change):
    case = assessed(DECLINE)
    proposal = do(case, underwriter, "approve")
    do(case, underwriter, change)
    assert do(case, supervisor, "countersign", proposal_id=proposal.id).ground == "stale"
    assert case.events.filter(kind="proposal_voided").count() == 1


def test_a_returned_proposal_goes_back_to_its_owner(policy, underwriter, supervisor):
    case = assessed(DECLINE)
    do(case, supervisor, "return_proposal", proposal_id=do(case, underwriter, "approve").id)
    assert (case.status, case.owner, case.proposal) == ("awaiting_review", "underwriter", None)


def test_a_fraud_alert_bars_approval_until_identity_is_verified(policy, underwriter):
    case = assessed()
    with open_case(case.id) as file:
        file.case.fraud_alert = True
    assert "fraud alert" in do(case, underwriter, "approve").reason
    do(case, underwriter, "verify_identity")
    do(case, underwriter, "approve")
    assert case.outcome == "approved"


def test_a_fraud_alert_is_not_answered_by_a_check_made_before_it(policy, underwriter):
    case = assessed()
    do(case, underwriter, "verify_identity")
    with open_case(case.id) as file:
        report = CreditReport(source="Bureau", as_of=timezone.now(), fraud_alert=True)
        record_report(file, "later", report)
    assert "fraud alert" in do(case, underwriter, "approve").reason
    do(case, underwriter, "verify_identity")
    assert do(case, underwriter, "approve").ground == "done"


@pytest.mark.parametrize(("later", "is_barred"), [([True], False), ([False, True], True)])
def test_a_fraud_alert_that_comes_back_must_be_answered_again(
    policy, underwriter, later, is_barred
):
    case = assessed()

    def arrives(number, alert):
        with open_case(case.id) as file:
            report = CreditReport(source="Bureau", as_of=timezone.now(), fraud_alert=alert)
            record_report(file, f"report {number}", report)

    arrives(0, True)
    do(case, underwriter, "verify_identity")
    for number, alert in enumerate(later, 1):
        arrives(number, alert)
    assert ("fraud alert" in do(case, underwriter, "approve").reason) == is_barred


@pytest.mark.parametrize(("months", "ground"), [(60, "done"), (480, "proposed")])
def test_nobody_stretches_a_decline_past_the_policys_terms_alone(
    policy, underwriter, months, ground
):
    case = assessed(monthly_debt=Decimal(5_400 if months == 60 else 5_700))
    assert case.recommendation == "decline"
    offer = {"amount": 25_000, "respond_by": in_days(9), "reasons": ["excessive_obligations"]}
    assert do(case, underwriter, "counteroffer", term_months=months, **offer).ground == ground


@pytest.mark.parametrize(("amount", "ground"), [(50_000, "done"), (60_000, "no_authority")])
def test_corrected_figures_need_someone_else_whose_limit_covers_the_loan(
    policy, underwriter, supervisor, amount, ground
):
    case = assessed(DECLINE, amount=Decimal(amount))
    do(case, supervisor, "request_more_info", adjustments={"corrections": {"credit_score": 750}})
    reassign(case.id, supervisor, underwriter, voids=case.proposal_id)
    proposal = do(case, underwriter, "approve")
    assert do(case, supervisor, "countersign", proposal_id=proposal.id).ground == ground
