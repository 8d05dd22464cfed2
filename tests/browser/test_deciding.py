"""Whole cases in Chromium, settled by a real worker."""

import threading
from decimal import Decimal

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.steps import choose, decide, poll_now, submit
from tests.support.cases import advance, assessed, do, in_days, reaches, take_in
from tests.support.worker import running_worker
from underwriting.embedded.samples import BORDERLINE, CLEAN, DECLINE, load_sample_lender
from underwriting.models import Decision, WorkerHealth
from underwriting.record.casefile import open_case


@pytest.fixture
def ready(policy, worker):
    def ready(application=CLEAN, **changes):
        return reaches(take_in(application, **changes), status="awaiting_review")

    return ready


def test_an_old_approval_loses_to_a_request_for_more_information(
    visit, ready, underwriter, underwriter2
):
    case = ready(BORDERLINE)
    first, second = (visit(user, f"/cases/{case}/") for user in (underwriter, underwriter2))
    choose(second, "approve", "Fine by me.")
    decide(first, "request_more_info")
    expect(first.locator("#decide")).to_contain_text("Round 2")
    expect(first.locator("#id_rationale")).to_have_value("")

    poll_now(second)
    expect(second.locator("#status")).to_contain_text("This case has moved on")
    submit(second)
    expect(second.locator("#status")).to_contain_text("underwriter asked for more information at")
    expect(second.locator("#id_rationale")).to_have_value("Fine by me.")
    for command in ("Asked for more information", "Rejected: approve", "Fine by me."):
        expect(second.locator("#timeline")).to_contain_text(command)

    decide(first, "approve")
    assert reaches(case, outcome="approved").round == 2
    expect(first.locator("[data-poll]")).to_have_count(0)


def test_a_clean_approval_takes_three_interactions(visit, ready, underwriter):
    case = ready()
    page = visit(underwriter)
    page.get_by_role("button", name="Next case").click()
    page.get_by_label("Approve", exact=True).click()
    page.get_by_role("button", name="Approve the loan").dblclick()  # still one command
    expect(page.get_by_role("heading", name="Approved")).to_be_visible()
    assert reaches(case, outcome="approved").commands.count() == 1


def test_a_denial_with_its_notice_takes_at_most_seven_interactions(
    visit, gateway, ready, underwriter
):
    load_sample_lender()
    gateway.reports["credit"]["serious_delinquencies"] = 2
    case = ready(serious_delinquencies=2)
    page = visit(underwriter)
    page.get_by_role("button", name="Next case").click()
    page.get_by_label("Deny").click()
    expect(page.locator("#id_rationale")).to_be_focused()
    page.keyboard.type(" Two accounts charged off.")
    page.get_by_role("button", name="Deny the loan").click()
    with page.expect_download():
        page.get_by_role("button", name="Issue and download").click()
    page.get_by_role("button", name="Mark sent").click()
    reaches(case, outcome="denied", notice_owed="", due_on=None)
    assert [reason["code"] for reason in Decision.objects.get().reasons] == ["delinquency"]


def test_a_denial_on_supplied_figures_takes_seven_interactions_and_no_scrolling(
    visit, ready, underwriter
):
    load_sample_lender()
    case = ready(DECLINE)
    page = visit(underwriter)

    def press(name):
        button = page.get_by_role("button", name=name)
        expect(button).to_be_in_viewport(ratio=1)
        button.click()

    press("Next case")
    page.get_by_label("Deny").click()
    press("Deny the loan")
    page.get_by_label("Key factors").fill("Serious delinquency")
    page.get_by_label("I checked the bureau, date and range").check()
    assert page.evaluate("scrollY") == 0
    with page.expect_download():
        press("Issue and download")
    press("Mark sent")
    reaches(case, outcome="denied", notice_owed="", due_on=None)
    assert "585" in case.commands.get().typed.rationale


def test_the_button_stays_in_view_below_the_whole_list_of_reasons(visit, underwriter):
    page = visit(underwriter, f"/cases/{assessed(credit_score=590)}/")
    page.get_by_label("Deny").click()
    expect(page.get_by_label("Bankruptcy", exact=True)).to_be_visible()
    page.evaluate("scrollTo(0, 0)")
    expect(page.get_by_role("button", name="Deny the loan")).to_be_in_viewport(ratio=1)


def test_a_suggested_denial_never_becomes_an_approvals_rationale(visit, underwriter):
    page = visit(underwriter, f"/cases/{assessed(DECLINE)}/")
    page.check("#action-deny")
    expect(page.locator("#id_rationale")).not_to_have_value("")
    page.check("#action-approve")
    expect(page.locator("#id_rationale")).to_have_value("")


