"""Accepting or rejecting a stored command. Only the checks made here, under the lock, are final."""

from django.utils import timezone

from underwriting.cases.actions import ACTIONS
from underwriting.cases.actions.action import Refused, Whose, order_of
from underwriting.cases.actions.steps import awaited_decision, carry_out, take_as_complete
from underwriting.cases.commands.checks import check
from underwriting.cases.lifecycle import start_round
from underwriting.cases.signatures import second_signature_reasons
from underwriting.models import (
    ApiToken,
    Command,
    EventKind,
    Sender,
    Status,
    TypedCommand,
    User,
    Verdict,
    VerdictCause,
)
from underwriting.plumbing.prepared import row_by_key, rows_with
from underwriting.record import rows
from underwriting.record.casefile import CaseFile


def settle_due(file: CaseFile) -> bool:
    """Settles the pending command and a passed deadline, in the order in which they came.

    Returns whether there was either. A reply that was acknowledged in time is honoured however
    long the workers were down, and a case never closes with a command left pending.
    """
    case = file.case
    if case.pending_command_id:
        case.pending_command = row_by_key(Command, case.pending_command_id)
        case.pending_command.typed = row_by_key(TypedCommand, case.pending_command_id)
    command, deadline = case.pending_command, case.wake_at
    overdue = deadline and deadline <= (command.submitted_at if command else timezone.now())
    if overdue:
        _pass_deadline(file)
    if command:
        _settle(file, command)
    return bool(overdue or command)


def reject(file: CaseFile, command: Command, ground: VerdictCause, reason: str) -> None:
    _give_verdict(file, command, Verdict.REJECTED, ground, reason)


def _pass_deadline(file: CaseFile) -> None:
    """Acts on a deadline that has passed.

    An overdue review is escalated, and never decided. A wait for the applicant ends in the way that
    its action declared.
    """
    case = file.case
    if case.status == Status.AWAITING_REVIEW:
        case.wake_at, case.escalated_at = None, timezone.now()
        file.log(EventKind.ESCALATED)
    elif case.status in (Status.RUNNING, Status.BLOCKED):
        case.wake_at = None  # It is time to ask a provider again.
    elif came_at := case.document_came_at:  # The applicant answered, and nobody has looked.
        take_as_complete(case, came_at)
        start_round(file, "A document came in time, and the conditions are still open.")
    else:
        end_wait = ACTIONS[awaited_decision(file).action].if_no_answer
        assert end_wait, "an action that waits for the applicant says how the wait ends"
        end_wait(file)


def _settle(file: CaseFile, command: Command) -> None:
    case, order = file.case, order_of(command)
    sender = _sender_now(command.actor)
    try:
        check(file, order, sender)
    except Refused as refusal:
        reject(file, command, refusal.cause, str(refusal))
        return

    action, loan = order.action, order.loan(file)
    user = sender if isinstance(sender, User) else None  # a token owns no case and signs no loan
    if user and action.whose is not Whose.ANYONE and not case.owner:
        case.owner = user.username
        file.log(EventKind.CLAIMED, actor=user.username)
    case.decision_count += not action.safe_to_lose
    if user and loan and (reasons := second_signature_reasons(file, loan, user)):
        file.void_proposal("Another request took its place.")
        reason = f"{user.username} needs a second signature: {'; '.join(reasons)}."
        _give_verdict(file, command, Verdict.ACCEPTED, VerdictCause.PROPOSED, reason)
        case.proposal = command
    else:
        _give_verdict(
            file, command, Verdict.ACCEPTED, VerdictCause.DONE, f"{command.actor} {action.done}."
        )
        carry_out(file, order)


def _sender_now(actor: str) -> Sender:
    """A role, a limit or a token may have been taken away since the command was sent."""
    if people := rows_with(User, username=actor):
        return people[0]
    tokens = ApiToken.objects.acting_as(actor).order_by("-revoked_at", "read_only")  # live first
    return tokens.first() or User(is_active=False)


def _give_verdict(
    file: CaseFile, command: Command, verdict: Verdict, ground: VerdictCause, reason: str
) -> None:
    command.status, command.ground, command.reason = verdict, ground, reason
    command.settled_at = timezone.now()
    if file.case.pending_command_id == command.id:
        file.case.pending_command = None
        rows.update(command, ("status", "ground", "reason", "settled_at"))
    kind = EventKind.COMMAND_ACCEPTED if verdict == Verdict.ACCEPTED else EventKind.COMMAND_REJECTED
    covers = [command, command.typed]
    file.log(kind, actor=command.actor, reason=reason, covers=covers, command=command.id)
