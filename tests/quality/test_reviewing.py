import json
import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from tests.notices import letters
from tests.notices.letters import approved, decide, denied
from tests.support.audit import tamper
from tests.support.cases import assessed, do, in_days
from tests.support.database import at_once
from tests.support.documents.on_case import stub
from tests.support.locks import locked
from tests.support.pages import Form, case_page, parsed, signed_in, text_of
from tests.support.quality import answered, drawn
from tests.support.record import PASSWORD, add_user
from underwriting.cases.documents.keeping import add_document
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.audit.verify import verify_cases
from underwriting.compliance.quality import reviewing
from underwriting.embedded.samples import CLEAN, load_sample_lender
from underwriting.models import (
    Case,
    QualityAnswer,
    QualityFinding,
    QualityGlimpse,
    QualityReview,
    Role,
    WaitingReading,
)
from underwriting.record import rows

pytestmark = pytest.mark.usefixtures("policy")

ANSWER = {"choice": "deny", "rationale": "Noor Whitfield owes <b>too</b> much."}
FINDING = {"severity": "serious", "text": "Zebulon, the brother, was not asked."}


def take(client):
    return Form(client, "/quality/", "Next review").send()["Location"]


def finished(user):
    review = answered(user, **ANSWER)
    reviewing.record_finding(review, user, **FINDING)
    return review


def test_a_review_from_taking_it_to_its_findings_leaves_the_loan_alone(underwriter, underwriter2):
    case, me = approved(underwriter), signed_in(underwriter2)
    drawn(case)
    before = rows.values(case)
    address = take(me)
    page = parsed(Form(me, address, "Record and compare").send(follow=True, **ANSWER))
    comparison = text_of(page, "#comparison")
    for said in ("Differ", ANSWER["rationale"], "Checked the file.", "Every rule passed."):
        assert said in comparison
    page = parsed(Form(me, address, "Finish the review").send(follow=True, **FINDING))

    assert FINDING["text"] in text_of(page, "#findings")
    answer = QualityAnswer.objects.get()
    assert (answer.choice, answer.answered_by, answer.had_looked) == ("deny", "underwriter2", False)
    after = rows.values(Case.objects.get())
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"event_count", "audit_head", "audit_seal", "revision"}
    assert "uality" not in text_of(case_page(underwriter, case), "main")


def test_the_page_is_the_same_whatever_was_recommended_and_decided(supervisor, underwriter2):
    def new(reference):
        return assessed(reference=reference, applicant_id="", monthly_debt=Decimal(4300))

    decide(new("CASE-1"), supervisor, "approve")
    denied(supervisor, new("CASE-2"))
    tried = new("CASE-3")
    decide(tried, supervisor, "request_more_info", adjustments={"amount": 6000})
    assert [it.recommendation for it in tried.reviews.order_by("round")] == ["refer", "approve"]
    offer = {"amount": 6000, "term_months": 48, "reasons": ["excessive_obligations"]}
    decide(tried, supervisor, "counteroffer", respond_by=in_days(9), **offer)
    decide(tried, supervisor, "accept_offer")
    later = new("CASE-4")
    terms = {"conditions": ["Lease"], "respond_by": in_days(9)}
    decide(later, supervisor, "approve_with_conditions", **terms)
    add_document(later.id, "stub.pdf", stub(), actor="underwriter")
    corrected = {"corrections": {"monthly_debt": 123}}
    decide(later, supervisor, "clear_conditions", met=["lease"], adjustments=corrected)
    decide(later, supervisor, "withdraw")
    drawn(later)

    me, pages = signed_in(underwriter2), []
    for _ in range(4):
        address = take(me)
        pages.append(re.sub(rf'{address}|value="[^"]{{40,}}"', "", me.get(address).text))
        Form(me, address, "Record and compare").send(**ANSWER)
    assert pages[1:] == [pages[0]] * 3
    assert CLEAN.applicant_name in pages[0]
    assert 'id="figure-credit_score"' in pages[0]
    assert not re.search("CASE-|Recommend|rule-|memo", pages[0])


def test_documents_and_corrections_from_before_the_decision_are_shown(underwriter, underwriter2):
    case, me = assessed(), signed_in(underwriter2)
    add_document(case.id, "stub.pdf", stub(), actor="underwriter")
    corrected = {"corrections": {"monthly_debt": 1234}}
    decide(case, underwriter, "request_more_info", adjustments=corrected)
    drawn(denied(underwriter, case))
    page = parsed(me.get(take(me)))
    assert "$1,234 corrected from" in text_of(page, "#evidence")
    assert me.get(page.select_one(".sheets img")["src"])["Content-Type"] == "image/jpeg"
    answered(underwriter2)
    assert not QualityAnswer.objects.get().had_looked


