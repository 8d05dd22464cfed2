"""What the stand-ins for outside services are built on."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class LoopbackServer(ThreadingHTTPServer):
    """Answers with `reply(path, headers, fields)`: a status, a body and headers."""

    request_queue_size = 512

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    @contextmanager
    def serving(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield self
        finally:
            self.shutdown()
            self.server_close()

    def reply_to_body(self, target, headers, given):
        address = urlsplit(target)
        read = {"{": json.loads, "<": str}.get(given[:1], lambda form: dict(parse_qsl(form)))
        fields = read(given or address.query)
        return self.reply(address.path, headers, fields)

    def handle_error(self, request, client_address):
        """A client that was killed on purpose is no news."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        given = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, body, headers = self.server.reply_to_body(self.path, self.headers, given)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        sent = {"Content-Type": "application/json", "Content-Length": len(content), **headers}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *args):
        pass
