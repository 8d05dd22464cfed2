"""Who is calling, whether they may change anything, and whether they call too often."""

import time
from http import HTTPStatus

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest
from ninja.security import HttpBearer

from reviews.api.problems import Refuse
from underwriting.models import ApiToken, Case, case_id_for
from underwriting.record.api_tokens import recognise

MINUTE = 60


class ApiRequest(HttpRequest):
    auth: ApiToken


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        if not (found := recognise(token)):
            return None
        _count_request(found)
        if found.read_only and request.method != "GET":
            raise Refuse(HTTPStatus.FORBIDDEN, "This token is read-only.")
        return found


def _count_request(token: ApiToken) -> None:
    """Each web process counts for itself, so that the limit costs the database nothing."""
    minute, second = divmod(int(time.time()), MINUTE)
    key = f"api-requests:{token.digest}:{minute}"
    cache.add(key, 0, timeout=2 * MINUTE)
    if cache.incr(key) > settings.API_REQUESTS_PER_MINUTE:
        wait = {"Retry-After": str(MINUTE - second)}
        raise Refuse(HTTPStatus.TOO_MANY_REQUESTS, "This token has called too often.", (), wait)


def case_at(reference: str) -> Case:
    try:
        return Case.objects.get(pk=case_id_for(reference))
    except Case.DoesNotExist:
        raise Refuse(HTTPStatus.NOT_FOUND, "No application has this reference.") from None
