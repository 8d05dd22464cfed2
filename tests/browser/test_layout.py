"""Pages at the sizes that people use them."""

from decimal import Decimal

import pytest

from tests.support.cases import assessed, do
from tests.support.record import add_user
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import Role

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
    page = visit(compliance)
    page.set_viewport_size({"width": 1280, "height": 720})
    for address, column, frame in (
        ("/?tab=open", "th:text-is('Time left')", ".queue"),
        ("/?tab=notices", "th:text-is('Time left')", ".queue"),
        ("/admin/underwriting/case/", "th.column-hold", ".results"),
    ):
        page.goto(address)
        assert right_edge(page, column) <= right_edge(page, frame) <= 1280, address


@pytest.mark.parametrize("width", [480, 900])
def test_admin_pages_use_a_narrow_window(visit, long_rows, compliance, width):
    page = visit(compliance)
    page.set_viewport_size({"width": width, "height": 720})
    for address, content in (("underwriting/case", ".results"), ("reports/notices", ".card")):
        page.goto(f"/admin/{address}/")
        assert page.locator(content).first.bounding_box()["width"] > 0.65 * width, address
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
