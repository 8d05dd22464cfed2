"""Prints each webhook whose signature is good.

WEBHOOK_SECRET=whsec_… python receiver.py PORT
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["WEBHOOK_SECRET"])


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            event = webhook.verify(body, dict(self.headers))
        except WebhookVerificationError:
            self.send_error(401)
            return
        # Store the event before answering, and ignore an id that you have stored already.
        sys.stdout.write(json.dumps(event) + "\n")
        sys.stdout.flush()
        self.send_response(204)
        self.end_headers()

    def log_request(self, *details):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # several events may arrive at once


Server(("127.0.0.1", int(sys.argv[1])), Receiver).serve_forever()
