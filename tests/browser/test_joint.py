"""An underwriter with a couple's credit report."""

from playwright.sync_api import expect

from tests.browser.steps import decide
from tests.joint.steps import ORDERED, report_on_both
from tests.notices.letters import read
from tests.support.browser import assert_accessible
from tests.support.cases import in_days, reaches, take_in
from underwriting.embedded.samples import load_sample_lender


def test_ticking_two_cards_lowers_dti_and_the_loan_is_approved(visit, underwriter, bureau, worker):
    report_on_both(bureau)
    case = reaches(take_in(ORDERED), status="awaiting_review")
    page = visit(underwriter, f"/cases/{case}/")
    expect(page.locator("#credit-report tr", has_text="Harbor Auto")).to_contain_text("Both")
    expect(page.locator("#rule-dti")).to_contain_text("48.03%")

    page.check("#action-request_more_info")
    page.click("#payoffs summary")
    page.get_by_label("Juniper Bank Card").check()
    page.get_by_label("Tamarack Card").check()
    assert_accessible(page)
    decide(page, "request_more_info")
    expect(page.locator("#rule-dti")).to_contain_text("40.53%")
    decide(page, "approve")
    reaches(case, outcome="approved")


def test_a_joint_denial_gives_two_letters_with_nothing_typed(visit, underwriter, bureau, worker):
    load_sample_lender()
    report_on_both(bureau, scores=(571, 588, 579), bankruptcies=[in_days(-900)])
    case = reaches(take_in(ORDERED), status="awaiting_review")
    page = visit(underwriter, f"/cases/{case}/")
    page.check("#action-deny")
    page.click("#submit-deny")

    letters = []
    for panel in ("#notices", "#notices-2"):
        with page.expect_download() as download:
            page.locator(panel).get_by_text("Issue and download").click()
        letters.append(read(download.value.path().read_bytes()))
    assert_accessible(page)
    hers, his = ("Imogen Valcourt", "score 755"), ("Teo Brandvold", "score 579")
    for letter, own, others in zip(letters, (hers, his), (his, hers), strict=True):
        assert all(words in letter for words in (*own, "Bankruptcy", "TransUnion"))
        assert not any(words in letter for words in others)

    page.locator("#notices").get_by_text("Mark sent").click()
    expect(page.locator("#notices-title")).to_have_text("Notices to Imogen Valcourt")
    assert reaches(case, notice_owed="adverse_action").due_on
    page.locator("#notices-2").get_by_text("Mark sent").click()
    reaches(case, notice_owed="", due_on=None)
