"""A person at a real web server, by HTTP and with CSRF tokens, but with no browser."""

import uuid
from contextlib import suppress

import httpx2
import psycopg
from bs4 import BeautifulSoup

from tests.support.cases import eventually

APPLICATION = {
    "applicant_name": "Avery Sample",
    "amount": "12000",
    "purpose": "debt_consolidation",
    "stated_annual_income": "132000",
    "credit_score": "785",
    "open_trade_lines": "9",
    "late_payments": "0",
    "serious_delinquencies": "0",
    "bankruptcies": "0",
    "monthly_debt": "1100",
    "verified_annual_income": "132000",
    "income_verification": "verified",
}


class Desk(httpx2.Client):
    def __init__(self, stack, username):
        # A new connection for each request spreads them over the server's processes.
        headers = {"Connection": "close"}
        super().__init__(base_url=stack.web.url, headers=headers, timeout=60, trust_env=False)
        self.stack = stack
        self.get("/accounts/login/")
        password = stack.passwords[username]
        assert self.submit("/accounts/login/", username=username, password=password).is_redirect

    def submit(self, address, /, *, htmx=False, files=None, **fields):
        headers = {"X-CSRFToken": self.cookies["csrftoken"]}
        if htmx:
            headers["HX-Request"] = "true"
        return self.post(address, data=fields, files=files, headers=headers)

    def enter(self, reference, **changes):
        return self.submit("/cases/new/", **APPLICATION | changes, reference=reference)

    def field(self, address, name):
        page = BeautifulSoup(self.get(address).raise_for_status().text, "html.parser")
        return page.find(attrs={"name": name})["value"]

    def command(self, reference, action, rationale="Checked the file.", **fields):
        page = f"/cases/{reference}/"
        review_id = fields.get("review_id") or self.field(page, "review_id")
        envelope = {"command_id": str(uuid.uuid4()), "review_id": review_id}
        fields |= envelope | {"action": action, "rationale": rationale}
        return self.submit(f"{page}commands/", htmx=True, **fields)

    def wait_for(self, reference, status, round_number=1):
        query = "SELECT 1 FROM agent_runs WHERE (reference, status, round) = (%s, %s, %s)"
        state = reference, status, round_number

        def watch():  # A drill may restart Postgres meanwhile.
            with suppress(psycopg.OperationalError), self.stack.connect() as database:
                return eventually(lambda: database.execute(query, state).fetchone(), state)
            return None

        eventually(watch, "Postgres")
