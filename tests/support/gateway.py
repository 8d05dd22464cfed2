"""A loopback stand-in for a lender's bureau and income gateway. It counts every request."""

import json
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TOKEN = "gateway-test-token"
REPORTS = {
    "credit": {
        "source": "Loopback bureau",
        "as_of": "2027-01-04T15:00:00Z",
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
        "as_of": "2027-01-04T15:00:00Z",
        "verified_annual_income": "132000",
        "income_verification": "verified",
    },
}


class LoopbackServer(ThreadingHTTPServer):
    """Answers each POST with `reply(path, headers, body)`: a status, a body and headers."""

    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    @contextmanager
    def serving(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield self
        finally:
            self.shutdown()
            self.server_close()

    def handle_error(self, request, client_address):
        """A client that was killed on purpose is no news."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body, headers = self.server.reply(self.path, self.headers, request)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        sent = {"Content-Type": "application/json", "Content-Length": len(content), **headers}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(content)

    def log_message(self, *args):
        pass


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
