"""Pages at the sizes that people use them."""

from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.batches.steps import allow_batches
from tests.notices.letters import approved
from tests.support.browser import assert_accessible
from tests.support.cases import assessed, do, in_days
from tests.support.documents.on_case import stub, with_documents
from tests.support.quality import answered, drawn
from tests.support.record import add_user
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import Role, User

LONG = {
    "reference": "BROKER-PORTAL-2027-" + "W" * 40,
    "applicant_name": "Maximiliana Wolfeschlegelsteinhausenbergerdorff de la Santísima Trinidad",
}


@pytest.fixture
def long_rows(policy):
    owner = add_user("maximiliana.featherstonehaugh@lender.example.com", Role.UNDERWRITER, 50_000)
    do(assessed(**LONG), owner, "approve")
    do(assessed(BORDERLINE, amount=Decimal(60_000)), owner, "approve")


def right_edge(page, selector):
    return page.locator(selector).first.evaluate("it => it.getBoundingClientRect().right")


def test_long_text_pushes_no_column_off_a_laptops_screen(visit, long_rows, compliance):
    compliance.roles.append(Role.SUPERVISOR)  # whose queue has a column of boxes to tick
    compliance.save()
    page = visit(compliance)
    page.set_viewport_size({"width": 1280, "height": 720})
    for address, column, frame in (
        ("/?tab=open", "th:text-is('Time left')", ".queue"),
        ("/?tab=notices", "th:text-is('Time left')", ".queue"),
        ("/admin/underwriting/case/", "th.column-hold", ".results"),
    ):
        page.goto(address)
        assert right_edge(page, column) <= right_edge(page, frame) <= 1280, address


def test_someone_with_every_role_has_a_masthead_of_one_line(visit, db):
    page = visit(add_user("maximiliana.featherstonehaugh@lender.example.com", Role.UNDERWRITER, 9))
    User.objects.update(roles=Role.values)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.reload()
    expect(page.get_by_role("link", name="Compliance")).to_be_visible()
    assert page.locator(".masthead").bounding_box()["height"] < 50


def test_a_supervisors_pages_fit_a_narrow_window(visit, policy, underwriter, supervisor):
    drawn(case := approved(underwriter))
    answered(supervisor)
    page = visit(supervisor)
    page.set_viewport_size({"width": 480, "height": 720})
    for address in ("/quality/", "/operations/", f"/operations/cases/{case.id}/", "/team/?days=30"):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 480, address
    assert 0 < right_edge(page, "#flow a") <= 480  # today's column


def test_clean_approvals_show_the_terms_in_a_narrow_window(visit, underwriter):
    allow_batches()
    assessed()
    page = visit(underwriter, "/approvals/")
    page.set_viewport_size({"width": 960, "height": 720})
    for column in ("Amount", "Months", "Rate", "Payment"):
        expect(page.get_by_role("columnheader", name=column)).to_be_in_viewport()


@pytest.mark.parametrize("width", [480, 900])
def test_admin_pages_use_a_narrow_window(visit, long_rows, compliance, width):
    page = visit(compliance)
    page.set_viewport_size({"width": width, "height": 720})
    for address, content in (("underwriting/case", ".results"), ("reports/notices", ".card")):
        page.goto(f"/admin/{address}/")
        assert page.locator(content).first.bounding_box()["width"] > 0.65 * width, address
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address


@pytest.mark.parametrize("width", [1280, 960, 480])
def test_a_case_opens_on_what_drives_it_with_each_part_a_step_away(visit, underwriter, width):
    case = with_documents(stub())
    conditions = [f"Statement number {number}" for number in range(12)]
    do(case, underwriter, "approve_with_conditions", respond_by=in_days(9), conditions=conditions)
    do(case, underwriter, "record_reply")
    page = visit(underwriter, f"/cases/{case}/")
    page.set_viewport_size({"width": width, "height": 800})

    expect(page.locator("#memo-title")).to_be_in_viewport()
    expect(page.locator(".rules tbody tr").first).to_be_in_viewport()
    if width > 480:
        expect(page.locator("#id_rationale")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert_accessible(page)
    for part in ("conditions", "documents", "decision"):
        link = page.locator("#parts").get_by_role("link", name=part)
        expect(link).to_be_in_viewport()
        link.click()
        expect(page.locator(f"#{part}-title")).to_be_in_viewport()
