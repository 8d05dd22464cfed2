"""The lender's side uses only the API and the webhooks. A real worker and Temporal do the rest."""

from tests.support.cases import in_days, send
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
