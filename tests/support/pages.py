"""Using the pages through Django's test client."""

import uuid

from bs4 import BeautifulSoup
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
