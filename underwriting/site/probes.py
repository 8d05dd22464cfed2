"""The health checks and metrics. Their callers have no session, so they skip most middleware."""

from collections.abc import Callable
from functools import cache

from django import db
from django.conf import settings
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from reviews.operations.prometheus import FromPostgres
from underwriting.plumbing.outages import breaker
from underwriting.record.failures import refusal_to_write

View = Callable[[HttpRequest], HttpResponse]


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "alive"})


def readyz(request: HttpRequest) -> HttpResponse:
    """Workers and Temporal do not count: without them, work is still taken and kept."""
    status = _readiness()
    return JsonResponse({"status": status}, status=200 if status == "ready" else 503)


def _readiness() -> str:
    if not breaker.lets_through(patience_seconds=0.5):
        return "database unavailable"
    try:
        applied = set(MigrationRecorder.Migration.objects.values_list("app", "name"))
        refusal = refusal_to_write()
    except db.ProgrammingError:
        return "migrations not applied"
    except db.Error:
        breaker.tripped = True
        return "database unavailable"
    if not _migrations() <= applied:
        return "migrations not applied"
    return f"database refusing writes: {refusal}" if refusal else "ready"


@cache
def _migrations() -> set[tuple[str, str]]:
    return set(MigrationLoader(None).graph.nodes)


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return HttpResponse("Metrics are off.\n", "text/plain", 404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token, settings.METRICS_TOKEN):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(FromPostgres()), CONTENT_TYPE_PLAIN_0_0_4)


PROBES: dict[str, View] = {"/healthz": healthz, "/readyz": readyz, "/metrics": metrics}


def answer_probes(get_response: View) -> View:
    return lambda request: PROBES.get(request.path_info, get_response)(request)
