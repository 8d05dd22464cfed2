"""Whatever happens around it, what a person has typed is kept and sent once."""

from playwright.sync_api import expect

from tests.browser.steps import choose, poll_now, submit
from tests.support.cases import advance, assessed, do, in_days
from tests.support.record import PASSWORD
from underwriting.cases import ownership
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import Command


def test_polls_disturb_neither_typing_nor_focus(visit, underwriter, underwriter2):
    case = assessed()
    page = visit(underwriter, f"/cases/{case}/")
    page.click("#id_rationale")
    for word in ("and ", "calm ", "end"):
        page.keyboard.type(word)
        ownership.add_note(case.id, underwriter2, f"Meanwhile {word}")
        poll_now(page)
        expect(page.locator("#timeline").get_by_text(f"Meanwhile {word}")).to_have_count(1)
    expect(page.locator("#id_rationale")).to_have_value("and calm end")
    expect(page.locator("#id_rationale")).to_be_focused()
    expect(page.locator("[name=action]:checked")).to_have_count(0)


def test_only_a_visible_tab_polls(visit, underwriter):
    page, polls = visit(underwriter), []
    page.clock.install()
    page.goto(f"/cases/{assessed()}/")
    page.on("request", lambda sent: "/poll/" in sent.url and polls.append(sent.headers["x-poll"]))
    hide = "value => { Object.defineProperty(document, 'hidden', {value, configurable: true}) }"
    page.clock.run_for(200)  # the page starts counting towards its first poll
    page.evaluate(hide, True)
    page.clock.run_for(25_000)
    assert not polls
    page.evaluate(hide, False)
    with page.expect_response("**/poll/**"):
        page.clock.run_for(200)
    assert polls == ["1"]


def test_a_draft_survives_a_refresh_and_an_expired_sign_in(visit, underwriter):
    page = visit(underwriter, f"/cases/{assessed(BORDERLINE)}/")
    choose(page, "deny", "Half a thought")
    page.uncheck("#reason-delinquency")
    page.fill("#note", "Half a note")
    page.reload()
    expect(page.locator("#action-deny")).to_be_checked()
    page.context.clear_cookies(name="sessionid")
    submit(page)
    page.get_by_label("Username").fill("underwriter")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#id_rationale")).to_have_value("Half a thought")
    expect(page.locator("#reason-delinquency")).not_to_be_checked()
    expect(page.locator("#note")).to_have_value("Half a note")
    assert not Command.objects.exists()


def test_a_new_round_keeps_the_words_of_a_draft_but_not_its_choice(visit, underwriter):
    case = assessed()
    page = visit(underwriter, f"/cases/{case}/")
    choose(page, "approve", "About round one")
    do(case, underwriter, "request_more_info")
    poll_now(page)
    reload = page.get_by_role("link", name="Load the case as it is now")
    expect(reload).to_be_visible()
    expect(page.locator("#id_review_id")).to_have_value(f"{case.id}:r1")
    reload.click()
    expect(page.locator("#old-draft")).to_be_visible()
    expect(page.locator("#id_rationale")).to_have_value("About round one")
    expect(page.locator("[name=action]:checked")).to_have_count(0)


def test_a_lost_answer_is_asked_for_again_under_the_same_id(visit, underwriter):
    page = visit(underwriter, f"/cases/{assessed()}/")

    def lose_the_answer(route):
        assert route.fetch().status == 202
        route.abort()

    page.route("**/commands/", lose_the_answer, times=1)
    choose(page, "approve")
    submit(page)
    expect(page.locator("#trouble")).to_contain_text("we are checking")
    expect(page.locator("#status")).to_contain_text("safe, and waiting")
    expect(page.locator("#trouble")).to_be_hidden()
    assert Command.objects.get().status == "pending"


def test_a_mistake_is_pointed_at_and_can_be_mended(visit, underwriter):
    case = assessed(BORDERLINE)
    page = visit(underwriter, f"/cases/{case}/")
    page.fill("#what_if_amount", "10,000")
    page.fill("#what_if_term_months", "36")
    expect(page.locator("#what-if-trial")).to_contain_text("$329.76")
    choose(page, "counteroffer")
    page.fill("#id_amount", "lots")
    submit(page)
    expect(page.locator("#id_amount")).to_have_attribute("aria-invalid", "true")
    page.fill("#id_amount", "9000")
    page.fill("#id_respond_by", str(in_days(90)))
    submit(page)
    expect(page.locator("#status")).to_contain_text("between 1 and 60 days")
    page.fill("#id_respond_by", str(in_days(9)))
    submit(page)
    expect(page.locator("#status")).to_contain_text("safe, and waiting")
    assert [c.status for c in case.commands.order_by("submitted_at")] == ["rejected", "pending"]


def test_a_form_from_before_another_sign_in_says_what_to_do(visit, underwriter):
    page = visit(underwriter, f"/cases/{assessed()}/")
    choose(page, "approve", "Still here")
    page.context.clear_cookies(name="csrftoken")
    submit(page)
    expect(page.locator("#trouble")).to_contain_text("Reload the page")
    expect(page.locator("#id_rationale")).to_have_value("Still here")


def test_the_forms_work_without_javascript(visit, underwriter):
    case = assessed(BORDERLINE)
    page = visit(underwriter, java_script_enabled=False)
    page.get_by_role("button", name="Next case").click()
    page.fill("#note", "Rang the applicant.")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator("#timeline")).to_contain_text("Rang the applicant.")
    page.fill("#what_if_amount", "10000")
    page.get_by_role("button", name="Fill in a counteroffer").click()
    page.get_by_role("button", name="Make the counteroffer").click()
    expect(page.locator("#status")).to_contain_text("Give your reason")
    page.fill("#id_rationale", "A smaller loan is affordable.")
    submit(page)
    expect(page.locator("#status")).to_contain_text("safe, and waiting")
    advance(case)
    page.get_by_role("link", name="See the result").click()
    expect(page.locator("#status")).to_contain_text("You made a counteroffer")
    assert case.decisions.get().amount == 10_000
