"""What machines ask. They call by address and have no session, so they skip most middleware."""

from collections.abc import Callable
from functools import cache

from django import db
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse, JsonResponse

from reviews.operations.outage import breaker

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
    except db.ProgrammingError:
        return "migrations not applied"
    except db.Error:
        breaker.tripped = True
        return "database unavailable"
    return "ready" if _latest_migrations() <= applied else "migrations not applied"


@cache
def _latest_migrations() -> set[tuple[str, str]]:
    return set(MigrationLoader(None).graph.leaf_nodes())


PROBES: dict[str, View] = {"/healthz": healthz, "/readyz": readyz}


def answer_probes(get_response: View) -> View:
    return lambda request: PROBES.get(request.path_info, get_response)(request)
