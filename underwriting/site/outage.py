"""What every page answers while Postgres is away. Sessions and users are away with it."""

import logging
import sys
from collections.abc import Callable
from typing import Any

from django import db
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.log import log_response
from django.views import defaults

from underwriting.plumbing.outages import breaker, database_trouble
from underwriting.record.chain import MissingAuditKey
from underwriting.site.posted import posted_fields, typed_fields

log = logging.getLogger(__name__)

NOT_LOADED = "The database is not answering, so that could not be loaded. Try again in a moment."
OUTCOME_UNKNOWN = (
    "The database is not answering, so we cannot tell whether that was saved. What you typed is "
    "kept. Sending it again is safe: a command keeps its id, and nothing is recorded twice."
)


def fail_fast(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if breaker.lets_through(patience_seconds=0 if "X-Poll" in request.headers else 0.5):
            return get_response(request)
        return unavailable(request)

    return middleware


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's handler500, which unlike a middleware also hears of other middleware's errors."""
    if isinstance(error := sys.exception(), MissingAuditKey):
        return HttpResponse(str(error), "text/plain", 503, headers={"X-Outage": "audit key"})
    return _if_outage(request, error) or defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django reports a session that could not be saved as the client's mistake."""
    return _if_outage(request, exception) or defaults.bad_request(request, exception)


def _if_outage(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    if not database_trouble(error):
        return None
    breaker.tripped = db.connection.connection is None
    return unavailable(request, error)


def unavailable(request: HttpRequest, error: BaseException | None = None) -> HttpResponse:
    posted = request.method == "POST"
    if "HX-Request" in request.headers:
        response = HttpResponse(OUTCOME_UNKNOWN if posted else NOT_LOADED, "text/plain")
        response["X-Outage"] = "database"
    else:
        # Without the request, whose user and messages would be looked for in the database.
        response = HttpResponse(render_to_string("503.html", _kept(request) if posted else {}))
    response.status_code, response["Retry-After"] = 503, "5"
    log_response(
        "The database is unavailable",
        response=response,
        request=request,
        logger=log,
        level="warning",
        exception=error,
    )
    return response


def _kept(request: HttpRequest) -> dict[str, Any]:
    """The form, to send again. It keeps the CSRF token that it came with: nothing has checked
    that yet, and a fresh one would vouch for another site's form."""
    fields = posted_fields(request)
    return {"posted": True, "fields": fields, "typed": typed_fields(fields)}
