"""Submitting an application, and reading its case."""

from http import HTTPStatus

from django.http import HttpResponse
from ninja import Router, Status
from pydantic import BaseModel

from reviews.api.access import ApiRequest, case_at
from reviews.api.bodies import BODY_PROBLEMS, json_object, takes
from reviews.api.columns import read_columns
from reviews.api.problems import Refuse, invalid, problems
from reviews.api.readings import record_reading
from reviews.api.schemas import Application
from underwriting import models
from underwriting.cases.receiving import Intake
from underwriting.cases.recognizing import Refusal, Stored
from underwriting.compliance.audit.snapshot import snapshot
from underwriting.intake.columns import columns_in_force
from underwriting.lending.application import application_of
from underwriting.plumbing.text import as_sentence

router = Router(tags=["Applications"])


class Receipt(BaseModel):
    reference: str
    status: models.Status


@router.post(
    "applications",
    response={201: Receipt, 200: Receipt, **problems(409, *BODY_PROBLEMS)},
    openapi_extra=takes({"$ref": "#/components/schemas/NewApplication"}),
)
def submit_application(request: ApiRequest, response: HttpResponse) -> Status[Receipt]:
    """201 once it is stored. The reference makes a retry safe: the same content again answers
    200, and other content 409."""
    values, errors = read_columns(json_object(request), columns_in_force())
    with Intake(source=models.Source.API, operator=request.auth.actor) as intake:
        draft = None if errors else intake.draft(application_of(values))
        result = intake.store([draft])[0] if draft else None
    if not isinstance(result, Stored):
        if draft and result and result is not draft.objection:
            field, cause = _field_error(result)
            raise Refuse(HTTPStatus.CONFLICT, cause, [(field, cause)])
        raise invalid([*errors, *map(_field_error, intake.all_refusals(values, result))])
    reference = values["reference"]
    response["Location"] = f"{request.path}/{reference}"
    if result is Stored.ADDED:
        return Status(201, Receipt(reference=reference, status=models.Status.QUEUED))
    return Status(200, Receipt.model_validate(case_at(reference), from_attributes=True))


def _field_error(refusal: Refusal) -> tuple[str, str]:
    return refusal.column, as_sentence(refusal.cause)


@router.get("applications/{str:reference}", response={200: Application, **problems(404)})
def read_application(request: ApiRequest, reference: str) -> Application:
    """Where the case stands. Once its outcome is `approved`, book the `lent_` terms."""
    with snapshot():
        case = case_at(reference)
        application = Application.of(case)
    record_reading(request.auth, case)
    return application
