"""What every page answers when Postgres fails it. Sessions and users may be out of reach too."""

import logging
import sys
from collections.abc import Callable
from typing import Any

from django import db
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.log import log_response
from django.views import defaults

from underwriting.plumbing.outages import DatabaseTrouble, breaker, database_trouble, error_name
from underwriting.record.chain import MissingAuditKey
from underwriting.record.failures import note_failure
from underwriting.site.logs import case_named_by
from underwriting.site.posted import posted_fields, typed_fields

log = logging.getLogger(__name__)

NOT_LOADED = "{}, so that could not be loaded. Try again in a moment."
OUTCOME_UNKNOWN = (
    "{}, so we cannot tell whether that was saved. What you typed is kept. "
    "Sending it again is safe: a command keeps its id, and nothing is recorded twice."
)
HEADLINES = {
    DatabaseTrouble.LOCKED: "Other work has this locked",
    DatabaseTrouble.UNWRITABLE: "The database is refusing writes: {}",
    DatabaseTrouble.REFUSING: "The database refused the work: {}",
}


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
    note_failure(error, case_named_by(request.resolver_match) if request.resolver_match else None)
    return unavailable(request, error)


def unavailable(request: HttpRequest, error: BaseException | None = None) -> HttpResponse:
    posted, trouble = request.method == "POST", database_trouble(error)
    wording = HEADLINES.get(trouble) if trouble else None
    headline = wording.format(error_name(error)) if wording else "The database is not answering"
    if "HX-Request" in request.headers:
        sentence = OUTCOME_UNKNOWN if posted else NOT_LOADED
        response = HttpResponse(sentence.format(headline), "text/plain")
        response["X-Outage"] = "database"
    else:
        # Without the request, whose user and messages would be looked for in the database.
        context = {"headline": headline} | (_kept(request) if posted else {})
        response = HttpResponse(render_to_string("503.html", context))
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
    """The form, to send again.

    It keeps the CSRF token that it came with. That token has not been checked yet, and a fresh one
    would let another site's form through.
    """
    fields = posted_fields(request)
    return {"posted": True, "fields": fields, "typed": typed_fields(fields)}
