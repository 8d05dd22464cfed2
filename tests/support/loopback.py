"""What the stand-ins for outside services are built on."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class LoopbackServer(ThreadingHTTPServer):
    """Answers with `reply(path, headers, fields)`: a status, a body and headers."""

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
        address = urlsplit(self.path)
        given = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = json.loads(given) if given[:1] == "{" else dict(parse_qsl(given or address.query))
        status, body, headers = self.server.reply(address.path, self.headers, fields)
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
