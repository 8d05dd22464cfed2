"""A loopback stand-in for SmartAPI, written from its sample client. It counts every order."""

from base64 import b64encode
from collections import Counter
from datetime import date
from itertools import count
from xml.etree.ElementTree import fromstring

import pytest
from django.utils import timezone

from tests.support.loopback import LoopbackServer
from underwriting.embedded import synthetic_reports as synthetic
from underwriting.lending.people import Identifiers, Person

USER, PASSWORD, INTERFACE = "lender", "smartapi test password", "TestInterface"
PATH = "/inetapi/request_products.aspx"
SSN, BORN = "666123456", date(1984, 7, 19)
XML = {"Content-Type": "application/xml"}


def people_in(request):
    def person(party):
        first, last = (party.findtext(f".//{{*}}{part}Name") for part in ("First", "Last"))
        ssn = party.findtext(".//{*}TaxpayerIdentifierValue")
        return Person(f"{first} {last}", identifiers=Identifiers(ssn))

    return [person(party) for party in request.findall(".//{*}PARTY")]


def finished_report(people, order_id):
    subjects = [synthetic.Subject(person) for person in people]
    return synthetic.report(subjects, dated=timezone.now().date(), order_id=order_id)


class FakeSmartApi(LoopbackServer):
    """`before[action]` runs before "Submit" or "StatusQuery" is acted on, and `after[action]`
    once it has been. Each may wait, or return a reply of its own."""

    def __init__(self):
        super().__init__()
        self.before, self.after = {}, {}
        self.polls_until_ready = 1
        self.report = finished_report
        self.orders = {}  # by id: whom it is about
        self.polls = Counter()
        self.requests = []
        self._ids = count(900001)

    @property
    def settings(self):
        given = {"URL": self.url + PATH, "USER": USER, "PASSWORD": PASSWORD, "INTERFACE": INTERFACE}
        return {f"SMARTAPI_{name}": value for name, value in given.items()}

    def orders_for(self, ssn):
        return sum(people[0].identifiers.ssn == ssn for people in list(self.orders.values()))

    def reply(self, path, headers, body):
        if (path, headers["Content-Type"]) != (PATH, "application/xml"):
            return 404, b"", {}
        login = "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if (headers["Authorization"], headers["MCL-Interface"]) != (login, INTERFACE):
            return 200, synthetic.refusal("AuthenticationFailure", "Wrong login"), XML
        self.requests.append(request := fromstring(body))
        action = request.findtext(".//{*}CreditReportRequestActionType")
        if own := self.before.get(action, lambda: None)():
            return own
        answer = self._order(request) if action == "Submit" else self._status(request)
        return self.after.get(action, lambda: None)() or (200, answer, XML)

    def _order(self, request):
        self.orders[order_id := str(next(self._ids))] = people_in(request)
        return synthetic.status_reply("New", order_id)

    def _status(self, request):
        order_id = request.findtext(".//{*}VendorOrderIdentifier")
        if order_id not in self.orders:
            return synthetic.refusal("RequestError", "There is no such order")
        self.polls[order_id] += 1
        if self.polls[order_id] <= self.polls_until_ready:
            return synthetic.status_reply("Processing", order_id)
        return self.report(self.orders[order_id], order_id)


@pytest.fixture
def bureau(settings):
    with FakeSmartApi().serving() as fake:
        for name, value in fake.settings.items():
            setattr(settings, name, value)
        yield fake
