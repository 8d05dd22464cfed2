"""A person at the pages, over HTTP. Forms are sent as the page gave them, hidden fields and all."""

import time

import httpx2
from bs4 import BeautifulSoup

PATIENCE_SECONDS = 120


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.05)
    return found


def parsed(response):
    return BeautifulSoup(response.content, "html.parser")


def words(page):
    return " ".join(page.get_text(" ").split())


def fields_of(form):
    """What a browser would send if nothing were touched."""
    fields = {}
    controls = form.select("input[name], textarea[name], select[name]")
    if form.has_attr("id"):  # A control may stand elsewhere on the page, and name its form.
        controls += form.find_parent("html").select(f"input[name][form='{form['id']}']")
    for control in controls:
        kind = control.get("type")
        if control.has_attr("disabled") or kind in ("submit", "file"):
            continue
        if control.name == "textarea":
            values = [control.get_text().removeprefix("\n")]
        elif control.name == "select":
            chosen = control.select("option[selected]") or control.select("option", limit=1)
            values = [option.get("value", option.get_text()) for option in chosen]
        elif kind in ("checkbox", "radio"):
            values = [control.get("value", "on")] if control.has_attr("checked") else []
        else:
            values = [control.get("value", "")]
        fields.setdefault(control["name"], []).extend(values)
    return fields


class Browser(httpx2.Client):
    def __init__(self, url, username, password):
        super().__init__(base_url=url, trust_env=False, timeout=PATIENCE_SECONDS)
        self.submit("/accounts/login/", "[name=password]", username=username, password=password)

    def read(self, address):
        response = self.get(address)
        assert response.status_code == 200, f"{address} answered {response.status_code}."
        return response

    def page(self, address):
        return parsed(self.read(address))

    def submit(self, address, selector, /, **typed):
        """Sends the form that `selector` finds, or that holds what it finds."""
        found = self.page(address).select_one(selector)
        assert found, f"{address} has no {selector}."
        form = found if found.name == "form" else found.find_parent("form")
        response = self.post(form.get("action") or address, data=fields_of(form) | typed)
        # A form that comes back as a page was not taken.
        is_page = response.headers["Content-Type"].startswith("text/html")
        taken = response.is_redirect or (response.is_success and not is_page)
        assert taken, f"{address} answered {response.status_code}: {words(parsed(response))}"
        return response

    def command(self, reference, action, **typed):
        typed = {"action": action, "rationale": "Checked the file."} | typed
        self.submit(f"/cases/{reference}/", f"[name=action][value={action}]", **typed)

    def issue_notice(self, reference, **typed):
        """What supplied figures lack is given too, and is ignored where it is not asked for."""
        lacking = {"key_factors": "Too few accounts\nBalances are too high", "checked": "on"}
        typed = lacking | {"issue": ""} | typed
        self.submit(f"/cases/{reference}/notices/", "form[action$='/prepare/']", **typed)

    def mark_sent(self, reference):
        self.submit(f"/cases/{reference}/notices/", "form[action$='/sent/']")
