"""Keeping slow clients from holding up everyone else.

gunicorn gives each request a thread from its first byte, so it has many threads. Only a request
that has wholly arrived gets one of the few turns at the database.
"""

import threading
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import IO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from underwriting.site.size_limit import LARGEST_REQUEST_BYTES, declared_bytes

CHUNK_BYTES = 64 * 1024


def taking_turns(application: WSGIApplication) -> WSGIApplication:
    # With more turns than connections, requests would time out instead of standing in line.
    turns = threading.Semaphore(settings.DATABASE_POOL_SIZE)

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        length = declared_bytes(environ)
        if environ["PATH_INFO"] == "/healthz" or length > LARGEST_REQUEST_BYTES:
            return application(environ, start_response)  # answered with no database
        with SpooledTemporaryFile(CHUNK_BYTES) as body:
            if not _receive(environ["wsgi.input"], body, length):
                start_response("400 Bad Request", [("Content-Type", "text/plain")])
                return [b"The request was cut short, so nothing was saved.\n"]
            environ["wsgi.input"] = body
            with turns:
                return application(environ, start_response)

    return serve


def _receive(client: IO[bytes], body: IO[bytes], length: int) -> bool:
    """Whether all of it came."""
    while body.tell() < length:
        try:
            chunk = client.read(min(CHUNK_BYTES, length - body.tell()))
        except OSError:
            return False
        if not chunk:
            return False
        body.write(chunk)
    body.seek(0)
    return True
