from decimal import Decimal

import pytest

from tests.agent.steps import reviewed
from tests.support.cases import assessed, do, in_days, send, take_in
from tests.support.model import calls, submits
from tests.support.pages import HTMX, case_page, parsed, signed_in, text_of
from underwriting.cases import ownership
from underwriting.cases.actions import ACTIONS
from underwriting.cases.assessment import Advice, check_policy, open_review, pin_policy
from underwriting.cases.lifecycle import resume
from underwriting.embedded.samples import BORDERLINE, DECLINE
from underwriting.evidence.gathering import record_report
from underwriting.evidence.supplied import SuppliedFigures
from underwriting.lending.evidence import CreditReport
from underwriting.models import EventKind, MemoSource, Status, Tool
from underwriting.policy.versions import publish, starter_policy
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.usefixtures("policy")

IN_REVIEW = [
    "approve",
    "deny",
    "approve_with_conditions",
    "counteroffer",
    "request_more_info",
    "set_rate",
    "ask_applicant",
    "withdraw",
]


def actions(page):
    return [radio["value"] for radio in page.select("input[name=action]")]


def reviewed_with(advice, **credit):
    case = take_in()
    with open_case(case.id) as file:
        resume(file)
        report = CreditReport(source="A bureau", as_of=case.created_at, **credit)
        record_report(file, f"{case.review_id}:credit", report)
        SuppliedFigures.next_call(file, Tool.INCOME)
        open_review(file, check_policy(file, pin_policy(file)), advice)
    return file.case


def test_each_rule_has_its_result_actual_threshold_and_source(underwriter):
    page = case_page(underwriter, assessed(BORDERLINE))
    assert text_of(page, "#rule-credit_score > *") == (
        "Credit score Refer 665 690 or more; decline below 620 Supplied with the application"
    )
    gauge = page.select_one("#rule-dti svg")
    refers, declines = (float(rect["x"][:-1]) for rect in gauge.select("[x]"))
    assert refers < float(gauge.circle["cx"][:-1]) < declines


def test_the_form_offers_what_each_person_may_do(underwriter, underwriter2, supervisor, compliance):
    case = assessed()
    assert actions(case_page(underwriter, case)) == IN_REVIEW
    assert actions(case_page(supervisor, case)) == [*IN_REVIEW, "cancel"]
    assert not case_page(compliance, case).select("main form")
    ownership.claim(case.id, underwriter)
    others = case_page(underwriter2, case)
    assert not actions(others)
    assert "belongs to underwriter" in text_of(others, "#decision")


def test_denial_reasons_are_proposed_and_a_second_signature_is_foretold(underwriter):
    page = case_page(underwriter, assessed(DECLINE))
    ticked = [box["value"] for box in page.select("[name=reasons][checked]")]
    assert ticked == ["excessive_obligations", "delinquency"]
    assert "against a recommendation to decline" in text_of(page, "#trial-approve")
    assert not page.select("[name=action][checked]")
    assert not page.select_one("#action-approve")["data-suggests"]


def test_a_memo_s_figures_link_to_their_evidence_or_are_flagged(underwriter):
    memo = "Score 785, debt $1,100.\n\nSavings of <$9,000>; $25,000 at $824.40."
    figures = [
        {"start": memo.index(text), "end": memo.index(text) + len(text), "evidence": evidence}
        for text, evidence in [
            ("785", "credit_score"),
            ("$1,100", "monthly_debt"),
            ("$9,000", ""),
            ("$25,000", "terms"),
            ("$824.40", "monthly_payment"),
        ]
    ]
    advice = Advice("refer", memo, MemoSource.MODEL, "A guard stepped in.", figures)
    page = case_page(underwriter, reviewed_with(advice, credit_score=785, monthly_debt=1100))
    links = page.select(".memo a")
    assert len(links) == 4
    assert all(link.text in page.select_one(link["href"]).parent.text for link in links)
    assert "of <$9,000 (not in the evidence)>;" in text_of(page, ".memo")
    assert "Written by the model A guard stepped in." in text_of(page, "#assessment")


def test_a_fraud_alert_and_a_contradiction_come_first(underwriter):
    advice = Advice("refer", "", MemoSource.NONE, "The model did not answer.")
    case = reviewed_with(advice, credit_score=640, fraud_alert=True)
    page = case_page(underwriter, case)
    assert "785 supplied, 640 from A bureau" in text_of(page, "#assessment > .banner")
    assert actions(page)[:2] == ["verify_identity", "deny"]
    do(case, underwriter, "verify_identity")
    assert actions(case_page(underwriter, case)) == IN_REVIEW


def test_a_round_shows_what_changed_or_that_nothing_did(underwriter):
    case = assessed(BORDERLINE)
    do(case, underwriter, "request_more_info")
    assert "Nothing changed" in text_of(case_page(underwriter, case), ".changes")
    do(case, underwriter, "request_more_info", adjustments={"corrections": {"credit_score": 700}})
    page = case_page(underwriter, case)
    assert "Credit score: 665 → 700" in text_of(page, ".changes")
    assert "700 was 665" in text_of(page, "#rule-credit_score")
    assert "figures that you corrected" in text_of(page, "#trial-approve")


def test_a_newer_policy_says_what_it_would_recommend(underwriter):
    case = assessed()
    stricter = starter_policy().model_copy(update={"max_amount": Decimal(20_000)})
    publish(stricter, source="test", author="a", published_by="b")
    page = case_page(underwriter, case)
    assert "Version 2 would recommend Refer" in text_of(page, "#assessment")
    assert "reassess" in actions(page)


