from playwright.sync_api import expect

from tests.browser.steps import choose, submit
from tests.support.browser import assert_accessible
from tests.support.cases import reaches, take_in
from tests.support.policies import publish_with


def test_a_loan_is_approved_with_conditions_and_closed_by_clearing_them(visit, worker, underwriter):
    publish_with('[rules.income_verification]\notherwise = "condition"')
    case = reaches(take_in(income_verification="unverified"), status="awaiting_review")
    page = visit(underwriter, f"/cases/{case}/")
    page.keyboard.press("s")
    page.fill("#id_conditions", "A signed lease")
    page.locator("#decide button:visible").dblclick()
    expect(page.locator("#outcome-title")).to_have_text("Approved subject to conditions")

    choose(page, "clear_conditions", "Saw two pay stubs and the lease.")
    submit(page)
    expect(page.locator("#status")).to_contain_text("Tick a condition")
    for box in ("#met-income_verification", "#met-a_signed_lease", "#id_close"):
        page.check(box)
    assert_accessible(page)
    submit(page)
    expect(page.locator("#outcome-title")).to_have_text("Approved")
    expect(page.locator("#conditions .badge")).to_have_text(["Cleared", "Cleared"])
    assert case.commands.filter(status="accepted").count() == 2
