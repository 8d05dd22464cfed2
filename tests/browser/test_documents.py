"""Verifying income in a real browser, with a real worker."""

from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.cases import assessed, do, in_days, reaches
from tests.support.documents.on_case import (
    INCOME_CONDITIONS,
    UNVERIFIED,
    add,
    read_all,
    stub,
    with_documents,
)
from tests.support.policies import publish_with

pytestmark = pytest.mark.usefixtures("temporal", "policy")

DROP = """contents => {
    const dataTransfer = new DataTransfer();
    for (const bytes of contents) {
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "stub.pdf"));
    }
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def drop(page, *contents):
    page.evaluate(DROP, [list(content) for content in contents])


def test_from_dropping_two_stubs_to_approved_in_four_interactions(visit, worker, underwriter):
    case = assessed(**UNVERIFIED)
    page = visit(underwriter, f"/cases/{case}/")

    drop(page, stub(), stub(21))
    expect(page.locator("rect[data-figure=gross_pay]")).to_have_count(2)
    expect(page.locator("#yearly-income")).to_have_text("$130,000")
    page.click("#confirm-income")
    expect(page.locator("#assessment")).to_contain_text("as underwriter confirmed")
    page.check("#action-approve")
    page.click("#submit-approve")

    reaches(case, outcome="approved")
    assert case.decisions.get(action="approve").countersigned_by == ""


def test_a_conditional_approval_is_approved_by_dropping_two_stubs_and_one_click(
    visit, worker, underwriter
):
    publish_with(INCOME_CONDITIONS)
    case = assessed(**UNVERIFIED)
    do(case, underwriter, "approve_with_conditions", respond_by=in_days(10))
    assert case.awaits_conditions
    page = visit(underwriter, f"/cases/{case}/")

    drop(page, stub(), stub(21))
    expect(page.locator("rect[data-figure=gross_pay]")).to_have_count(2)
    page.click("#confirm-and-approve")

    expect(page.locator("#outcome-title")).to_have_text("Approved")
    assert reaches(case, outcome="approved").exceptions == []


def test_a_reading_that_arrives_keeps_what_was_typed(visit, underwriter):
    add(case := with_documents(stub()), stub(21, regular=Decimal(6000)))
    page = visit(underwriter, f"/cases/{case}/documents/")
    page.fill("#id_d1-1-gross_pay", "5,500")
    expect(page.locator("#total")).to_contain_text("$143,000")
    expect(page.locator("#raised")).to_be_visible()
    expect(page.locator("rect.pointed-at")).to_have_attribute("data-figure", "gross_pay")

    read_all()
    expect(page.locator("#id_d2-1-gross_pay")).to_have_value("6000.00")
    expect(page.locator("#id_d1-1-gross_pay")).to_have_value("5,500")
    expect(page.locator("#yearly-income")).to_have_text("$143,000")
    page.wait_for_function("() => document.querySelector('.sheet img').naturalWidth > 0")
    assert_accessible(page)
