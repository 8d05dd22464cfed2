from dataclasses import replace
from datetime import date

from playwright.sync_api import expect

from tests.browser.steps import decide
from tests.bureau.steps import APPLICATION, report_on
from tests.support.browser import assert_accessible
from tests.support.cases import reaches, take_in
from underwriting.embedded.synthetic_reports import DEBTS, FROZEN


def test_an_underwriter_attaches_a_report_reads_it_and_decides(visit, underwriter, bureau, worker):
    bureau.after["Submit"] = lambda: (502, b"", {})
    case = reaches(take_in(APPLICATION), blocked_on="credit_order")
    page = visit(underwriter, f"/cases/{case}/")
    page.click("text=Attach a report that was already pulled")
    late = replace(DEBTS[1], creditor="JUNIPER BK", payment=None, lates=(2, 0, 0))
    inquiries = [("Harbor Auto Finance", date(2024, 5, 6))]
    content = report_on(debts=[*DEBTS, late], scores=(748, FROZEN, 755), inquiries=inquiries)
    page.set_input_files("#id_file", {"name": "r.xml", "mimeType": "text/xml", "buffer": content})
    page.dblclick("button:text('Attach the report')")

    expect(page.locator("#action-approve")).to_be_attached()
    lines = page.locator("[data-behind]:visible")
    expect(lines).to_have_count(6)
    assert_accessible(page)
    page.click("#rule-late_payments a")
    expect(lines).to_have_count(1)
    expect(lines).to_be_in_viewport()
    with page.expect_popup() as original:
        page.click("text=Open the original")
    expect(original.value.locator("body")).to_contain_text("<CREDIT_LIABILITY ")
    decide(page, "approve")
    assert (case.bureau_reports.count(), len(bureau.orders)) == (1, 1)
