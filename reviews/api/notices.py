"""Fetching an issued notice, and recording that the lender's system delivered it."""

from datetime import date
from http import HTTPStatus
from typing import Annotated, Literal

from django.http import HttpResponse
from ninja import Router
from pydantic import BeforeValidator, Field

from reviews.api.access import ApiRequest, case_at
from reviews.api.bodies import BODY_PROBLEMS, body_as, takes
from reviews.api.problems import Refuse, problems
from reviews.api.schemas import IssuedNotice
from reviews.notices.views import download_by
from underwriting.lending.values import Value
from underwriting.models import Notice, SendingMethod
from underwriting.notices.compose import Blocked
from underwriting.notices.issuing import mark_sent

PDF = {"description": "As it was issued.", "content": {"application/pdf": {}}}

router = Router(tags=["Notices"])


class Delivered(Value):
    method: Literal[tuple(SendingMethod.values)] = Field(  # type: ignore[valid-type]
        description="`electronic` needs the applicant's consent."
    )
    sent_on: Annotated[date, BeforeValidator(lambda given: date.fromisoformat(str(given)))] = Field(
        description="The day, in the lender's time zone."
    )


@router.get(
    "applications/{str:reference}/notices/{int:number}.pdf",
    response=problems(404),
    openapi_extra={"responses": {200: PDF}},
)
def download_notice(request: ApiRequest, reference: str, number: int) -> HttpResponse:
    """It names the applicant, so each download is in the case's audit trail."""
    return download_by(request.auth.actor, _notice(reference, number))


@router.post(
    "applications/{str:reference}/notices/{int:number}/delivery",
    response={200: IssuedNotice, **problems(404, 409, *BODY_PROBLEMS)},
    openapi_extra=takes(Delivered.model_json_schema()),
)
def record_delivery(request: ApiRequest, reference: str, number: int) -> IssuedNotice:
    """Stops the legal clock, as marking it sent does. The same again changes nothing."""
    case_id, given = _notice(reference, number).case_id, body_as(Delivered, request)
    try:
        sent = mark_sent(case_id, request.auth, number, SendingMethod(given.method), given.sent_on)
    except Blocked as why:
        raise Refuse(HTTPStatus.CONFLICT, str(why)) from None
    return IssuedNotice.model_validate(sent)


def _notice(reference: str, number: int) -> Notice:
    if not (notice := case_at(reference).notices.filter(number=number).first()):
        raise Refuse(HTTPStatus.NOT_FOUND, "This application has no notice with that number.")
    return notice
