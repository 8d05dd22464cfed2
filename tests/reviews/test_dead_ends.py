"""Whatever has gone wrong on a case, the desk has a way on."""

import pytest

from tests.notices.letters import CREDIT_FACTS, approved, asked, countered, issue, read, send_off
from tests.support.cases import advance, assessed, do, in_days
from tests.support.commands import manage
from tests.support.pages import Form, case_page, parsed, post_command, signed_in, text_of
from underwriting.cases.lifecycle import block
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.embedded.samples import DECLINE, load_sample_lender
from underwriting.lending.policy import Policy
from underwriting.models import Blocker, DenialReason, PolicyDraft
from underwriting.notices.compose import Blocked
from underwriting.policy import drafts
from underwriting.policy.versions import current_version, publish, starter_policy
from underwriting.record.casefile import open_case


@pytest.fixture(autouse=True)
def lender(db):
    load_sample_lender()


def covering(purpose):
    content = starter_policy().as_json()
    content["limits"][purpose] = content["limits"]["medical"]
    return Policy.model_validate(content)


def put_in_force(policy):
    publish(policy, source="test", author="a", published_by="b")


@pytest.mark.parametrize("blocked_on", ["policy", "purpose"])
def test_a_case_blocked_on_policy_can_be_denied_and_the_applicant_told(underwriter, blocked_on):
    case = assessed(purpose="boat")
    if blocked_on == "purpose":
        put_in_force(starter_policy())
        advance(case)
    assert case.blocked_on == blocked_on
    assert do(case, underwriter, "approve").status == "rejected"

    form = Form(signed_in(underwriter), f"/cases/{case}/", "submit-deny")
    form.send(action="deny", reasons="purpose_not_offered", rationale="We finance no boats.")
    advance(case)
    assert (case.outcome, case.notice_owed) == ("denied", "adverse_action")
    letter = read(issue(case, underwriter, **CREDIT_FACTS).pdf)
    assert "We do not lend for the purpose that you gave" in letter
    assert "Your score 785" in letter
    assert "We finance no boats." in text_of(case_page(underwriter, case), "#decision")
    document = examiner_file(case.id, actor="test")[1]["examiner-file.html"].decode()
    assert "underwriter denied the loan</strong>" in document
    manage("verify_audit")


def test_a_fault_is_no_ground_for_denying(policy, underwriter):
    case = assessed()
    with open_case(case.id) as file:
        block(file, Blocker.FAULT, "A bug.")
    assert do(case, underwriter, "deny", reasons=["incomplete"]).status == "rejected"


def test_a_purpose_that_shares_a_word_with_the_name_is_assessed_once_covered(underwriter):
    case = assessed(applicant_name="Ann Harp", purpose="harp")
    assert case.blocked_on == "policy"
    put_in_force(covering("harp"))
    assert advance(case).status == "awaiting_review"
    assert "harp" in text_of(case_page(underwriter, case), "#figure-terms")
    do(case, underwriter, "approve")
    assert "[unlisted]" not in read(issue(case, underwriter).pdf)
    manage("verify_audit")


@pytest.mark.parametrize(("wait", "answer"), [(countered, "accept_offer"), (asked, "record_reply")])
def test_a_fault_and_a_retry_leave_the_applicants_wait_as_it_was(
    policy, underwriter, engineer, wait, answer
):
    case = wait(underwriter)
    before = case.status, case.round, case.wake_at, case.notice_owed, case.due_on
    notice = issue(case, underwriter)
    with open_case(case.id) as file:
        block(file, Blocker.FAULT, "A bug.")
    do(case, engineer, "retry")
    assert (case.status, case.round, case.wake_at, case.notice_owed, case.due_on) == before
    send_off(notice, underwriter)
    assert do(case, underwriter, answer).status == "accepted"


def test_retiring_a_reason_does_not_block_a_second_signature(policy, underwriter, supervisor):
    case = assessed(DECLINE)
    offer = {
        "amount": 9_000,
        "term_months": 48,
        "respond_by": in_days(9),
        "reasons": ["bankruptcy"],
    }
    first = do(case, underwriter, "counteroffer", **offer)
    DenialReason.objects.filter(code="bankruptcy").update(active=False)
    assert do(case, underwriter, "counteroffer", **offer).status == "rejected"
    assert do(case, supervisor, "countersign", proposal_id=first.id).status == "accepted"
    assert case.decisions.get().reasons == [{"code": "bankruptcy", "text": "Bankruptcy"}]


@pytest.mark.parametrize("button", ["release", "reassign"])
def test_a_change_of_owner_voids_a_first_signature_only_after_a_warning(
    policy, underwriter, supervisor, button
):
    case = assessed(DECLINE)
    first = do(case, underwriter, "approve")
    user = underwriter if button == "release" else supervisor
    assert "voids underwriter's first signature" in text_of(case_page(user, case), "#summary")

    form = Form(signed_in(user), f"/cases/{case}/", button)
    assert "Tick the box" in form.send(owner="", follow=True).text
    case.refresh_from_db()
    assert (case.owner, case.proposal_id) == ("underwriter", first.id)
    form.send(owner="", voids=first.id)
    case.refresh_from_db()
    assert (case.owner, case.proposal_id) == ("", None)


