"""Clean cases, and signing them together."""

from uuid import uuid4

from tests.support.cases import advance, assessed
from tests.support.pages import parsed, signed_in
from tests.support.policies import publish_with
from underwriting.cases.commands.batches import commands_of, submit_batch

PAGE = "/approvals/"


def allow_batches(tables="", largest=30_000):
    return publish_with(tables, f"max_batch_amount = {largest}")


def clean_cases(count, **changes):
    return [assessed(reference=f"LN-{1001 + number}", **changes) for number in range(count)]


def offered(user):
    """The references that have a box to tick."""
    boxes = parsed(signed_in(user).get(PAGE)).select("[name=review_id]")
    return [box.find_parent("tr").a.text for box in boxes]


def send_batch(user, *cases):
    """On the cases as they were when last read."""
    batch = str(uuid4())
    submit_batch(batch, user, [case.review_id for case in cases], "All clean.")
    return batch


def verdicts(batch, user):
    """Has the commands settled, and returns them by reference."""
    for command in commands_of(batch, user):
        advance(command.case)
    return {command.case.reference: command for command in commands_of(batch, user)}
