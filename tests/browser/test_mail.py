from playwright.sync_api import expect

from tests.mail.steps import ISSUE, MARK_SENT, approvals
from tests.notices.letters import denied, enter, read
from tests.support.browser import assert_accessible
from underwriting.embedded.samples import load_sample_lender
from underwriting.models import Notice


def test_the_days_mail_takes_three_clicks(visit, underwriter):
    load_sample_lender()
    corrected, *_ = approvals(underwriter, 3)
    denied(underwriter)
    page = visit(underwriter)
    page.get_by_role("link", name="Mail", exact=True).click()
    expect(page.locator("#lacking")).to_contain_text("key factors")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name=ISSUE).click()
    assert read(download.value.path().read_bytes()).count("Notice of approval") == 3
    assert_accessible(page)
    enter(corrected, underwriter, address="9 Right Road\nReno, NV 89501")
    page.get_by_role("button", name=MARK_SENT).click()
    expect(page.locator("#held-back")).to_contain_text("LN-001")
    assert_accessible(page)

    sent = Notice.objects.exclude(sent_on=None)
    assert sorted(notice.case.reference for notice in sent) == ["LN-002", "LN-003"]
