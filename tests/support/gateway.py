"""A loopback stand-in for a lender's bureau and income gateway. It counts every request."""

import json
from collections import Counter
from datetime import UTC, datetime

import pytest

from tests.support.loopback import LoopbackServer

TOKEN = "gateway-test-token"
THIS_MORNING = f"{datetime.now(UTC):%Y-%m-%d}T00:00:00Z"  # an old report would refer its case
REPORTS = {
    "credit": {
        "source": "Loopback bureau",
        "as_of": THIS_MORNING,
        "credit_score": 785,
        "key_factors": ["Length of time accounts have been established"],
        "bureau": {
            "name": "Loopback Bureau",
            "address": "PO Box 1, Allen, TX",
            "phone": "555-0100",
        },
        "open_trade_lines": 9,
        "late_payments": 0,
        "serious_delinquencies": 0,
        "bankruptcies": 0,
        "monthly_debt": "1100",
    },
    "income": {
        "source": "Loopback payroll",
        "as_of": THIS_MORNING,
        "verified_annual_income": "132000",
        "income_verification": "verified",
    },
}


class FakeGateway(LoopbackServer):
    """Edit `reports`, or set `before[kind]` to a function that waits or returns its own reply."""

    def __init__(self):
        super().__init__()
        self.reports = json.loads(json.dumps(REPORTS))
        self.before = {}
        self.requests = []

    @property
    def pulls(self):
        return Counter(kind for kind, _, _ in self.requests)

    @property
    def settings(self):
        return {"GATEWAY_URL": self.url, "GATEWAY_TOKEN": TOKEN}

    def reply(self, path, headers, body):
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {}
        kind = path.strip("/")
        self.requests.append((kind, headers["Idempotency-Key"], body))
        return self.before.get(kind, lambda: None)() or (200, self.reports[kind], {})


@pytest.fixture
def gateway(settings):
    with FakeGateway().serving() as fake:
        for name, value in fake.settings.items():
            setattr(settings, name, value)
        yield fake
