"""Refusing a request that is larger than any upload may be, before it is read.

Django puts no limit on files, and its CSRF check writes them to disk before any view runs and
before anyone has signed in. It reads no more of a request than the length that it declares.
"""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from underwriting.intake.limits import MAX_FILE_BYTES, MAX_MAP_BYTES, MB

LARGEST_REQUEST_BYTES = MAX_FILE_BYTES + MAX_MAP_BYTES + MB  # the last is for the other fields


def refuse_oversized(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if declared_bytes(request.META) <= LARGEST_REQUEST_BYTES:
            return get_response(request)
        page = render_to_string("413.html", {"megabytes": MAX_FILE_BYTES // MB})
        return HttpResponse(page, status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)

    return middleware


def declared_bytes(environ: Mapping[str, Any]) -> int:
    try:
        return int(environ.get("CONTENT_LENGTH", ""))
    except ValueError:
        return 0  # as Django takes it