def test_neither_signer_ever_gets_it(supervisor, underwriter2):
    junior, case = add_user("junior", Role.UNDERWRITER, 1000), assessed()
    do(case, junior, "approve")
    decide(case, supervisor, "countersign", proposal_id=case.proposal_id)
    review = drawn(case)
    tamper("UPDATE quality_reviews SET drawn_at = drawn_at - interval '1 year'")
    for signer in (junior, supervisor):
        assert reviewing.take_next_review(signer) is None
        assert signed_in(signer).post(f"/quality/{review.id}/answer/", ANSWER).status_code == 409
    assert reviewing.take_next_review(underwriter2) == review


def test_someone_who_has_seen_the_case_gets_it_only_after_a_week(underwriter, underwriter2):
    case, me = approved(underwriter), signed_in(underwriter2)
    case_page(underwriter2, case)
    drawn(case)
    assert take(me) == "/quality/"
    tamper("UPDATE quality_reviews SET drawn_at = drawn_at - interval '8 days'")
    assert parsed(me.get(take(me))).select("#looked")
    assert answered(underwriter2).answer.had_looked


@pytest.mark.parametrize(
    ("address", "shows_it"),
    [
        ("/cases/DRAWN/", True),
        ("/cases/DRAWN/notices/", True),
        ("/cases/DRAWN/notices/1.pdf", True),
        ("/mail/", True),
        ("/?tab=closed", True),
        ("/?q=DRAWN", True),
        ("/cases/SAME-PERSON/", True),
        ("/admin/underwriting/decision/", True),
        ("/admin/reports/denial-reasons/", True),
        ("/admin/reports/denial-reasons/?csv=Each+denial+and+counteroffer", True),
        ("/admin/reports/overrides/?csv=Each+override", False),
        ("/?tab=open", False),
        ("/cases/DRAWN-2/", False),
        ("/quality/", False),
        ("/admin/", False),
    ],
)
@pytest.mark.parametrize("when", ["before the draw", "before taking it", "while holding it"])
def test_any_other_way_to_the_answer_is_recorded(underwriter, compliance, address, shows_it, when):
    load_sample_lender()
    assessed(reference="DRAWN-2", applicant_id="")
    case = denied(underwriter, reference="DRAWN", applicant_id="A-1")
    letters.issue(case, underwriter, **letters.CREDIT_FACTS)
    assessed(reference="SAME-PERSON", applicant_id="A-1")
    other_browser, me = signed_in(compliance), signed_in(compliance)

    def look(now):
        if now == when:
            response = other_browser.get(address)
            assert (response.status_code, bool(response.getvalue())) == (200, True)

    look("before the draw")
    drawn(case)
    look("before taking it")
    tamper("UPDATE quality_reviews SET drawn_at = drawn_at - interval '8 days'")
    form = Form(me, take(me), "Record and compare")
    look("while holding it")
    form.send(**ANSWER)
    assert QualityAnswer.objects.get().had_looked == shows_it


def test_a_case_seen_in_a_list_is_kept_for_others_for_a_week(underwriter, underwriter2, supervisor):
    review, me = drawn(approved(underwriter)), signed_in(underwriter2)
    a_week_ago = timezone.now() - timedelta(days=7)
    for _ in range(2):
        me.get("/?tab=closed")
        assert (list(reviewing.open_to(underwriter2)), list(reviewing.open_to(supervisor))) == (
            [],
            [review],
        )
        assert QualityGlimpse.objects.update(at=a_week_ago) == 1
    assert not answered(underwriter2).answer.had_looked


def test_a_decision_seen_on_the_operations_page_counts(underwriter, supervisor):
    review, me = drawn(approved(underwriter)), signed_in(supervisor)
    take(me)
    assert "Approve" in me.get(f"/operations/cases/{review.case_id}/").text
    assert answered(supervisor).answer.had_looked


def test_a_look_that_waits_for_the_cases_lock_counts(transactional_db, underwriter, underwriter2):
    case, me = approved(underwriter), signed_in(underwriter2)
    drawn(case)
    address = take(me)
    with locked(case):
        assert not parsed(me.get(address)).select("#looked")
        case_page(underwriter2, case)
    assert WaitingReading.objects.count() == 2
    assert answered(underwriter2).answer.had_looked


def test_the_comparison_is_closed_until_there_is_an_answer(underwriter, underwriter2, supervisor):
    review = drawn(approved(underwriter))
    address = f"/quality/{review.id}/"
    outsider = add_user("outsider", Role.UNDERWRITER)

    def readers():
        people = (underwriter, underwriter2, supervisor, outsider)
        return [each for each in people if parsed(signed_in(each).get(address)).select(".sides")]

    reviewing.take_next_review(underwriter2)
    assert readers() == []
    assert signed_in(underwriter2).post(f"{address}findings/").status_code == 404
    answered(underwriter2)
    assert readers() == [underwriter2, supervisor]
    assert signed_in(supervisor).post(f"{address}findings/", FINDING).status_code == 404
    reviewing.record_finding(review, underwriter2, **FINDING)
    assert readers() == [underwriter, underwriter2, supervisor]


