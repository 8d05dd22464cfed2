"""Reading a request's JSON, with no number passing through a float."""

import json
from collections import Counter
from decimal import Decimal
from http import HTTPStatus
from typing import Any, TypeVar

from django.http import HttpRequest
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from reviews.api.problems import Refuse, invalid
from underwriting.cases.commands.request import in_plain_words

LARGEST_BYTES = 64 * 1024
UNKNOWN_FIELD = "There is no such field."
BODY_PROBLEMS = (400, 403, 413, 422)

Schema = TypeVar("Schema", bound=BaseModel)


def json_object(request: HttpRequest) -> dict[str, Any]:
    """Every number in it is a Decimal."""
    if len(body := request.read(LARGEST_BYTES + 1)) > LARGEST_BYTES:
        detail = f"A JSON body may have at most {LARGEST_BYTES // 1024} KiB."
        raise Refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)
    try:
        found = json.loads(body, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=_once)
    except (ValueError, ArithmeticError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise Refuse(HTTPStatus.BAD_REQUEST, "The body must be a JSON object, in UTF-8.")
    return found


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a field that is given twice, where JSON would silently keep the last."""
    if twice := [name for name, times in Counter(name for name, _ in pairs).items() if times > 1]:
        raise invalid((name, "This is given more than once.") for name in twice)
    return dict(pairs)


def body_as(schema: type[Schema], request: HttpRequest) -> Schema:
    try:
        return schema.model_validate(json_object(request))
    except ValidationError as error:
        raise invalid(map(field_error, error.errors())) from None


def field_error(fault: ErrorDetails) -> tuple[str, str]:
    field = str(fault["loc"][-1]) if fault["loc"] else ""
    match fault["type"]:
        case "extra_forbidden":
            return field, UNKNOWN_FIELD
        case "missing" | "value_error":
            return field, in_plain_words(fault)
    return field, f"{fault['msg']}."


def takes(schema: dict[str, Any]) -> dict[str, Any]:
    """For the `openapi_extra` of an operation that reads its body through this module."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
