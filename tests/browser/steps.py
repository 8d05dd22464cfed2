"""What a person does on the case page."""

from playwright.sync_api import expect

from tests.support.record import PASSWORD


def choose(page, action, rationale="Checked the file."):
    page.check(f"#action-{action}")
    page.fill("#id_rationale", rationale)


def submit(page):
    page.locator("#decide button:visible").click()


def decide(page, action):
    """Sends the form as it stands, and waits until the command is accepted."""
    choose(page, action)
    with page.expect_response("**/commands/") as sent:
        submit(page)
    assert sent.value.status == 202
    expect(page.locator(f"#action-{action}:checked")).to_have_count(0)
    expect(page.locator("#status")).to_contain_text("Accepted.")


def poll_now(page):
    """Saves waiting for an idle page's slow poll."""
    with page.expect_response("**/poll/**"):
        page.evaluate("() => { htmx.trigger('#watch', 'poll') }")


def sign_in(page, user):
    page.get_by_label("Username").fill(user.username)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
