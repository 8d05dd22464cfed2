"""Whether a command may take effect. Run when it is submitted, and again when it is settled."""

from collections.abc import Callable
from typing import Any

from django.utils import timezone

from underwriting.cases.actions import ACTIONS, Action
from underwriting.cases.actions.action import Order, Refused, Whose
from underwriting.cases.actions.relayed import RELAYED
from underwriting.models import (
    ApiToken,
    Blocker,
    Case,
    Command,
    Role,
    Sender,
    Status,
    User,
    Verdict,
    VerdictCause,
)
from underwriting.policy.versions import recalled_versions
from underwriting.record.caserecord import CaseRecord


def check(record: CaseRecord, order: Order[Any], sender: Sender) -> None:
    """Raises Refused.

    If the case has moved on and also changed hands, the sender is told that it has moved on.
    """
    if isinstance(sender, ApiToken):
        _check_relayed(record, order, sender)
        return
    if not order.action.suits_role(sender, record.case):
        raise Refused("Your role does not allow this on this case.", VerdictCause.NO_AUTHORITY)
    _check_fresh(record.case, order)
    check_may_act(record, order.action, sender)
    order.action.check_arguments(record, order)


def _check_relayed(record: CaseRecord, order: Order[Any], token: ApiToken) -> None:
    """A token reports what the applicant did, whoever owns the case. It decides nothing, and it
    gives no arguments, so it changes no figure either."""
    cause = VerdictCause.NO_AUTHORITY
    if token.revoked_at or token.read_only:
        raise Refused("The API token has been revoked, or is read-only.", cause)
    if order.action not in RELAYED or order.command.arguments:
        raise Refused("An API token only relays what the applicant did.", cause)
    if record.case.blocked_on == Blocker.DIVERGED:
        raise Refused("A supervisor must look at this case first.", cause)
    _check_fresh(record.case, order)
    order.action.check_case(record, User(is_active=False))  # as for someone with no role
    order.action.check_arguments(record, order)


def check_may_act(
    record: CaseRecord,
    action: Action[Any],
    user: User,
    recalled: Callable[[], set[int]] = recalled_versions,
) -> None:
    """The checks that can be made before there is a command, on an action open to this person."""
    case = record.case
    in_review = case.status == Status.AWAITING_REVIEW and not action.any_round
    if in_review and case.policy_version_id in recalled():
        raise Refused(
            "A new policy applies to this case, so it is being re-assessed.", VerdictCause.STALE
        )
    overrules_owner = action.whose is Whose.ANYONE or (
        action.whose is Whose.OWNER_OR_SUPERVISOR and user.has_role(Role.SUPERVISOR)
    )
    if case.owner not in ("", user.username) and not overrules_owner:
        raise Refused(f"This case belongs to {case.owner}.", VerdictCause.NOT_OWNER)
    if action.decides and case.entered_by == user.username:
        raise Refused(
            "You entered this case, so someone else decides it.", VerdictCause.NO_AUTHORITY
        )
    action.check_case(record, user)


def what_was_done(command: Command) -> str:
    """Finishes the sentence "<person> …"."""
    done = ACTIONS[command.action].done
    proposed = command.ground == VerdictCause.PROPOSED
    return f"{done}, subject to a second signature" if proposed else done


def _who_did_what(command: Command) -> str:
    comma = "," if command.ground == VerdictCause.PROPOSED else ""
    when = timezone.localtime(command.submitted_at)
    return f"{command.actor} {what_was_done(command)}{comma} at {when:%H:%M %Z on %b %-d, %Y}"


def _check_fresh(case: Case, order: Order[Any]) -> None:
    command, action = order.command, order.action
    same_round = command.review_id == case.review_id or action.any_round
    if not same_round or case.status not in action.statuses:
        raise Refused(_what_happened(case, command), VerdictCause.STALE)
    if case.pending_command and case.pending_command_id != command.id:
        first = _who_did_what(case.pending_command)
        raise Refused(f"{first}; that came first.", VerdictCause.RACED)
    if action.answers_proposal and order.arguments.proposal_id != case.proposal_id:
        raise Refused("That request for a second signature no longer stands.", VerdictCause.STALE)
    if action.yields_to_proposal and case.proposal:
        raise Refused(f"{_who_did_what(case.proposal)}.", VerdictCause.RACED)


def _what_happened(case: Case, command: Command) -> str:
    state = case.outcome or Status(case.status).label.lower()
    now = f"The case is now {state}" + ("." if case.is_closed else f", in round {case.round}.")
    accepted = case.commands.filter(status=Verdict.ACCEPTED, review_id=command.review_id)
    if last := accepted.order_by("settled_at").last():
        return f"{_who_did_what(last)}. {now}"
    return now
