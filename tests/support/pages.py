"""Using the pages through Django's test client."""

import uuid

from bs4 import BeautifulSoup, SoupStrainer
from django.test import Client

HTMX = {"HX-Request": "true"}


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def parsed(response):
    return BeautifulSoup(response.content, "html.parser")


def text_of(page, selector):
    return " ".join(" ".join(part.get_text() for part in page.select(selector)).split())


def case_page(user, case):
    return parsed(signed_in(user).get(f"/cases/{case}/"))


def post_command(user, case, action, *, headers=HTMX, **fields):
    envelope = {
        "command_id": str(uuid.uuid4()),
        "review_id": case.review_id,
        "action": action,
        "rationale": "Checked the file.",
    }
    return signed_in(user).post(f"/cases/{case}/commands/", envelope | fields, headers=headers)


class Form:
    """A form on a page that is left open, to be sent as a browser would send it."""

    def __init__(self, client, address, button):
        self.client, content = client, client.get(address).content
        page = BeautifulSoup(content, "html.parser", parse_only=SoupStrainer("form"))
        [self.button] = [
            each
            for each in page.select("form button, form [type=submit]")
            if button in (each.get_text(strip=True), each.get("value"), each.get("id"))
        ]
        form = self.button.find_parent("form")
        self.target = self.button.get("formaction") or form.get("action") or address
        self.fields = {}
        for field in (*form.select("input[name], textarea[name], select[name]"), self.button):
            if field.get("name") and (value := self._value_of(field)) is not None:
                self.fields.setdefault(field["name"], []).append(value)

    def _value_of(self, field):
        if field.name == "select":
            option = field.select_one("[selected]") or field.option
            return option.get("value", option.text)
        if field.get("type") in ("checkbox", "radio"):
            return field.get("value", "on") if field.has_attr("checked") else None
        if field.get("type") == "submit" and field is not self.button:
            return None
        return field.text.removeprefix("\n") if field.name == "textarea" else field.get("value", "")

    def send(self, *, follow=False, headers=None, **typed):
        return self.client.post(self.target, self.fields | typed, follow=follow, headers=headers)
