import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.steps import poll_now, sign_in
from tests.notices.letters import asked, denied, enter, read
from tests.support.browser import assert_accessible
from underwriting.embedded.samples import load_sample_lender


def test_a_denials_notice_takes_four_interactions_without_scripts(visit, underwriter):
    load_sample_lender()
    case = denied(underwriter)
    page = visit(underwriter, f"/cases/{case}/", java_script_enabled=False)
    checked = visit(underwriter)  # axe needs scripts

    def check_the_notices_page():
        checked.goto(f"/cases/{case}/notices/")
        assert_accessible(checked)

    check_the_notices_page()
    page.get_by_label("Key factors behind the score of 585").fill("Serious delinquency")
    page.get_by_label("I checked the bureau, date and range").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Issue and download").click()
    assert download.value.path().read_bytes() == case.notices.get().pdf
    check_the_notices_page()
    page.get_by_role("button", name="Mark sent").click()
    page.get_by_text("marked sent").wait_for()
    check_the_notices_page()

    notice = case.notices.get()
    assert (notice.sent_on, notice.sent_method) == (timezone.localdate(), "mail")
    assert "Example Credit Bureau" in read(notice.pdf)


@pytest.mark.parametrize("corrected_meanwhile", [False, True])
def test_typed_facts_outlast_a_refresh_that_finds_the_session_ended(
    visit, underwriter, supervisor, corrected_meanwhile
):
    load_sample_lender()
    mine, theirs = "1 My Way\nReno, NV 89501", "9 Their Road\nReno, NV 89501"
    case = asked(underwriter)
    page = visit(underwriter, f"/cases/{case}/")
    page.get_by_text("correct the address").click()
    page.fill("[name=address]", mine)
    page.context.clear_cookies(name="sessionid")
    poll_now(page)
    if corrected_meanwhile:
        enter(case, supervisor, address=theirs)
    sign_in(page, underwriter)

    expect(page.locator("[name=address]")).to_have_value(mine)
    with page.expect_navigation():
        page.get_by_role("button", name="Preview").click()
    expect(page.locator("#conflict")).to_have_count(int(corrected_meanwhile))
    stored = case.applicants.get().address
    assert stored == (theirs if corrected_meanwhile else mine)
