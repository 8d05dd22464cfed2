import pytest
from django.utils import timezone

from tests.api.lender import Lender, problem
from tests.notices import letters
from tests.support.cases import advance, assessed, do, in_days, send
from tests.support.commands import manage
from tests.support.locks import locked
from tests.support.policies import publish_with
from underwriting.cases.actions.relayed import RELAYED
from underwriting.embedded.samples import load_sample_lender
from underwriting.models import ApiToken, Case, DatabaseFailure, EventKind

ACTOR = "website (API token)"


def test_an_accepted_offer_is_lent_as_offered_and_once(lender, underwriter):
    case = letters.countered(underwriter, reference="C-1")
    offer = lender.read("C-1")["offer"]
    assert (offer["amount"], offer["respond_by"]) == ("12000.00", str(in_days(14)))
    assert lender.read("C-1")["lent_amount"] is None

    stored = lender.relay("C-1", "accept_offer", answers=offer["id"])
    assert (stored.status_code, stored.json()["status"]) == (202, "pending")
    advance(case)
    assert lender.client.get(stored["Location"]).json()["status"] == "accepted"
    assert lender.relay("C-1", "accept_offer", answers=offer["id"]).status_code == 200
    assert "command_id" in problem(lender.relay("C-1", "refuse_offer", answers=offer["id"]), 409)

    read = lender.read("C-1")
    assert (read["outcome"], read["lent_amount"], read["offer"]) == ("approved", "12000.00", None)
    assert case.events.get(kind=EventKind.CLOSED).actor == ACTOR
    assert (case.owner, case.decisions.get().decided_by) == ("underwriter", "underwriter")
    manage("verify_audit")


def test_an_answer_to_what_is_no_longer_open_is_stale_and_kept(lender, underwriter):
    case = letters.asked(underwriter, reference="R-1")
    request = lender.read("R-1")["request"]
    assert request["items"] == ["Your last two pay stubs", "A bank statement"]
    problem(lender.relay("R-1", "accept_offer", "no-offer", answers=request["id"]), 422)
    lender.relay("R-1", "record_reply", answers=request["id"], text="Sent by post.")
    advance(case)
    assert (case.status, case.round) == ("awaiting_review", 2)
    terms = {"amount": 9000, "term_months": 48, "reasons": ["excessive_obligations"]}
    letters.decide(case, underwriter, "counteroffer", respond_by=in_days(5), **terms)

    late = lender.relay("R-1", "accept_offer", "2", answers=request["id"])
    problem(late, 409)
    assert lender.client.get(late["Location"]).json()["ground"] == "stale"
    assert "answers" in problem(lender.relay("R-1", "accept_offer", "3"), 422)
    assert lender.read("R-1")["status"] == "awaiting_applicant"


@pytest.fixture
def unverified(lender):
    """A case with one open condition."""
    publish_with('[rules.income_verification]\notherwise = "condition"')
    return assessed(reference="U-1", income_verification="unverified")


def test_a_conditional_approval_is_read_and_replied_to(lender, underwriter, unverified):
    details = {"conditions": ["A signed lease"], "respond_by": in_days(10)}
    letters.decide(unverified, underwriter, "approve_with_conditions", **details)
    read = lender.read("U-1")
    needed = {each["name"]: each["needed"] for each in read["open_conditions"]}
    assert (
        list(needed) == read["conditions"].split(";") == ["income_verification", "a_signed_lease"]
    )
    request = read["request"]
    assert (request["items"], request["respond_by"]) == (list(needed.values()), str(in_days(10)))
    assert (read["outcome"], read["lent_amount"], read["offer"]) == (None, None, None)
    problem(lender.relay("U-1", "accept_offer", "no-offer", answers=request["id"]), 422)

    assert lender.relay("U-1", "record_reply", answers=request["id"]).status_code == 202
    advance(unverified)
    after = lender.read("U-1")
    assert (after["status"], after["round"], after["request"]) == ("awaiting_review", 2, None)
    assert after["open_conditions"] == read["open_conditions"]  # a token clears none


