"""gunicorn's configuration: `gunicorn --config python:underwriting.site.gunicorn`."""

import os
import socket
import struct
from contextlib import suppress
from typing import Any

from django.conf import settings
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")

wsgi_app = "underwriting.site.wsgi:application"
worker_class = "underwriting.site.gunicorn.Worker"
workers = settings.WEB_PROCESSES
# Started as needed, and mostly for waiting on clients: see underwriting.site.turns.
threads = 256
# A load balancer must be the one to close an idle connection, or it may send a request down one
# that is just closing. The usual ones keep them for 60 to 600 seconds.
keepalive = 620
# Safe because the pool opens on first use, which is after the fork.
preload_app = True
# One fixed path for each user, which two servers on a machine would fight over.
control_socket_disable = True
# With it, a download would wait for a silent client without any limit.
sendfile = False

SILENT_CLIENT_SECONDS = 20


class Worker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> Any:
        """Closes a finished connection on the request's own thread.

        Otherwise gunicorn would wait up to 2 s for the client to hang up, on the one thread that
        accepts new connections.
        """
        kept_open = super().handle(conn)
        if not kept_open:
            with suppress(OSError):
                close_graceful(socket.socket(fileno=os.dup(conn.sock.fileno())))
                conn.sock.shutdown(socket.SHUT_RD)
        return kept_open


def when_ready(server: Any) -> None:
    """Drops a client that goes silent in the middle of a request, which gunicorn has no setting
    for. Connections inherit these limits from the socket that accepted them."""
    limit = struct.pack("ll", SILENT_CLIENT_SECONDS, 0)
    for listener in server.LISTENERS:
        for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            listener.setsockopt(socket.SOL_SOCKET, direction, limit)
