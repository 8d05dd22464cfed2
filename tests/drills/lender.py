"""The lender's receiver: the example from the docs, as a process that can be killed."""

import json
import socket
from contextlib import suppress

from underwriting.embedded.ports import HOST, free_port
from underwriting.embedded.processes import Module


class ReceiverProcess(Module):
    def __init__(self, stack):
        """Adds its endpoint. What it acknowledges is in its log first, and so outlives a kill."""
        self.port = free_port()
        added = stack.manage("webhook", "add", f"http://{HOST}:{self.port}/")
        added.check_returncode()
        arguments = ["docs.examples.receiver", str(self.port)]
        secret = {"WEBHOOK_SECRET": added.stdout.strip()}
        super().__init__("receiver", arguments, stack.web.folder, stack.environment | secret)

    def is_ready(self):
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=1):
            return True
        return False

    def events(self):
        lines = self.log.read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]
