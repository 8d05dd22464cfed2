"""Giving a stored command its verdict. This, under the case's lock, is the authority."""

from django.utils import timezone

from underwriting.cases.commands.authority import (
    LENDING,
    REMITS,
    assess_loan,
    second_signature_reasons,
)
from underwriting.cases.commands.checks import Refused, check
from underwriting.cases.commands.effects import Order
from underwriting.cases.lifecycle import pass_deadline
from underwriting.models import (
    Action,
    Command,
    EventKind,
    User,
    Verdict,
    VerdictCause,
)
from underwriting.record.casefile import CaseFile

# Losing one of these to a restored backup loses nothing that anyone was promised.
NOT_DECISIONS = (Action.RETRY, Action.TAKE)


def settle_due(file: CaseFile) -> bool:
    """Settles the pending command and a passed deadline, in the order in which they came.

    Returns whether there was either. A reply that was acknowledged in time is honoured however
    long the workers were down, and a case never closes with a command left pending.
    """
    command, deadline = file.case.pending_command, file.case.wake_at
    overdue = deadline and deadline <= (command.submitted_at if command else timezone.now())
    if overdue:
        pass_deadline(file)
    if command:
        _settle(file, command)
    return bool(overdue or command)


def reject(file: CaseFile, command: Command, ground: VerdictCause, reason: str) -> None:
    _give_verdict(file, command, Verdict.REJECTED, ground, reason)


def _settle(file: CaseFile, command: Command) -> None:
    case, order = file.case, Order(file, command)
    # Read again: a role or a limit may have been taken away since the command was sent.
    user = User.objects.filter(username=command.actor).first() or User(is_active=False)
    try:
        check(file, command, user)
    except Refused as refusal:
        reject(file, command, refusal.ground, str(refusal))
        return

    action = Action(command.action)
    if REMITS[action].by_owner and not case.owner:
        case.owner = user.username
        file.log(EventKind.CLAIMED, actor=user.username)
    case.decision_count += action not in NOT_DECISIONS
    if action in LENDING and (
        reasons := second_signature_reasons(file, assess_loan(file, order.arguments), user)
    ):
        file.void_proposal("Another request took its place.")
        reason = f"{user.username} needs a second signature: {'; '.join(reasons)}."
        _give_verdict(file, command, Verdict.ACCEPTED, VerdictCause.PROPOSED, reason)
        case.proposal = command
    else:
        _give_verdict(
            file, command, Verdict.ACCEPTED, VerdictCause.DONE, f"{command.actor} {action.label}."
        )
        order.carry_out()


def _give_verdict(
    file: CaseFile, command: Command, verdict: Verdict, ground: VerdictCause, reason: str
) -> None:
    command.status, command.ground, command.reason = verdict, ground, reason
    command.settled_at = timezone.now()
    if file.case.pending_command_id == command.id:
        file.case.pending_command = None
        command.save(update_fields=("status", "ground", "reason", "settled_at"))
    kind = EventKind.COMMAND_ACCEPTED if verdict == Verdict.ACCEPTED else EventKind.COMMAND_REJECTED
    covers = [command, command.typed]
    file.log(kind, actor=command.actor, reason=reason, covers=covers, command=command.id)