@pytest.mark.parametrize("already_sent", [False, True])
def test_a_corrected_item_gets_a_new_letter_and_the_original_is_kept(
    policy, underwriter, already_sent
):
    case = asked(underwriter, items=["A bnak statement"])
    wrong = issue(case, underwriter)
    if already_sent:
        send_off(wrong, underwriter)
    form = Form(signed_in(underwriter), f"/cases/{case}/", "submit-correct_items")
    assert form.fields["items"] == ["A bnak statement"]
    form.send(action="correct_items", items="A bank statement", rationale="A typing slip.")
    advance(case)

    if not already_sent:
        with pytest.raises(Blocked, match="obsolete"):
            send_off(wrong, underwriter)
    page = case_page(underwriter, case)
    assert "A bank statement" in text_of(page, "[aria-labelledby=outcome-title]")
    assert all(kept in text_of(page, "#timeline") for kept in ("bnak", "A typing slip."))
    assert "Mark sent" not in text_of(page, "#notices")
    right = send_off(issue(case, underwriter), underwriter)
    assert "A bank statement" in read(right.pdf)
    assert do(case, underwriter, "correct_items", items=["A bank statement"]).status == "rejected"


@pytest.mark.parametrize(
    ("action", "fields", "said"),
    [
        ("ask_applicant", {"items": "A stub\n" * 21}, "Items needed: Give no more than 20."),
        (
            "ask_applicant",
            {"items": "A stub\n" + "x" * 301},
            "Items needed: Line 2: Use at most 300 characters.",
        ),
        (
            "ask_applicant",
            {"items": "x" * 301},
            "Items needed: Line 1: Use at most 300 characters.",
        ),
        ("approve", {"rationale": "x" * 4001}, "Rationale: Use at most 4000 characters."),
        (
            "approve",
            {"command_id": "a b"},
            "Command id: Use up to 100 letters, digits and the signs _ . : -",
        ),
        (
            "request_more_info",
            {"payoffs": "Visa: 1\n" * 51},
            "Debts that this loan pays off: List at most 50 debts.",
        ),
        (
            "request_more_info",
            {"payoffs": "x" * 201 + ": 5 / 90"},
            "Debts that this loan pays off: Name a creditor in at most 200 characters.",
        ),
        ("launch", {}, "Action: Choose one of the actions offered."),
    ],
)
def test_a_mistake_in_a_command_is_explained_in_plain_words(
    policy, underwriter, action, fields, said
):
    answer = post_command(underwriter, assessed(), action, respond_by=in_days(9), **fields)
    assert text_of(parsed(answer), ".banner.bad li") == said


def test_a_corrected_name_gets_a_new_letter_and_the_original_is_kept(policy, underwriter):
    case = approved(underwriter, applicant_name="Noor Hadadd")
    wrong, client = issue(case, underwriter), signed_in(underwriter)
    address = case_page(underwriter, case).select_one("#correct-name")["href"]
    form, older = (Form(client, address, "Correct the name") for _ in range(2))
    assert "Say how you know" in form.send(name="Noor Haddad").text
    assert "Change it first" in form.send(reason="No slip at all.").text
    assert form.send(name="Noor Haddad", reason="Haddad on the licence.").status_code == 302
    assert older.send(name="Nour Hadadd", reason="A guess.").status_code == 409

    with pytest.raises(Blocked, match="obsolete"):
        send_off(wrong, underwriter)
    letter = read(issue(case, underwriter).pdf)
    assert ("Noor Haddad" in letter, "Hadadd" in letter) == (True, False)
    assert "Noor Hadadd Haddad on the licence." in text_of(
        case_page(underwriter, case), "#evidence"
    )
    assert case.events.get(kind="applicant_corrected").reason == "[applicant] on the licence."
    manage("verify_audit")


def test_a_denial_written_for_a_blocked_case_does_not_answer_a_review_never_seen(underwriter):
    case = assessed()
    form = Form(signed_in(underwriter), f"/cases/{case}/", "submit-deny")
    put_in_force(starter_policy())
    advance(case)
    assert form.send(action="deny", reasons="incomplete", rationale="No policy.").status_code == 409
    assert advance(case).status == "awaiting_review"


def test_compliance_sees_a_blocked_case_in_the_overview_and_the_default_backtest(compliance):
    case, officer = assessed(purpose="boat"), signed_in(compliance)
    put_in_force(starter_policy())
    advance(case)
    assert "1 case is blocked: no limits for boat" in text_of(
        parsed(officer.get("/admin/")), ".card"
    )

    drafts.begin_draft(compliance, covering("boat"), "Boats", current_version())
    address = f"/admin/underwriting/policydraft/{PolicyDraft.objects.get().pk}/backtest/"
    changed = officer.get(address, {"days": 365, "baseline": "then", "csv": 1})
    assert changed.getvalue().decode().splitlines()[1:] == [
        f"{case},Open,boat,25000.00,,,blocked,approve,Passes every rule"
    ]
    page = parsed(officer.get(address, {"days": 365, "baseline": "then"}))
    assert "Blocked" in text_of(page, "#open thead")
