"""Errors, as RFC 9457 has them."""

from collections.abc import Callable, Iterable, Mapping
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from pydantic import BaseModel, Field

MEDIA_TYPE = "application/problem+json"
PREFIX = "/api/"

# For an answer that comes from the middleware or the router, which write for people at pages.
USUAL_DETAILS = {
    HTTPStatus.NOT_FOUND: "Nothing has this address. See /api/v1/docs.",
    HTTPStatus.METHOD_NOT_ALLOWED: "The Allow header lists the methods that this address takes.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "The request is too large.",
    HTTPStatus.SERVICE_UNAVAILABLE: "The database cannot be used just now, so the outcome is "
    "unknown. Send the same request again: nothing is done twice.",
}


class FieldError(BaseModel):
    field: str
    detail: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldError] = Field(default=[], description="Each field that is at fault.")


class Refuse(Exception):
    """Raise it anywhere in an operation to answer with a problem."""

    def __init__(
        self,
        status: HTTPStatus,
        detail: str,
        errors: Iterable[tuple[str, str]] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.problem = Problem(title=status.phrase, status=status, detail=detail).model_dump()
        # Not through the schema: a sender's field name may be any text, even damaged.
        self.problem["errors"] = [{"field": field, "detail": what} for field, what in errors]
        self.headers = headers

    def response(self) -> HttpResponse:
        status = self.problem["status"]
        return JsonResponse(
            self.problem, status=status, content_type=MEDIA_TYPE, headers=self.headers
        )


def invalid(errors: Iterable[tuple[str, str]]) -> Refuse:
    return Refuse(HTTPStatus.UNPROCESSABLE_ENTITY, "Nothing was stored. See `errors`.", errors)


def problems(*statuses: int) -> dict[Any, Any]:
    """For an operation's `response`: these, and those that any operation may answer with."""
    return dict.fromkeys((*statuses, 401, 429, 503), Problem)


def errors_as_problems(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware, so that the API never answers a program with an error page."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_api_error = request.path_info.startswith(PREFIX) and response.status_code >= 400
        if not is_api_error or response.get("Content-Type") == MEDIA_TYPE:
            return response
        status = HTTPStatus(response.status_code)
        problem = Refuse(status, USUAL_DETAILS.get(status, f"{status.description}."))
        response.content, response["Content-Type"] = problem.response().content, MEDIA_TYPE
        response["Content-Length"] = len(response.content)
        return response

    return middleware
