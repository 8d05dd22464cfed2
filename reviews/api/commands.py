"""Relaying what the applicant did. It becomes a command like any other, sent by the token."""

from datetime import datetime
from http import HTTPStatus
from typing import Annotated, Any, Literal, Self

from django.http import HttpResponse
from ninja import Router, Status
from pydantic import BaseModel, Field

from reviews.api.access import ApiRequest, case_at
from reviews.api.bodies import BODY_PROBLEMS, body_as, takes
from reviews.api.problems import Refuse, invalid, problems
from underwriting.cases.actions import ACTIONS
from underwriting.cases.actions.arguments import Arguments, Id, Text
from underwriting.cases.actions.relayed import RELAYED
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import CommandIdReused, submit_command
from underwriting.lending.values import Value
from underwriting.models import CONFLICTS, Case, Command, Verdict, VerdictCause

NO_TEXT = "Relayed by the lender's system."
RelayedAction: Any = Literal[tuple(action.name for action in RELAYED)]

router = Router(tags=["What the applicant did"])


class Relayed(Value):
    command_id: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$")] = Field(
        description="Yours, and new for this application. It makes a retry safe."
    )
    action: RelayedAction
    answers: Id | None = Field(
        None, description="The `id` of the offer or request. A withdrawal needs none."
    )
    text: Text | None = Field(None, description="What the applicant said, for the underwriter.")


class CommandState(BaseModel):
    command_id: str
    action: str
    status: Verdict
    ground: VerdictCause | None
    reason: str | None
    submitted_at: datetime
    settled_at: datetime | None

    @classmethod
    def of(cls, command: Command, command_id: str) -> Self:
        shown = {name: getattr(command, name, None) or None for name in cls.model_fields}
        return cls.model_validate(shown | {"command_id": command_id})


@router.post(
    "applications/{str:reference}/commands",
    response={202: CommandState, 200: CommandState, **problems(404, 409, *BODY_PROBLEMS)},
    openapi_extra=takes(Relayed.model_json_schema()),
)
def relay(request: ApiRequest, response: HttpResponse, reference: str) -> Status[CommandState]:
    """202 means stored, not accepted: the verdict is at `Location`. The same again gives the
    verdict so far. An answer to an offer or request that is no longer open gets 409."""
    case, given = case_at(reference), body_as(Relayed, request)
    stored_id = _stored_id(case, given.command_id)
    order = CommandRequest(
        command_id=stored_id,
        review_id=given.answers or _round_meant(case, given, stored_id),
        action=given.action,
        rationale=given.text or NO_TEXT,
        arguments=Arguments(),
    )
    try:
        command = submit_command(case.id, request.auth, order)
    except CommandIdReused as error:
        raise Refuse(HTTPStatus.CONFLICT, str(error), [("command_id", str(error))]) from None
    location = {"Location": f"{request.path}/{given.command_id}"}
    if command.status == Verdict.REJECTED:
        is_conflict = command.ground in CONFLICTS
        status = HTTPStatus.CONFLICT if is_conflict else HTTPStatus.UNPROCESSABLE_ENTITY
        raise Refuse(status, command.reason, headers=location)
    response["Location"] = location["Location"]
    is_pending = command.status == Verdict.PENDING
    return Status(202 if is_pending else 200, CommandState.of(command, given.command_id))


@router.get(
    "applications/{str:reference}/commands/{str:command_id}",
    response={200: CommandState, **problems(404)},
)
def read_command(request: ApiRequest, reference: str, command_id: str) -> CommandState:
    """It ends `accepted` or `rejected`, with a reason."""
    stored_id = _stored_id(case_at(reference), command_id)
    if "\0" in stored_id or not (command := Command.objects.filter(pk=stored_id).first()):
        raise Refuse(HTTPStatus.NOT_FOUND, "This application has no command with that id.")
    return CommandState.of(command, command_id)


def _stored_id(case: Case, command_id: str) -> str:
    """Puts the case before the sender's id, which then need be unique only within one case."""
    return f"{case.id}:api:{command_id}"


def _round_meant(case: Case, given: Relayed, stored_id: str) -> str:
    """The review that a command without `answers` is for.

    A retry gets the first try's review, or a new round would make it look like a different command.
    """
    if not ACTIONS[given.action].any_round:
        raise invalid([("answers", "Give the `id` of the offer or request that this answers.")])
    earlier = Command.objects.filter(pk=stored_id).values_list("review_id", flat=True)
    return earlier.first() or case.review_id
