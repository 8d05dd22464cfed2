"""Signing clean approvals together. A batch is only its commands, whose ids begin with its own."""

from collections.abc import Iterable
from contextlib import suppress

from django.db.models import QuerySet

from underwriting.cases.actions.batch import APPROVE_IN_BATCH, InBatch
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import CommandIdReused, submit_command
from underwriting.models import Case, Command, User


def submit_batch(batch: str, user: User, review_ids: Iterable[str], rationale: str) -> None:
    """Stores each command in its own transaction, so one that is rejected stops no other.

    Sending it again, as after a crash, adds only the commands that are missing.
    """
    for review_id in review_ids:
        request = CommandRequest(
            command_id=f"{batch}:{review_id}",
            review_id=review_id,
            action=APPROVE_IN_BATCH.name,
            rationale=rationale,
            arguments=InBatch(batch=batch),
        )
        case_id, _, _ = review_id.partition(":")
        # Sent again with another rationale, the first stands. A purged case has nothing to sign.
        with suppress(CommandIdReused, Case.DoesNotExist):
            submit_command(case_id, user, request)


def commands_of(batch: str, user: User) -> QuerySet[Command]:
    sent = Command.objects.filter(actor=user.username, action=APPROVE_IN_BATCH.name)
    return sent.filter(id__startswith=f"{batch}:")
