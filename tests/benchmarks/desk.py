"""A person's requests and the lender's system's, from a client that costs the cores little."""

import html
import json
import re
from dataclasses import asdict
from http.client import HTTPConnection
from urllib.parse import urlencode

from django.conf import settings
from django.test import Client
from django.utils.crypto import get_random_string

from underwriting.embedded.ports import HOST

RATIONALE = "Read the memo and the evidence, and agree with them."
HIDDEN_INPUT = re.compile(r'<input type="hidden"[^>]* name="([^"]+)"[^>]* value="([^"]*)"')


def decision_on(recommendation):
    """Follows the recommendation, and approves what is referred."""
    if recommendation == "decline":
        return "deny", {"reasons": ["excessive_obligations"]}
    return "approve", {}


def as_body(application):
    given = {name: value for name, value in asdict(application).items() if value not in (None, "")}
    return json.dumps(given, default=str).encode()


def cookies_of(user):
    client = Client()
    client.force_login(user, settings.AUTHENTICATION_BACKENDS[-1])
    return f"sessionid={client.cookies['sessionid'].value}; csrftoken={get_random_string(32)}"


class Desk:
    """One connection, kept open."""

    def __init__(self, stack, cookies=""):
        self._connection = HTTPConnection(HOST, stack.web.port, timeout=120)
        self._token, self._cookies = stack.api_token, cookies

    def apply(self, body):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        self._ask("POST", "/api/v1/applications", body, headers, 201)

    def open(self, path):
        return self._ask("GET", path, None, {"Cookie": self._cookies}, 200)

    def decide(self, reference, page, recommendation):
        """Sends the page's own form, as htmx does."""
        form = page[page.index('<form id="decide"') :].partition("</form>")[0]
        seen = page[page.index('<div id="watch"') :].partition("</div>")[0]
        fields = {name: html.unescape(value) for name, value in HIDDEN_INPUT.findall(form + seen)}
        action, arguments = decision_on(recommendation)
        body = urlencode(fields | arguments | {"action": action, "rationale": RATIONALE}, True)
        headers = {
            "Cookie": self._cookies,
            "Content-Type": "application/x-www-form-urlencoded",
            "HX-Request": "true",
        }
        self._ask("POST", f"/cases/{reference}/commands/", body.encode(), headers, 202)

    def _ask(self, method, path, body, headers, expected):
        self._connection.request(method, path, body, headers)
        answer = self._connection.getresponse()
        content = answer.read().decode()
        assert answer.status == expected, (path, answer.status, content[:2000])
        return content
