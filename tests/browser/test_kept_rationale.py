from playwright.sync_api import expect

from tests.browser.steps import choose, poll_now
from tests.support.cases import assessed
from underwriting.cases import ownership


def test_a_rationale_is_still_shown_once_a_colleague_owns_the_case(
    visit, underwriter, underwriter2
):
    case = assessed()
    page = visit(underwriter, f"/cases/{case}/")
    choose(page, "approve", "Twenty minutes of <b>thought</b>.")
    ownership.claim(case.id, underwriter2)
    poll_now(page)
    expect(page.locator("#status")).to_contain_text("Your rationale is kept")
    page.click("#reload")
    expect(page.locator("#decision")).to_contain_text("belongs to underwriter2")
    expect(page.locator("#decision .typed")).to_have_text(
        "Twenty minutes of <b>thought</b>.", timeout=3000
    )
