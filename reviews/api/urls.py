"""The API, put together. A new module of operations adds its router here."""

from http import HTTPStatus
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError
from ninja.operation import Operation
from ninja.renderers import JSONRenderer
from pydantic_core import to_json

from reviews.api import applications, commands, documents, lists, notices, openapi
from reviews.api.access import Token
from reviews.api.bodies import field_error
from reviews.api.problems import Refuse, invalid
from underwriting.intake.columns import COLUMNS, columns_in_force


class AsWebhooksAre(JSONRenderer):
    """Django's encoder would cut a time to milliseconds, so one event would read in two ways."""

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data)


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


api = Api(
    title="Underwriting API",
    version="1",
    description="Applications in, outcomes out. Money is a decimal string. Errors follow RFC 9457. "
    "Fetched with a token, this document also has the fields that the lender's policy adds.",
    auth=Token(),
    renderer=AsWebhooksAre(),
    urls_namespace="api",
    openapi_url=None,  # served below, where it can depend on the request
    docs=Swagger({"validatorUrl": None}),
)
for module in (applications, commands, documents, notices, lists):
    api.add_router("", module.router)


@api.get("openapi.json", auth=None, url_name="openapi-json", include_in_schema=False)
def openapi_document(request: HttpRequest) -> HttpResponse:
    """What the lender weighs is not for strangers to read."""
    columns = columns_in_force() if Token()(request) else COLUMNS
    return JsonResponse(openapi.document(api, columns))


@api.get("docs", auth=None, include_in_schema=False)
def reference_page(request: HttpRequest) -> HttpResponse:
    return api.docs.render_page(request, api)


def _unauthorized(request: HttpRequest, error: Any) -> HttpResponse:
    detail = "Send `Authorization: Bearer` and a token that has not been revoked."
    return Refuse(HTTPStatus.UNAUTHORIZED, detail, (), {"WWW-Authenticate": "Bearer"}).response()


def _refused(request: HttpRequest, refusal: Any) -> HttpResponse:
    response: HttpResponse = refusal.response()
    return response


def _invalid(request: HttpRequest, error: Any) -> HttpResponse:
    return invalid(map(field_error, error.errors)).response()


api.add_exception_handler(AuthenticationError, _unauthorized)
api.add_exception_handler(Refuse, _refused)
api.add_exception_handler(ValidationError, _invalid)

_patterns: Any = api.urls
for pattern in _patterns[0]:
    login_not_required(pattern.callback)  # a token opens these, and a session does not
urlpatterns = [path("", _patterns)]
