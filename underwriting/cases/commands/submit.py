"""Storing a command. A worker accepts or rejects it later: see `settle`."""

from django.db import IntegrityError

from underwriting.cases.actions.action import Refused, order_of
from underwriting.cases.commands.checks import check
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.settle import reject
from underwriting.models import Command, EventKind, Lane, Sender, TypedCommand, actor_of
from underwriting.plumbing.prepared import rows_with
from underwriting.record import deliveries
from underwriting.record.casefile import CaseFile, open_case


class CommandIdReused(Exception):
    def __init__(self) -> None:
        super().__init__("A different command was already sent with this id.")


def submit_command(case_id: str, sender: Sender, request: CommandRequest) -> Command:
    """Returns the command, pending or (if it plainly cannot succeed) rejected and kept.

    Sending it again returns the stored one, with its verdict so far.
    """
    try:
        with open_case(case_id) as file:
            earlier = next(iter(rows_with(Command, id=request.command_id)), None)
            if not earlier:
                return _store(file, sender, request)
            if _is_same(earlier, case_id, sender, request):
                return earlier
            file.log(
                EventKind.COMMAND_REJECTED,
                actor=actor_of(sender),
                reason=str(CommandIdReused()),
                action=request.action,
                reused_id=request.command_id,
            )
    except IntegrityError:
        # The case's lock does not cover the same id arriving on another case at the same moment.
        if not Command.objects.filter(pk=request.command_id).exists():
            raise
    raise CommandIdReused


def _store(file: CaseFile, sender: Sender, request: CommandRequest) -> Command:
    case = file.case
    command = Command(
        id=request.command_id,
        case=case,
        review_id=request.review_id,
        action=request.action,
        actor=actor_of(sender),
        rationale=file.mask.prose(request.rationale),
        arguments=request.arguments.screened(file).as_json(),
    )
    typed = TypedCommand(
        command=command, rationale=request.rationale, arguments=request.arguments.as_json()
    )
    file.add(command, typed)
    try:
        check(file, order_of(command), sender)
    except Refused as refusal:
        reject(file, command, refusal.cause, str(refusal))
    else:
        case.pending_command = command
        file.mark_changed()
        deliveries.send(case.id, Lane.COMMAND, command.id)
    return command


def _is_same(stored: Command, case_id: str, sender: Sender, request: CommandRequest) -> bool:
    return (
        (stored.case_id, stored.actor) == (case_id, actor_of(sender))
        and (stored.review_id, stored.action) == (request.review_id, request.action)
        and stored.typed.rationale == request.rationale
        and stored.typed.arguments == request.arguments.as_json()
    )
