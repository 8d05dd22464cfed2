"""The lender's side of the webhooks, on loopback. It keeps only what the library verifies."""

import time

from standardwebhooks.webhooks import Webhook

from tests.support.cases import eventually
from tests.support.loopback import LoopbackServer


class Receiver(LoopbackServer):
    """`answer(event)` gives the status and the headers to reply with."""

    def __init__(self, port=0):
        super().__init__(port)
        self.secret = None
        self.answer = lambda event: (204, {})
        self.tries = []  # each request's headers and body
        self.events = []  # those that it acknowledged
        self.arrived_at = {}  # by reference and status

    def reply_to_body(self, path, headers, body):
        self.tries.append((dict(headers), body))
        event = Webhook(self.secret).verify(body, dict(headers))
        status, more = self.answer(event)
        if status < 300:
            about = event["data"]["reference"], event["data"]["status"]
            self.arrived_at.setdefault(about, time.monotonic())
            self.events.append(event)
        return status, b"", more

    def about(self, reference):
        return [event["data"] for event in self.events if event["data"]["reference"] == reference]

    def hears(self, reference, status, times=1):
        def heard():
            found = {e["sequence"]: e for e in self.about(reference) if e["status"] == status}
            return len(found) >= times and found[max(found)]

        return eventually(heard, f"a webhook that {reference} is {status}")
