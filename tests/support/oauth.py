"""A loopback server for the OAuth services, which take GETs and forms as well as JSON."""

import base64
import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.support.gateway import LoopbackServer

CLIENT_ID = "0f6c1b9e-client"
CLIENT_SECRET = "loopback-client-secret-5d41402abc4b2a76"
CLIENT_LOGIN = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()


class OAuthServer(LoopbackServer):
    """Answers with `reply(path, headers, fields)`: a status, a JSON body and headers."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = json.loads(sent) if sent[:1] == "{" else dict(parse_qsl(sent or address.query))
        status, body, headers = self.server.reply(address.path, self.headers, fields)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *args):
        pass
