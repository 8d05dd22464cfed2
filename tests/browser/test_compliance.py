from playwright.sync_api import expect

from tests.support.audit import storied_case
from tests.support.browser import assert_accessible
from tests.support.cases import advance, assessed
from tests.support.record import add_user
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.models import PolicyDraft, Role


def test_two_people_draft_backtest_and_publish_a_policy(visit, compliance):
    waiting = assessed(reference="WAITING")
    author = visit(compliance, "/admin/")
    author.get_by_role("link", name="New draft").click()
    author.get_by_label("Debt consolidation: Approve from score").fill("800")
    dti = author.get_by_label("Debt consolidation: Approve up to DTI")
    dti.fill("0.43")
    author.get_by_label("Reason for the change").fill("Losses are up.")
    author.get_by_role("button", name="Save draft").click()
    expect(dti).to_have_accessible_description(
        "This is a percentage, so write 43%, or 0.43% if you mean that."
    )
    assert_accessible(author)
    dti.fill("43")
    author.get_by_role("button", name="Save draft").click()
    expect(author.get_by_role("row", name="Approve from score 690 800")).to_be_visible()
    expect(author.get_by_text("a second person must publish it")).to_be_visible()
    expect(author.get_by_role("button", name="Publish")).to_have_count(0)

    author.get_by_role("button", name="Run backtest").click()
    expect(author.locator("#open")).to_contain_text("1 of 1 would change")
    expect(author.get_by_role("row", name="WAITING")).to_contain_text("Refer")
    expect(author.locator("#open [role=img] rect.refer").first).to_be_visible()
    assert_accessible(author)

    second = visit(add_user("second", Role.COMPLIANCE), "/admin/")
    second.get_by_role("link", name=f"Policy draft {PolicyDraft.objects.get().pk}").click()
    assert_accessible(second)
    second.get_by_role("button", name="Publish").click()
    expect(second.get_by_text("Policy version 2 is now in force.")).to_be_visible()
    assert_accessible(second)

    advance(waiting)
    assessed(reference="LATER")
    for reference, version, advice in (("WAITING", 1, "Approve"), ("LATER", 2, "Refer")):
        second.goto("/admin/underwriting/case/")
        second.get_by_role("link", name=reference, exact=True).click()
        expect(second.locator("dt:text-is('Policy version') + dd")).to_have_text(str(version))
        expect(second.locator("dt:text-is('Recommendation') + dd")).to_have_text(advice)
    second.goto("/cases/WAITING/")
    expect(second.get_by_text("newer policy")).to_be_visible()


def test_the_record_pages_and_the_examiner_file_are_accessible(
    visit, compliance, underwriter, underwriter2
):
    case = storied_case(underwriter, underwriter2)
    page = visit(compliance, "/admin/")
    assert_accessible(page)
    for path in ("reports/notices", "underwriting/event", f"underwriting/case/{case.id}/change"):
        page.goto(f"/admin/{path}/")
        assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download examiner file").click()
    assert download.value.suggested_filename.startswith("examiner-LN-7-")

    page.goto("about:blank")
    page.set_content(examiner_file(case.id, actor="a")[1]["examiner-file.html"].decode())
    assert_accessible(page)
