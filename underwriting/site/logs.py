"""JSON logs for the web server and the worker: one object a line, with no personal data.

An exception's message can quote a row or a form value, and a URL can hold a search for a name.
So a line has exceptions' types and frames, a request's route, and only the extras listed here.
"""

import json
import logging
import re
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, ResolverMatch, resolve

from underwriting.models import case_id_for
from underwriting.plumbing.outages import exception_chain
from underwriting.record.workflow_ids import workflow_id

log = logging.getLogger(__name__)

OURS = ("underwriting", "workflows", "reviews")
EXTRAS = ("case_id", "status_code", "duration_ms", "repeats_dropped")
# Their messages are written by us or by a server that was refusing, and never quote a case.
QUOTABLE = {
    *("CallFailed", "DatabaseDown", "LoginRefused", "Unreachable", "PoolTimeout", "RPCError"),
    "MissingAuditKey",
}
QUERY_STRING = re.compile(r"\?\S+")


def start_json_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter())
    handler.addFilter(Repeats())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in (*OURS, "django", "gunicorn.error"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [], True
        logger.setLevel(logging.INFO)
    logging.getLogger("django.request").setLevel(logging.ERROR)  # `log_requests` has the rest.
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: log.critical("The process failed", exc_info=error)
    threading.excepthook = lambda end: log.error("A thread failed", exc_info=end.exc_value)


def log_requests(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., Any]:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.monotonic()
        response = get_response(request)
        if "X-Poll" not in request.headers:
            took = round((time.monotonic() - started) * 1000)
            about = {"request": request, "status_code": response.status_code, "duration_ms": took}
            log.info("Request", extra=about)
        return response

    return middleware


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        errors = list(exception_chain(record.exc_info[1] if record.exc_info else None))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record, errors),
            **_about_workflow(record),
            **_about_request(record),
            **{name: getattr(record, name) for name in EXTRAS if hasattr(record, name)},
        }
        if errors:
            line["exceptions"] = [_describe(error) for error in errors]
        return json.dumps(line, default=str)


class Repeats(logging.Filter):
    """Lets a warning through a few times a minute. The next one says how many were dropped.

    Errors are counted for each case, so that every case with a fault has its line.
    """

    ALLOWED = 3
    WINDOW_SECONDS = 60

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._window_ends = clock, 0.0
        self._seen: Counter[tuple[Any, ...]] = Counter()
        self._dropped: dict[tuple[Any, ...], int] = {}
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        key = (
            record.name,
            re.sub(r"\S*\d\S*", "", record.getMessage()),  # without its ids and counts
            record.exc_info and record.exc_info[0],
            record.levelno > logging.WARNING and getattr(record, "case_id", None),
        )
        with self._lock:
            if (now := self._clock()) >= self._window_ends:
                self._dropped = {seen: count - self.ALLOWED for seen, count in self._seen.items()}
                self._seen, self._window_ends = Counter(), now + self.WINDOW_SECONDS
            if (dropped := self._dropped.pop(key, 0)) > 0:
                record.repeats_dropped = dropped
            self._seen[key] += 1
            return self._seen[key] <= self.ALLOWED


def _is_quotable(error: BaseException) -> bool:
    # Temporal's ApplicationError carries another exception's message, and its name as `type`.
    return type(error).__name__ in QUOTABLE or str(getattr(error, "type", "")) in QUOTABLE


def _describe(error: BaseException) -> dict[str, Any]:
    described: dict[str, Any] = {"type": f"{type(error).__module__}.{type(error).__qualname__}"}
    if _is_quotable(error):
        return described | {"message": str(error)}
    if sqlstate := getattr(error, "sqlstate", None):
        described["sqlstate"] = sqlstate
    described["frames"] = [
        f"{frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return described


def _message(record: logging.LogRecord, errors: list[BaseException]) -> str:
    message = record.getMessage()
    arguments = record.args if isinstance(record.args, tuple) else ()
    for error in (*errors, record.msg, *arguments):
        if isinstance(error, BaseException) and not _is_quotable(error):
            for words in filter(None, (repr(error), str(error))):
                message = message.replace(words, type(error).__name__)
    request = getattr(record, "request", None)
    if isinstance(request, HttpRequest) and request.path in arguments:
        message = message.rpartition(": ")[0]  # Django ends its messages with the path.
    # asyncio prints the failed task, arguments and all, below its first line.
    return QUERY_STRING.sub("", message.partition("\n")[0])


def _about_request(record: logging.LogRecord) -> dict[str, Any]:
    request = getattr(record, "request", None)
    if not isinstance(request, HttpRequest):
        return {}
    try:
        match = request.resolver_match or resolve(request.path_info)
    except Resolver404:
        return {"method": request.method, "route": None}
    about = {"method": request.method, "route": f"/{match.route}"}
    if case_id := case_named_by(match):
        about["case_id"] = case_id
    return about


def case_named_by(address: ResolverMatch) -> str | None:
    if "reference" in address.kwargs:
        return case_id_for(address.kwargs["reference"])
    case_id: str = address.kwargs.get("case_id", "")
    return case_id if re.fullmatch("[0-9a-f]{24}", case_id) else None


def _about_workflow(record: logging.LogRecord) -> dict[str, str]:
    """Temporal's SDK names the workflow in an extra, or in the message."""
    where = [getattr(record, name, "") for name in ("temporal_activity", "temporal_workflow")]
    found = re.search(re.escape(workflow_id("")) + "([0-9a-f]{24})", f"{where} {record.msg}")
    return {"case_id": found[1]} if found else {}
