"""The lender's side uses only the API and the webhooks. A real worker and Temporal do the rest."""

from tests.support.cases import eventually, in_days, send
from tests.support.documents.on_case import INCOME_CONDITIONS, stub, worksheet_form
from tests.support.policies import publish_with
from underwriting.models import Case


def test_from_application_to_booked_terms(receiver, lender, underwriter, worker):
    def underwriter_does(action, **arguments):
        assert send(Case.objects.get(), underwriter, action, **arguments).status == "pending"

    assert lender.apply("LOAN-1", amount="20000").status_code == 201
    receiver.hears("LOAN-1", "awaiting_review")

    underwriter_does("ask_applicant", items=["What the loan is for"], respond_by=in_days(7))
    receiver.hears("LOAN-1", "awaiting_applicant")
    request = lender.read("LOAN-1")["request"]
    assert request["items"] == ["What the loan is for"]
    lender.relay("LOAN-1", "record_reply", "reply", answers=request["id"], text="Two cards.")
    receiver.hears("LOAN-1", "awaiting_review", times=2)

    terms = {"amount": "15000", "term_months": 48, "reasons": ["excessive_obligations"]}
    underwriter_does("counteroffer", respond_by=in_days(7), **terms)
    receiver.hears("LOAN-1", "awaiting_applicant", times=2)
    offer = lender.read("LOAN-1")["offer"]
    lender.relay("LOAN-1", "accept_offer", "accept", answers=offer["id"])
    last = receiver.hears("LOAN-1", "completed")

    loan = lender.read("LOAN-1")
    assert (last["outcome"], last["sequence"]) == ("approved", loan["sequence"])
    assert (loan["amount"], loan["lent_amount"]) == ("20000.00", "15000.00")
    assert (loan["lent_term_months"], loan["monthly_payment"]) == (48, offer["monthly_payment"])
    assert loan["lent_annual_rate"] == offer["annual_rate"]
    assert receiver.events == lender.get("events").json()["events"]


def test_from_conditional_approval_through_a_document_to_booked_terms(
    receiver, lender, underwriter, worker
):
    publish_with(INCOME_CONDITIONS)
    unverified = {"verified_annual_income": None, "income_verification": "unverified"}
    assert lender.apply("LOAN-2", stated_annual_income="130000", **unverified).status_code == 201
    receiver.hears("LOAN-2", "awaiting_review")

    case = Case.objects.get()
    send(case, underwriter, "approve_with_conditions", respond_by=in_days(7))
    receiver.hears("LOAN-2", "awaiting_applicant")
    waiting = lender.read("LOAN-2")
    assert "income_verification" in [each["name"] for each in waiting["open_conditions"]]
    assert waiting["lent_amount"] is None

    assert lender.send_document("LOAN-2", stub(employee="Avery Sample")).status_code == 201
    eventually(case.document_readings.exists, "the stub to be read")
    assert lender.read("LOAN-2")["open_conditions"] == waiting["open_conditions"]
    worksheet_form(underwriter, case).send(close="true")
    last = receiver.hears("LOAN-2", "completed")

    loan = lender.read("LOAN-2")
    assert (last["outcome"], last["sequence"]) == ("approved", loan["sequence"])
    assert (loan["lent_amount"], loan["lent_term_months"]) == ("12000.00", 36)
    assert (loan["lent_annual_rate"], loan["open_conditions"]) == (waiting["annual_rate"], [])
    assert receiver.events == lender.get("events").json()["events"]
