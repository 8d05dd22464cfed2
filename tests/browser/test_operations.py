"""The operations pages keep up with a case, and with their reader's role."""

from playwright.sync_api import expect

from tests.support.cases import advance, take_in
from underwriting.models import User


def test_retry_is_offered_without_a_reload_and_keeps_what_was_typed(visit, supervisor, monkeypatch):
    case = take_in()
    page = visit(supervisor, f"/operations/cases/{case.id}/")
    page.get_by_label("Reason").fill("Looking into it.")
    expect(page.get_by_role("button", name="Retry the case")).to_have_count(0)

    monkeypatch.setattr("underwriting.agent.rounds.check_policy", lambda *_: 1 / 0)
    advance(case)
    with page.expect_navigation():
        page.get_by_role("button", name="Retry the case").click()
    command = case.commands.get()
    assert (command.action, command.typed.rationale) == ("retry", "Looking into it.")


def test_losing_the_role_is_not_reported_as_an_outage(visit, engineer):
    page = visit(engineer, "/operations/")
    User.objects.filter(pk=engineer.pk).update(roles=["underwriter"])
    expect(page.locator("#trouble")).to_contain_text("Your role no longer allows this page")
    expect(page.get_by_text("This page cannot refresh")).to_be_hidden()
