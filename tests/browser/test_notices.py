from django.utils import timezone

from tests.notices.letters import denied, read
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
