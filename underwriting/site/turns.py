"""Serving requests in turn, without letting a slow one hold up everyone else.

gunicorn gives each request a thread from its first byte, so there are many threads but only a few
database connections. A request waits for its turn at a connection only once all of its body has
arrived.
"""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import IO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.db import close_old_connections

from underwriting.plumbing.outages import breaker
from underwriting.site.size_limit import LARGEST_REQUEST_BYTES, declared_bytes

CHUNK_BYTES = 64 * 1024
SIDE_BY_SIDE = 2
HEAD_START_SECONDS = 0.05
STALLED_SECONDS = 3


class Turns:
    """One for each connection. With more, requests would time out instead of standing in line."""

    def __init__(self) -> None:
        self._free = threading.Semaphore(settings.DATABASE_POOL_SIZE)
        self._front = threading.Lock()

    @contextmanager
    def taken(self) -> Iterator[None]:
        """In an outage a request does not wait for a turn, so that it is told at once."""
        has_turn = self._wait()
        try:
            yield
        finally:
            if has_turn:
                self._free.release()

    def _wait(self) -> bool:
        if not breaker.tripped:
            with self._front:
                while not breaker.tripped:
                    if self._free.acquire(timeout=STALLED_SECONDS):
                        return True
                    if not breaker.tripped:
                        breaker.look()  # Slow reports may have every turn, or Postgres has frozen.
        return self._free.acquire(blocking=False)


class Line:
    """Python runs one thread at a time, so requests that start together would all finish late.

    Here only two run side by side. A request starts when the one that is two places ahead has
    finished, or has had its head start and so is probably waiting for something.
    """

    def __init__(self) -> None:
        self._front = threading.Lock()
        self._ahead = deque([(threading.Event(), 0.0)] * SIDE_BY_SIDE, SIDE_BY_SIDE)

    @contextmanager
    def in_turn(self) -> Iterator[None]:
        finished = threading.Event()
        with self._front:
            earlier, overdue_at = self._ahead[0]
            earlier.wait(overdue_at - monotonic())
            self._ahead.append((finished, monotonic() + HEAD_START_SECONDS))
        try:
            yield
        finally:
            finished.set()


def taking_turns(application: WSGIApplication) -> WSGIApplication:
    turns, line = Turns(), Line()

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/healthz" or declared_bytes(environ) > LARGEST_REQUEST_BYTES:
            return application(environ, start_response)  # answered with no database
        with SpooledTemporaryFile(CHUNK_BYTES) as body:
            if not _receive(environ, body):
                start_response("400 Bad Request", [("Content-Type", "text/plain")])
                return [b"The request was cut short, so nothing was saved.\n"]
            with turns.taken(), line.in_turn():
                response = application(environ, start_response)
                # Django would keep the connection until a slow client had read the whole answer.
                close_old_connections()
                return response

    return serve


def _receive(environ: WSGIEnvironment, body: IO[bytes]) -> bool:
    """Whether all of it came. If so, the request now reads from `body`.

    Many HTTP libraries send a body in chunks, with no length, and Django would take it for empty.
    Here it is given one. Reading stops once it is too large, and it is then refused for that.
    """
    is_chunked = "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower()
    most = LARGEST_REQUEST_BYTES + 1 if is_chunked else declared_bytes(environ)
    try:
        while (left := most - body.tell()) > 0 and (
            piece := environ["wsgi.input"].read(min(CHUNK_BYTES, left))
        ):
            body.write(piece)
    except OSError:  # which is also how gunicorn reports chunks that stop before the last
        return False
    if not is_chunked and body.tell() < most:
        return False
    environ["wsgi.input"], environ["CONTENT_LENGTH"] = body, str(body.tell())
    body.seek(0)
    return True
