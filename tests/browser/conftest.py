"""People at browsers, on a live server."""

import pytest
from django.test import Client
from playwright.sync_api import expect

from tests.support.browser import running_chromium

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser(django_db_blocker):
    """Starting Chromium takes as long as a test, so the files in this folder share one."""
    with running_chromium(django_db_blocker) as launched:
        yield launched


@pytest.fixture
def visit(browser, live_server, policy):
    """Opens a path as a signed-in person. Any script error or CSP violation fails the test."""
    contexts, faults = [], []

    def visit(user, path="/", **options):
        context = browser.new_context(
            base_url=live_server.url, viewport={"width": 1366, "height": 768}, **options
        )
        context.set_default_timeout(20_000)
        contexts.append(context)
        if user:
            client = Client()
            client.force_login(user)
            cookies = client.cookies.values()
            context.add_cookies(
                [{"name": c.key, "value": c.value, "url": live_server.url} for c in cookies]
            )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
