from playwright.sync_api import expect

from tests.notices.letters import CREDIT_FACTS, issue, read
from tests.support.browser import assert_accessible
from tests.support.cases import advance, assessed, eventually
from tests.support.desk import APPLICATION
from tests.support.record import add_user
from underwriting.embedded.samples import load_sample_lender
from underwriting.models import Case, Role

RULE = "Decline when inquiries in 6 months is above 3, for amounts from $10,000."
ADDRESS = "9 Elm Street\nReno, NV 89501"
REASON = "Number of recent inquiries on credit bureau report"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_field_and_a_rule_go_from_the_editor_to_a_denial_letter(
    visit, compliance, underwriter, underwriter2
):
    load_sample_lender()
    assessed(reference="EARLIER")
    author = visit(compliance, "/admin/")
    author.get_by_role("link", name="New draft").click()
    author.get_by_label("Reason for the change").fill("People who shop around default more.")
    press(author, "Fields")
    author.get_by_label("New field: Label").fill("Inquiries in 6 months")
    author.get_by_label("New field: Holds").select_option("Whole number")
    assert_accessible(author)
    press(author, "Rules")

    author.get_by_role("link", name="Add a rule").click()
    author.get_by_label("What happens").select_option("Decline")
    author.get_by_label("Figure", exact=True).select_option("Inquiries in 6 months")
    limit = author.get_by_label("Limit", exact=True)
    expect(limit).to_have_accessible_description("A whole number, such as 3.")
    limit.fill("three")
    author.get_by_label("Only where: Figure").select_option("Loan amount")
    author.get_by_label("Only where: Limit").fill("$10,000")
    author.get_by_label("Reason to give").select_option(REASON)
    limit.press("Enter")
    expect(author.get_by_text("can never be “three”")).to_be_visible()
    expect(limit).to_be_focused()
    assert_accessible(author)
    limit.fill("3")
    press(author, "Save rule")
    expect(author.get_by_text(RULE)).to_be_visible()
    assert_accessible(author)

    author.get_by_role("link", name="Prices").click()
    author.get_by_label("New row: Rate").fill("14")
    press(author, "Add another row")
    author.get_by_label("New row: Score from").last.fill("740")
    author.get_by_label("New row: Rate").last.fill("9.5%")
    press(author, "Review and publish")
    expect(author.locator(".difference")).to_contain_text(RULE)
    draft = author.url
    press(author, "Run backtest")
    expect(author.locator("#open")).to_contain_text("1 of 1 would change")
    expect(author.locator("#open")).to_contain_text(RULE)
    assert_accessible(author)

    second = visit(add_user("second", Role.COMPLIANCE), draft)
    press(second, "Publish")
    expect(second.get_by_text("Policy version 2 is now in force.")).to_be_visible()

    desk = visit(underwriter2, "/cases/new/")
    for name, value in (APPLICATION | {"reference": "LN-2", "applicant_address": ADDRESS}).items():
        field = desk.locator(f"main [name={name}]")
        (field.select_option if name in ("purpose", "income_verification") else field.fill)(value)
    desk.get_by_label("Inquiries in 6 months").fill("5")
    press(desk, "Enter the application")
    desk.wait_for_url("**/cases/LN-2/")
    case = Case.objects.get(reference="LN-2")
    advance(case)
    desk = visit(underwriter, "/cases/LN-2/")
    expect(desk.get_by_role("row", name="Inquiries in 6 months").first).to_contain_text("Decline")
    expect(desk.get_by_text("9.5%").first).to_be_visible()
    desk.get_by_label("Deny").click()
    expect(desk.get_by_label(REASON)).to_be_checked()
    press(desk, "Deny the loan")
    eventually(case.commands.exists)
    advance(case)
    assert REASON in read(issue(case, underwriter, **CREDIT_FACTS).pdf)
