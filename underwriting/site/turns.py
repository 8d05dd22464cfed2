"""Keeping slow clients from holding up everyone else.

gunicorn gives each request a thread from its first byte, so there are many threads but only a few
database connections. A request waits for its turn at a connection only once all of its body has
arrived.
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
        if environ["PATH_INFO"] == "/healthz" or declared_bytes(environ) > LARGEST_REQUEST_BYTES:
            return application(environ, start_response)  # answered with no database
        with SpooledTemporaryFile(CHUNK_BYTES) as body:
            if not _receive(environ, body):
                start_response("400 Bad Request", [("Content-Type", "text/plain")])
                return [b"The request was cut short, so nothing was saved.\n"]
            with turns:
                return application(environ, start_response)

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