def test_an_answer_and_its_findings_cannot_be_changed(underwriter, underwriter2):
    drawn(approved(underwriter))
    me = signed_in(underwriter2)
    address = take(me)
    for button, first, second in (
        ("Record and compare", ANSWER, {"choice": "approve", "rationale": "On reflection"}),
        ("Finish the review", FINDING, {"severity": "none", "text": "On reflection"}),
    ):
        tab, other_tab = Form(me, address, button), Form(me, address, button)
        assert [tab.send(**first).status_code for _ in range(2)] == [302, 302]
        refused = other_tab.send(**second)
        assert refused.status_code == 409
        assert "cannot be changed" in refused.text
        assert "On reflection" in refused.text
    assert QualityAnswer.objects.get().choice == "deny"
    assert QualityFinding.objects.get().severity == "serious"
    changes = {QualityAnswer: "choice", QualityFinding: "text", QualityReview: "group"}
    for model, name in changes.items():
        with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
            model.objects.update(**{name: "other"})


def test_a_slip_keeps_what_was_typed(underwriter, underwriter2):
    drawn(approved(underwriter))
    me = signed_in(underwriter2)
    address = take(me)
    refused = Form(me, address, "Record and compare").send(rationale="Half a thought")
    assert refused.status_code == 422
    assert "Half a thought" in refused.text
    assert not parsed(refused).select("#comparison")
    answered(underwriter2)
    refused = Form(me, address, "Finish the review").send(severity="minor")
    assert refused.status_code == 422
    assert "Say what the fault is." in refused.text


def test_an_answer_outlives_its_session_and_stays_blind(underwriter, underwriter2):
    drawn(approved(underwriter))
    me = signed_in(underwriter2)
    form = Form(me, take(me), "Record and compare")
    me.logout()
    sign_in = Form(me, form.send(**ANSWER).url, "Sign in")
    Form(me, sign_in.send(username="underwriter2", password=PASSWORD).url, "Send it now").send()
    answer = QualityAnswer.objects.get()
    assert (answer.rationale, answer.had_looked) == (ANSWER["rationale"], False)


def test_a_review_is_freed_by_handing_back_or_by_time(underwriter, underwriter2, supervisor):
    review, me = drawn(approved(underwriter)), signed_in(underwriter2)
    address = take(me)
    assert reviewing.take_next_review(supervisor) is None
    Form(me, address, "Hand it back").send()
    assert reviewing.take_next_review(underwriter2) is None

    away = signed_in(supervisor)
    form = Form(away, take(away), "Record and compare")
    QualityReview.objects.update(taken_at=timezone.now() - timedelta(days=4))
    assert reviewing.take_next_review(add_user("third", Role.UNDERWRITER)) == review
    assert form.send(**ANSWER).status_code == 409


def test_people_who_ask_together_get_one_each(transactional_db, underwriter, supervisor):
    for number in range(4):
        drawn(approved(underwriter, reference=f"Q-{number}", applicant_id=""))
    people = [supervisor, supervisor, add_user("other", Role.UNDERWRITER)]
    connection.close()
    first, again, other = at_once(reviewing.take_next_review, people)
    assert first == again != other
    assert QualityReview.objects.exclude(holder="").count() == 2


def test_its_text_is_in_the_examiner_file_and_not_in_what_is_exported(underwriter, underwriter2):
    case = approved(underwriter)
    drawn(case)
    finished(underwriter2)
    _, files = examiner_file(case.id, actor="compliance")
    record = json.loads(files["record.json"])
    assert record["chain_check"]["intact"]
    assert record["quality_findings"][0]["text"] == FINDING["text"]
    document = files["examiner-file.html"].decode()
    assert FINDING["text"] in document
    assert "owes &lt;b&gt;too" in document
    assert not re.search("Zebulon|Whitfield", str(list(case.events.values())))


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE quality_answers SET choice = 'approve'",
        "UPDATE quality_answers SET had_looked = true",
        "UPDATE quality_findings SET text = ''",
        "UPDATE quality_reviews SET share = 1",
        "DELETE FROM quality_findings",
    ],
)
def test_the_audit_check_finds_tampering(underwriter, underwriter2, sql):
    case = approved(underwriter)
    drawn(case)
    finished(underwriter2)
    assert verify_cases([case.id]) == []
    tamper(sql)
    [problem] = verify_cases([case.id])
    assert problem.what.startswith("quality_")


def test_a_review_left_unfinished_heads_the_list_however_old(underwriter, supervisor, monkeypatch):
    monkeypatch.setattr("reviews.quality.views.REVIEWS_LISTED", 3)
    for reference in ("UNFINISHED", "OLD", "NEWER", "NEWEST"):
        drawn(approved(underwriter, reference=reference, applicant_id=""))
        review = answered(supervisor)
        if reference != "UNFINISHED":
            reviewing.record_finding(review, supervisor, severity="none", text="")

    def listed(user):
        return text_of(parsed(signed_in(user).get("/quality/")), "[data-row]")

    assert listed(supervisor) == "UNFINISHED NEWEST NEWER"
    assert listed(underwriter) == "NEWEST NEWER OLD"