def test_a_newer_policy_is_tried_on_the_terms_that_a_reassessment_would_use(underwriter):
    case = assessed()
    do(case, underwriter, "request_more_info", adjustments={"amount": 15_000})
    stricter = starter_policy().model_copy(update={"max_amount": Decimal(20_000)})
    publish(stricter, source="test", author="a", published_by="b")
    foretold = text_of(case_page(underwriter, case), "#assessment")
    do(case, underwriter, "reassess")
    assert (case.policy_version_id, case.recommendation) == (2, "refer")
    assert "Version 2 would recommend Refer" in foretold


def test_the_timeline_shows_the_tools_that_a_model_called(underwriter, model):
    model.script = [
        calls("try_terms", {"amount": 10_000, "term_months": 60}),
        submits(
            "refer", "A <b>thin</b> margin. The payment would be {tried_10000_60.monthly_payment}."
        ),
    ]
    page = case_page(underwriter, reviewed().case)
    said = text_of(page, "details :is(dt, dd)")
    assert 'Called try_terms {"amount": 10000, "term_months": 60}' in said
    assert 'Called submit_recommendation {"recommendation": "refer", "memo": "A <b>thin' in said
    assert "Monthly payment: $219.93" in text_of(page, page.select_one(".memo a")["href"])


def test_cases_of_the_same_applicant_are_linked(underwriter):
    take_in(reference="EARLIER", applicant_id="C-1")
    take_in(reference="STRANGER", applicant_id="C-2")
    page = case_page(underwriter, take_in(applicant_id="C-1"))
    assert text_of(page, "#evidence dd p a") == "EARLIER"


def test_what_if_works_out_other_terms(underwriter):
    client, url = signed_in(underwriter), f"/cases/{assessed(BORDERLINE)}/what-if/"
    assert "$329.76" in client.get(url, {"amount": "$10,000", "term_months": 36}).text
    assert "above your limit" in client.get(url, {"amount": 60_000, "term_months": 36}).text
    assert "too small" in client.get(url, {"amount": 1, "term_months": 0}).text


def test_opening_is_audited_and_polling_is_cheap(underwriter, django_assert_num_queries):
    case, client = assessed(), signed_in(underwriter)
    seen = parsed(client.get(f"/cases/{case}/")).select_one("#seen")["value"]
    with django_assert_num_queries(3):
        polled = client.get(f"/cases/{case}/poll/", {"seen": seen}, headers={"X-Poll": "1"})
    assert polled.status_code == 204
    send(case, underwriter, "approve")
    assert client.get(f"/cases/{case}/poll/", {"seen": seen}).status_code == 200
    assert case.events.filter(kind=EventKind.VIEWED).count() == 1
    client.get(f"/cases/{case}/poll/", {"seen": "from no page"})
    assert case.events.filter(kind=EventKind.VIEWED).count() == 2


def test_polling_stops_when_the_case_ends(underwriter):
    case = assessed()
    do(case, underwriter, "ask_applicant", items=["Pay stub"], respond_by=in_days(3))
    assert case_page(underwriter, case).select("[data-poll]")
    do(case, underwriter, "withdraw")
    assert not case_page(underwriter, case).select("[data-poll]")


def test_fifty_rounds_can_all_be_read_a_stretch_at_a_time(
    underwriter, django_assert_max_num_queries
):
    case, client = assessed(), signed_in(underwriter)
    for number in range(49):
        do(case, underwriter, "request_more_info", rationale=f"Question {number}.")
    with django_assert_max_num_queries(35):
        page = parsed(client.get(f"/cases/{case}/"))
    assert len(page.select("#timeline li")) == 31
    read = text_of(page, "#timeline")
    while more := page.select_one("#earlier"):
        page = parsed(client.get(more["href"], headers=HTMX))
        read += text_of(page, "li")
    assert all(read.count(f"Round {number} ready") == 1 for number in range(1, 51))
    assert read.endswith("Application received")


def test_a_figure_that_is_unknown_is_not_held_against_the_applicant(client, policy, underwriter):
    case = assessed(late_payments=None)
    client.force_login(underwriter)
    page = client.get(f"/cases/{case}/").text
    assert "get the missing figures" in page
    assert "how recent the late payments" not in page
    assert "Does not meet policy" not in page


@pytest.mark.parametrize(("debt", "shown"), [("4125.61", "45.0001%"), ("5225.61", "55.0001%")])
def test_a_dti_just_over_a_limit_never_reads_as_the_limit(underwriter, supervisor, debt, shown):
    case = assessed(monthly_debt=Decimal(debt))
    assert shown in text_of(parsed(signed_in(underwriter).get("/")), "tbody td")
    assert f"{shown[:2]}.000091%" in text_of(case_page(underwriter, case), "#timeline")

    underwriter.lending_limit = 0
    underwriter.save()
    proposal = do(case, underwriter, "approve")
    waiting = text_of(case_page(supervisor, case), "[aria-labelledby=proposal-title]")
    assert f"DTI {shown}" in waiting

    do(case, supervisor, "countersign", proposal_id=proposal.id)
    decided = text_of(case_page(supervisor, case), "[aria-labelledby=outcome-title]")
    assert f"DTI {shown}" in decided


def test_the_style_sheet_has_a_rule_for_every_place_in_the_list_of_actions(settings):
    listed = [action for action in ACTIONS.values() if not action.has_own_page]
    most = max(sum(status in each.statuses for each in listed) for status in Status)
    styles = (settings.ASSETS / "static" / "case" / "case.css").read_text()
    assert f'[data-for~="{most}"]' in styles
