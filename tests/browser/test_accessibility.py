"""axe-core finds nothing."""

from playwright.sync_api import expect

from tests.browser.steps import choose, submit
from tests.support.browser import assert_accessible
from tests.support.cases import assessed, do, in_days, take_in
from underwriting.embedded.samples import BORDERLINE, DECLINE
from underwriting.models import Case


def test_the_queue_and_the_case_page(visit, underwriter, supervisor):
    do(assessed(DECLINE, received_on=in_days(-40)), underwriter, "approve")
    do(assessed(), underwriter, "deny", reasons=["delinquency"])
    take_in(reference="GATHERING")
    case = assessed(BORDERLINE, received_on=in_days(-27))
    page = visit(supervisor, "/?tab=open")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert_accessible(page)
    for path in (
        *("/?tab=open", "/?q=nobody", "/cases/SAMPLE-DECLINE/", "/cases/SAMPLE-CLEAN/"),
        *("/cases/GATHERING/", f"/cases/{case}/before/5/", f"/cases/{case}/?action=counteroffer"),
    ):
        page.goto(path)
        assert_accessible(page)
    choose(page, "request_more_info")
    page.get_by_text("Correct a figure").click()
    page.fill("#id_correct_monthly_debt", "much")
    submit(page)
    expect(page.locator("#status")).to_contain_text("Nothing was saved")
    assert_accessible(page)


def test_sign_in_errors_and_intake(visit, underwriter, engineer):
    assert_accessible(visit(None))
    assert_accessible(visit(engineer, "/cases/new/"))
    page = visit(underwriter, "/cases/NONE/")
    assert_accessible(page)
    page.goto("/cases/new/")
    page.get_by_role("button", name="Enter the application").click()
    expect(page.get_by_role("link", name="Applicant name")).to_be_visible()
    assert_accessible(page)

    page.goto("/cases/upload/")
    content = (
        b"reference,applicant_name,amount,purpose,stated_annual_income\n"
        b"A-1,Ada Quill,9000,medical,50000\nA-2,Bo Reed,lots,medical,50000\n"
    )
    page.set_input_files("#id_file", {"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Check the file").click()
    expect(page.locator("#preview")).to_contain_text("1 with errors")
    assert_accessible(page)
    page.get_by_role("button", name="Import only the 1 good row").click()
    expect(page.get_by_text("Imported 1 application.")).to_be_visible()
    assert Case.objects.get().reference == "A-1"


def test_the_pages_for_a_stale_form_and_a_server_error(visit, underwriter, monkeypatch):
    page = visit(underwriter)
    page.context.clear_cookies(name="csrftoken")
    page.get_by_role("button", name="Next case").click()
    expect(page.get_by_role("heading", name="Not saved yet")).to_be_visible()
    assert_accessible(page)
    page.context.clear_cookies(name="csrftoken")
    page.get_by_role("button", name="Sign out").click()  # a form that is not offered again
    expect(page.get_by_role("heading", name="That form was out of date")).to_be_visible()
    assert_accessible(page)

    monkeypatch.setattr("reviews.case.views.opened_by", lambda user, reference: 1 / 0)
    assert page.goto("/cases/ANY/").status == 500
    expect(page.get_by_role("heading", name="Something went wrong on our side")).to_be_visible()
    assert_accessible(page)
