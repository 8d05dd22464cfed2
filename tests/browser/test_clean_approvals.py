"""Signing clean approvals together in Chromium."""

from playwright.sync_api import expect

from tests.batches.steps import PAGE, allow_batches, clean_cases
from tests.support.browser import assert_accessible
from tests.support.cases import do, eventually
from tests.support.worker import running_worker
from underwriting.models import Command, Decision


def test_fifty_take_three_interactions_and_a_stale_one_is_named(
    visit, temporal, underwriter, underwriter2
):
    allow_batches()
    cases = clean_cases(50)
    page = visit(underwriter)

    page.get_by_role("link", name="Clean approvals").click()
    expect(page.locator("#tally")).to_have_text("0 of 50 ticked, $0")
    page.get_by_label("Tick all").click()
    expect(page.locator("#tally")).to_have_text("50 of 50 ticked, $1,250,000")
    assert_accessible(page)
    do(cases[16], underwriter2, "request_more_info")
    page.get_by_role("button", name="Approve the ticked loans").dblclick()

    expect(page.locator("#rejected")).to_contain_text("LN-1017, Noor Whitfield: underwriter2 asked")
    expect(page.locator("#tally")).to_contain_text("0 of 50 approved, 1 rejected.")
    with running_worker():
        eventually(lambda: Decision.objects.exclude(batch="").count() == 49, "the decisions", 120)
    expect(page.locator("#tally")).to_have_text("49 of 50 approved, 1 rejected.")
    assert_accessible(page)
    assert Command.objects.filter(actor="underwriter").count() == 50


def test_keys_move_tick_and_open_but_never_sign(visit, underwriter):
    allow_batches()
    clean_cases(3)
    page = visit(underwriter, PAGE)
    expect(page.locator("#tally")).to_have_text("0 of 3 ticked, $0")
    for key in ("j", "x", "j", "j", "Space", "k", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/cases/LN-1002/")

    page.go_back()
    expect(page.locator("#tally")).to_have_text("2 of 3 ticked, $50,000")
    expect(page.get_by_label("Approve LN-1002")).not_to_be_checked()
    page.get_by_label("Rationale").press("Enter")
    page.get_by_role("link", name="LN-1001").click()
    page.wait_for_url("**/cases/LN-1001/")

    plain = visit(underwriter, PAGE, java_script_enabled=False)
    plain.get_by_label("Approve LN-1001").check()
    plain.keyboard.press("Enter")
    plain.get_by_label("Approve LN-1002").check()
    assert not Command.objects.exists()
    plain.get_by_role("button", name="Approve the ticked loans").click()
    expect(plain.locator("#tally")).to_contain_text("0 of 2 approved")
