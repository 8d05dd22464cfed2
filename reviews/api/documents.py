"""Passing on a document that the applicant sent."""

from datetime import datetime
from http import HTTPStatus

from ninja import Router, Schema, Status

from reviews.api.access import ApiRequest, case_at
from reviews.api.bodies import BODY_PROBLEMS, UNKNOWN_FIELD
from reviews.api.problems import Refuse, invalid, problems
from underwriting.cases.documents.keeping import add_document
from underwriting.cases.ownership import DeskRefusal
from underwriting.evidence.documents.formats import MAX_BYTES, Unreadable

FORM = {
    "type": "object",
    "properties": {"file": {"type": "string", "format": "binary"}},
    "required": ["file"],
    "additionalProperties": False,
}

router = Router(tags=["What the applicant did"])


class StoredDocument(Schema):
    number: int
    sha256: str
    media_type: str
    size_bytes: int
    pages: int
    added_at: datetime


@router.post(
    "applications/{str:reference}/documents",
    response={201: StoredDocument, 200: StoredDocument, **problems(404, 409, *BODY_PROBLEMS)},
    openapi_extra={
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}
    },
)
def send_document(request: ApiRequest, reference: str) -> Status[StoredDocument]:
    """One PDF, PNG, JPEG or HEIC, of up to 25 MB and 50 pages. 201 once it is stored; the same
    file again answers 200, and a closed case 409."""
    case, uploads = case_at(reference), request.FILES.getlist("file")
    errors = [(name, UNKNOWN_FIELD) for name in (*request.POST, *request.FILES) if name != "file"]
    if len(uploads) != 1:
        errors.append(("file", "Send one file, as multipart/form-data, with a file name."))
    if errors:
        raise invalid(errors)
    content = uploads[0].read(MAX_BYTES + 1)
    try:
        document, is_new = add_document(
            case.id, uploads[0].name or "", content, actor=request.auth.actor
        )
    except Unreadable as why:
        too_large = len(content) > MAX_BYTES
        status = (
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE if too_large else HTTPStatus.UNPROCESSABLE_ENTITY
        )
        raise Refuse(status, str(why), [("file", str(why))]) from None
    except DeskRefusal as refusal:
        raise Refuse(HTTPStatus.CONFLICT, str(refusal)) from None
    return Status(201 if is_new else 200, StoredDocument.from_orm(document))
