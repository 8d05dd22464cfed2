from playwright.sync_api import expect

from tests.notices.letters import approved, countered
from tests.support.browser import assert_accessible
from tests.support.cases import assessed, in_days


def test_a_supervisor_reads_the_page_and_opens_a_column(visit, supervisor, underwriter):
    approved(underwriter, late_payments=1)
    countered(underwriter)
    assessed(reference="OVERDUE", received_on=in_days(-31))
    page = visit(supervisor)
    page.get_by_role("link", name="Team").click()
    expect(page.get_by_role("heading", name="Rules that refer most")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="By days left to the legal deadline, Late: 1").click()
    expect(page.locator("[data-row]")).to_have_text(["OVERDUE"])
    assert_accessible(page)