@pytest.mark.parametrize(
    ("answer", "outcome"), [("accept_offer", "approved"), ("refuse_offer", "denied")]
)
def test_a_counteroffer_from_the_nearest_offer(visit, ready, underwriter, answer, outcome):
    case = ready(monthly_debt=Decimal(4600))
    offer = case.reviews.get().offer
    page = visit(underwriter, f"/cases/{case}/")
    page.get_by_role("button", name="Fill in a counteroffer").click()
    expect(page.locator("#action-counteroffer")).to_be_checked()
    decide(page, "counteroffer")
    decide(page, answer)
    assert reaches(case, outcome=outcome).decisions.get().terms == offer.terms


def test_asking_the_applicant_a_reply_and_a_withdrawal(visit, ready, underwriter):
    case = ready()
    page = visit(underwriter, f"/cases/{case}/")
    page.keyboard.press("p")
    page.get_by_label("Items needed").fill("Two pay stubs")
    decide(page, "ask_applicant")
    expect(page.locator("#decision")).to_contain_text("Two pay stubs")
    decide(page, "record_reply")
    expect(page.locator(".changes")).to_contain_text("Nothing changed")
    decide(page, "withdraw")
    reaches(case, outcome="withdrawn", round=2)


def test_a_second_signature(visit, ready, underwriter, supervisor):
    case = ready(DECLINE)
    maker = visit(underwriter, f"/cases/{case}/")
    maker.keyboard.press("a")
    expect(maker.locator("#trial-approve .banner")).to_be_visible()
    decide(maker, "approve")
    expect(maker.locator("#action-countersign")).to_have_count(0)
    checker = visit(supervisor, "/?tab=signature")
    checker.keyboard.press("j")
    checker.keyboard.press("Enter")
    decide(checker, "countersign")
    assert reaches(case, outcome="approved").decisions.get().countersigned_by == "supervisor"


def test_a_submit_on_a_case_that_was_reassigned_away(
    visit, ready, underwriter, underwriter2, supervisor
):
    case = ready()
    page = visit(underwriter, f"/cases/{case}/")
    page.get_by_role("button", name="Claim").click()
    expect(page.get_by_role("button", name="Release")).to_be_visible()
    choose(page, "approve", "Mine to approve.")
    boss = visit(supervisor, f"/cases/{case}/")
    boss.get_by_label("New owner").select_option("underwriter2")
    boss.get_by_role("button", name="Reassign").click()
    reaches(case, owner="underwriter2")
    submit(page)
    expect(page.locator("#status")).to_contain_text("This case belongs to underwriter2")
    expect(page.locator("#status")).to_contain_text("supervisor reassigned it at")
    expect(page.locator("#id_rationale")).to_have_value("Mine to approve.")
    decide(boss, "cancel")
    assert not reaches(case, status="cancelled").decisions.exists()


def test_evidence_appears_as_it_comes_and_a_blocked_case_can_be_taken(
    visit, gateway, worker, underwriter
):
    asked = threading.Event()
    gateway.before["income"] = lambda: asked.wait(30) and (403, {}, {})
    case = take_in()
    page = visit(underwriter, f"/cases/{case}/")
    expect(page.locator("#evidence")).to_contain_text("Loopback bureau")
    expect(page.get_by_role("heading", name="The agent is working")).to_be_visible()
    asked.set()
    decide(page, "take")
    expect(page.locator("#assessment")).to_contain_text("Missing evidence: income check")
    expect(page.locator("#action-approve")).to_be_visible()


def test_a_command_waits_safely_for_a_worker(visit, temporal, underwriter):
    with running_worker():
        case = reaches(take_in(), status="awaiting_review")
    WorkerHealth.objects.all().delete()
    page = visit(underwriter, f"/cases/{case}/")
    choose(page, "approve")
    submit(page)
    expect(page.locator("#status")).to_contain_text("safe, and waiting")
    with running_worker():
        expect(page.locator("#status")).to_contain_text("You approved the loan")


@pytest.mark.parametrize(
    ("action", "details", "ending"),
    [
        ("ask_applicant", {"items": ["Pay stub"]}, "Incomplete"),
        ("counteroffer", {"amount": 9000, "term_months": 36, "reasons": ["delinquency"]}, "Denied"),
    ],
)
def test_silence_ends_a_wait_under_an_open_page(visit, underwriter, action, details, ending):
    case = assessed()
    do(case, underwriter, action, respond_by=in_days(1), **details)
    page = visit(underwriter, f"/cases/{case}/")
    with open_case(case.id) as file:
        file.case.wake_at = timezone.now()
    advance(case)
    poll_now(page)
    page.get_by_role("link", name="Load the case as it is now").click()
    expect(page.get_by_role("heading", name=ending, exact=True)).to_be_visible()
    expect(page.get_by_role("heading", name="Adverse action notice to send")).to_be_visible()
