"""The OpenAPI document, which follows the policy in force."""

from typing import Any

from ninja import NinjaAPI

from reviews.api.columns import application_schema
from reviews.api.problems import MEDIA_TYPE
from underwriting.intake.columns import Columns

WEBHOOK = {
    "summary": "A case's status changed",
    "description": "Signed as Standard Webhooks specifies, and sent until it is acknowledged.",
    "requestBody": {
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Event"}}}
    },
    "responses": {"2XX": {"description": "Acknowledged."}},
}


def document(api: NinjaAPI, columns: Columns) -> dict[str, Any]:
    described = dict(api.get_openapi_schema())
    described["components"]["schemas"]["NewApplication"] = application_schema(columns)
    described["webhooks"] = {"status_changed": {"post": WEBHOOK}}
    for operations in described["paths"].values():
        for operation in operations.values():
            for status, response in operation["responses"].items():
                if status >= 400:
                    response["content"] = {MEDIA_TYPE: response["content"]["application/json"]}
    return described
