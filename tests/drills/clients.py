"""People at browsers, and the lender's website. They remember what they were told."""

import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import httpx2
import psycopg

PATIENCE_SECONDS = 300  # longer than the longest outage
SHARE_THROUGH_THE_API = 1 / 3
APPLICATION = {
    "applicant_name": "Noor Whitfield",
    "amount": "10000",
    "purpose": "debt_consolidation",
    "stated_annual_income": "132000",
}


class GaveUp(Exception):
    pass


@dataclass
class Sent:
    reference: str
    review_id: str
    action: str
    verdicts: set[str] = field(default_factory=set)  # every final answer that a page gave


@dataclass
class Told:
    applications: set[str] = field(default_factory=set)  # acknowledged references
    commands: dict[str, Sent] = field(default_factory=dict)  # acknowledged, by id
    resent: int = 0  # requests that got no answer, or a 503
    errors: list[str] = field(default_factory=list)


class Clients:
    def __init__(self, stack):
        self.told = Told()
        self.cases = {}  # by reference; stands in for watching the queue
        self._stack = stack
        self._read_at = 0
        self._leaving = threading.Event()
        self._people = ThreadPoolExecutor(500)
        self._work = []
        token = {"Authorization": f"Bearer {stack.api_token}"}
        self.website = httpx2.Client(
            base_url=stack.web.url, headers=token, timeout=30, trust_env=False
        )

    def __enter__(self):
        threading.Thread(target=self._watch, daemon=True).start()
        names = ("supervisor", "underwriter", "underwriter2")
        self.clerk, self.first, self.second = self._people.map(self._sign_in, names)
        return self

    def __exit__(self, *exception):
        self._leaving.set()
        self._people.shutdown()
        for browser in (self.clerk, self.first, self.second, self.website):
            browser.close()

    def begin(self, work, *arguments):
        self._work.append(future := self._people.submit(work, *arguments))
        return future

    def finish(self):
        for future in self._work:
            if error := future.exception():
                self.told.errors.append(repr(error))

    def until(self, condition, what, seconds=PATIENCE_SECONDS):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            if self._leaving.wait(0.05) or time.monotonic() > deadline:
                raise GaveUp(what)
        return result

    def fresh_cases(self):
        asked_at = time.monotonic()
        self.until(lambda: self._read_at > asked_at, "a look at the cases")
        return self.cases

    def handle(self, reference):
        """One case, from entry to its end, in one of four ways."""
        dice = random.Random(reference)
        self.enter(reference)
        self.reviewable(reference)
        time.sleep(dice.uniform(0, 1))
        dice.choice((self.approve, self._submit_twice, self._race, self._use_stale_page))(reference)

    def enter(self, reference):
        form = APPLICATION | {"reference": reference}
        if random.Random(f"{reference} by").random() < SHARE_THROUGH_THE_API:
            self._request(self.website, "/api/v1/applications", form, expected=(200, 201))
        else:
            self._request(self.clerk, "/cases/new/", form, expected=(302,))
        self.told.applications.add(reference)

    def reviewable(self, reference, round=1):
        def ready():
            case = self.cases.get(reference)
            return case and (case.status, case.round) == ("awaiting_review", round) and case

        return self.until(ready, f"round {round} of {reference}")

    def approve(self, reference):
        self.send(self.first, reference, self.open_form(self.first, reference), "approve")

    def open_page(self, browser, reference):
        return self._request(browser, f"/cases/{reference}/").text

    def open_form(self, browser, reference):
        page = self.open_page(browser, reference)
        names = ("command_id", "review_id")
        return {name: re.search(f'name="{name}" value="(.+?)"', page)[1] for name in names}

    def send(self, browser, reference, form, action):
        """Returns once a page shows the verdict. What was acknowledged is never sent again, for
        that would hide its loss."""
        command_id, page = form["command_id"], f"/cases/{reference}/"
        form = form | {"action": action, "rationale": "Checked the file."}
        if action == "deny":
            form["reasons"] = "limited_credit"
        answer = self._request(browser, f"{page}commands/", form, expected=(202, 409), htmx=True)
        sent = self.told.commands.setdefault(command_id, Sent(reference, form["review_id"], action))
        if answer.status_code == 409:
            sent.verdicts.add("rejected")
            return
        self.fresh_cases()
        self.until(lambda: self.cases[reference].pending != command_id, f"verdict on {reference}")
        shown = self._request(browser, f"{page}?command={command_id}").text
        sent.verdicts |= {v.lower() for v in re.findall("<strong>(Accepted|Rejected)[.:]", shown)}

    def _submit_twice(self, reference):
        form = self.open_form(self.first, reference)
        self.begin(self.send, self.first, reference, form, "approve")
        self.send(self.first, reference, form, "approve")

    def _race(self, reference):
        forms = [self.open_form(browser, reference) for browser in (self.first, self.second)]
        self.begin(self.send, self.first, reference, forms[0], "approve")
        self.send(self.second, reference, forms[1], "deny")

    def _use_stale_page(self, reference):
        stale = self.open_form(self.first, reference)
        self.send(self.first, reference, self.open_form(self.first, reference), "request_more_info")
        self.reviewable(reference, round=2)
        self.send(self.first, reference, stale, "deny")
        self.approve(reference)

    def _sign_in(self, name):
        browser = httpx2.Client(base_url=self._stack.web.url, timeout=30, trust_env=False)
        self._request(browser, "/accounts/login/")
        form = {"username": name, "password": self._stack.passwords[name]}
        self._request(browser, "/accounts/login/", form, expected=(302,))
        return browser

    def _request(self, browser, path, form=None, *, expected=(200,), htmx=False):
        """With no answer the outcome is unknown, so the same request is made again."""
        headers = {"HX-Request": "true"} if htmx else {}
        headers["X-CSRFToken"] = browser.cookies.get("csrftoken", "")
        body = {"json" if browser is self.website else "data": form}

        def answered():
            with suppress(httpx2.TransportError):
                reply = browser.request("POST" if form else "GET", path, headers=headers, **body)
                if reply.status_code in expected:
                    return reply
                if reply.status_code != 503:
                    raise GaveUp(f"{path} answered {reply.status_code}")
            self.told.resent += 1
            time.sleep(0.5)
            return None

        return self.until(answered, f"an answer from {path}")

    def _watch(self):
        query = (
            "SELECT id, reference, status, round, pending_command_id AS pending, wake_at"
            " FROM agent_runs"
        )
        while not self._leaving.wait(0.2):
            with suppress(psycopg.OperationalError), self._stack.connect() as connection:
                while not self._leaving.wait(0.1):
                    asked_at = time.monotonic()
                    self.cases = {case.reference: case for case in connection.execute(query)}
                    self._read_at = asked_at
