"""Working through the queue from the keyboard."""

from playwright.sync_api import expect

from reviews.queue import paging
from tests.support.browser import assert_accessible
from tests.support.cases import assessed, do
from underwriting.models import Case


def test_the_way_back_from_a_case_keeps_the_search_the_filters_and_the_place(
    visit, underwriter, monkeypatch
):
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)
    cases = [assessed(reference=f"LN-{n}", applicant_name="Ann Grant") for n in range(6)]
    page, addresses = visit(underwriter), []
    page.on("request", lambda request: addresses.append(request.url))

    def go(step):
        with page.expect_navigation():
            step()

    page.fill("[name=q]", "Grant")
    go(lambda: page.select_option("[name=owner]", "Nobody"))
    go(page.locator("#next-page").click)
    go(page.get_by_role("link", name="LN-4").click)
    go(lambda: page.keyboard.press("q"))
    expect(page.get_by_role("link", name="LN-4")).to_be_focused()
    expect(page.locator("[name=q]")).to_have_value("Grant")
    assert_accessible(page)

    go(lambda: page.keyboard.press("Enter"))
    do(cases[4], underwriter, "approve")
    go(page.reload)
    go(lambda: page.keyboard.press("q"))
    expect(page.locator("[data-row]")).to_have_text(["LN-3", "LN-5"])
    expect(page.get_by_role("link", name="LN-5")).to_be_focused()
    assert "grant" not in " ".join(addresses).lower()


def test_ticks_survive_a_refresh_and_are_reassigned(visit, supervisor, underwriter):
    for number in range(3):
        assessed(reference=f"LN-{number}")
    page = visit(supervisor)
    for key in "jxjjx":
        page.keyboard.press(key)
    assessed(reference="LN-3")
    page.evaluate("() => { htmx.trigger('.queue', 'poll') }")
    expect(page.locator("[data-row]")).to_have_count(4)
    expect(page.locator("[name=case]:checked")).to_have_count(2)
    assert_accessible(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Reassign ticked").click()
    page.get_by_label("Give them to").select_option("underwriter")
    assert_accessible(page)
    page.get_by_role("button", name="Reassign").click()
    expect(page.get_by_role("status")).to_have_text("2 cases went to underwriter.")
    theirs = Case.objects.filter(owner="underwriter").values_list("reference", flat=True)
    assert set(theirs) == {"LN-0", "LN-2"}
