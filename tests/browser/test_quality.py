"""A quality review from start to finish, on pages where axe-core finds nothing."""

from playwright.sync_api import expect

from tests.notices.letters import denied
from tests.support.browser import assert_accessible
from tests.support.cases import assessed
from tests.support.documents.on_case import stub
from tests.support.quality import drawn
from underwriting.cases.documents.keeping import add_document
from underwriting.embedded.samples import DECLINE
from underwriting.models import QualityFinding


def test_answering_comparing_and_reporting(visit, underwriter, underwriter2, compliance):
    case = assessed(DECLINE)
    add_document(case.id, "stub.pdf", stub(), actor="underwriter")
    drawn(denied(underwriter, case))
    page = visit(underwriter2, "/quality/")
    assert_accessible(page)
    page.get_by_role("button", name="Next review").click()
    page.get_by_label("Why").fill("The debts can be carried.")
    page.get_by_role("button", name="Record and compare").click()
    expect(page.get_by_text("Nothing was saved.")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Approve", exact=True).check()
    page.get_by_role("button", name="Record and compare").click()
    expect(page.locator("#comparison")).to_contain_text("The debts can be carried.")
    assert_accessible(page)
    page.get_by_label("Nothing wrong").check()
    page.get_by_role("button", name="Finish the review").click()
    expect(page.get_by_role("button", name="Next review")).to_be_visible()
    assert QualityFinding.objects.get().severity == "none"

    page = visit(compliance)
    for path in ("/quality/", "/admin/reports/quality/"):
        page.goto(path)
        assert_accessible(page)
    shares = "/admin/underwriting/qualityshares/1/change/"
    page.goto(shares)
    # axe-core copies the styles that an admin form imports into the page, which the CSP refuses.
    assert_accessible(visit(compliance, shares, bypass_csp=True))