def test_an_offer_accepted_with_conditions_open_is_no_longer_open(lender, underwriter, unverified):
    terms = {"amount": 9000, "term_months": 48, "reasons": ["excessive_obligations"]}
    letters.decide(unverified, underwriter, "counteroffer", respond_by=in_days(5), **terms)
    offer = lender.read("U-1")["offer"]
    lender.relay("U-1", "accept_offer", answers=offer["id"])
    advance(unverified)

    read = lender.read("U-1")
    assert (read["status"], read["offer"], read["outcome"]) == ("awaiting_applicant", None, None)
    assert read["request"]["items"] == [each["needed"] for each in read["open_conditions"]] != []
    for action in ("accept_offer", "refuse_offer"):
        late = lender.relay("U-1", action, action, answers=offer["id"])
        problem(late, 409)
        assert lender.client.get(late["Location"]).json()["ground"] == "stale"


def test_a_withdrawal_claims_nothing_and_ids_are_each_applications_own(lender):
    for reference in ("W-1", "W-2"):
        case = assessed(reference=reference)
        assert lender.relay(reference, "withdraw").status_code == 202
        advance(case)
        assert (case.outcome, case.owner) == ("withdrawn", "")
        assert lender.relay(reference, "withdraw").json()["status"] == "accepted"


def test_a_locked_case_holds_up_only_commands_to_it_and_is_named(limited, lender):
    lender.apply("STUCK")
    advance(case := Case.objects.get())
    lender.client.raise_request_exception = False
    with locked(case):
        refused = lender.relay("STUCK", "withdraw")
        problem(refused, 503)
        assert refused["Retry-After"]
        assert DatabaseFailure.objects.get(trouble="locked").case_id == case.id
        assert lender.read("STUCK")["status"] == "awaiting_review"
        assert [lender.apply(each).status_code for each in ("STUCK", "FREE")] == [200, 201]
        assert len(lender.get("events").json()["events"]) == 4
    assert lender.relay("STUCK", "withdraw").status_code == 202


def test_a_token_decides_nothing_and_corrects_no_figure(lender, underwriter):
    case, token = assessed(reference="T-1"), ApiToken.objects.get()
    assert not any(action.answers_review or action.loan for action in RELAYED)
    for action in ("approve", "deny", "countersign", "cancel"):
        assert "action" in problem(lender.relay("T-1", action, answers=case.review_id), 422)
    assert "arguments" in problem(lender.relay("T-1", "withdraw", arguments={}), 422)
    assert send(case, token, "approve").ground == "no_authority"

    asked = letters.asked(underwriter, reference="T-2")
    higher = {"corrections": {"credit_score": 850}}
    assert send(asked, token, "record_reply", adjustments=higher).ground == "no_authority"


def test_a_token_named_like_a_user_is_never_taken_for_them(policy, underwriter):
    namesake = Lender(manage("api_token", "underwriter").strip())
    namesake.apply("N-1")
    advance(case := Case.objects.get())
    assert do(case, underwriter, "approve").status == "accepted"  # they did not enter it

    other = assessed(reference="N-2")
    namesake.relay("N-2", "withdraw")
    manage("api_token", "underwriter", "--revoke")
    advance(other)
    command = other.commands.get()
    assert (command.actor, command.ground) == ("underwriter (API token)", "no_authority")
    assert "revoked" in command.reason
    assert other.status == "awaiting_review"


@pytest.fixture
def notice(lender, underwriter):
    load_sample_lender()
    case = letters.denied(underwriter, reference="D-1")
    return letters.issue(case, underwriter, **letters.CREDIT_FACTS)


def test_a_notice_is_fetched_as_issued_and_the_download_is_audited(lender, notice):
    assert [each["number"] for each in lender.read("D-1")["notices"]] == [1]
    assert lender.get("applications/D-1/notices/1.pdf").content == bytes(notice.pdf)
    assert notice.case.events.get(kind=EventKind.EXPORTED).actor == ACTOR
    problem(lender.get("applications/D-1/notices/2.pdf"), 404)


def test_recording_a_delivery_stops_the_clock_once(lender, notice):
    address, today = "applications/D-1/notices/1/delivery", str(timezone.localdate())
    problem(lender.post(address, {"method": "electronic", "sent_on": str(in_days(1))}), 409)
    bad = lender.post(address, {"method": "fax", "sent_on": 0})
    assert problem(bad, 422).keys() == {"method", "sent_on"}
    assert lender.read("D-1")["notice_owed"] == "adverse_action"
    for _ in range(2):
        answer = lender.post(address, {"method": "electronic", "sent_on": today})
        assert answer.json()["sent_on"] == today
    read = lender.read("D-1")
    assert (read["notified_on"], read["due_on"], read["notice_owed"]) == (today, None, None)
    assert notice.case.events.get(kind=EventKind.NOTICE_SENT).actor == ACTOR
