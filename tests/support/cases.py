"""Moving cases along. `advance` is the workflow's database step, run here without Temporal."""

import time
import uuid
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from underwriting.agent.advancing import Advancer
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import submit_command
from underwriting.cases.receiving import Intake
from underwriting.cases.recognizing import Stored
from underwriting.embedded.samples import CLEAN
from underwriting.models import Case, Source
from underwriting.record.messages import Advance


def take_in(application=CLEAN, *, entered_by=None, source=Source.FORM, **changes):
    application = replace(application, **changes)
    with Intake(source=source, entered_by=entered_by) as intake:
        assert intake.add([application]) == [Stored.ADDED]
    return Case.objects.get(reference=application.reference)


def advance(case, **order):
    state = Advancer({}).advance(Advance(case_id=case.id, **order))
    case.refresh_from_db()
    return state


def assessed(application=CLEAN, **changes):
    """A new case, taken as far as it goes by itself."""
    case = take_in(application, **changes)
    advance(case)
    return case


def send(case, user, action, rationale="Checked the file.", command_id=None, **arguments):
    """Submits a command on the case as it was when last read."""
    request = CommandRequest(
        command_id=command_id or str(uuid.uuid4()),
        review_id=case.review_id,
        action=action,
        rationale=rationale,
        arguments=arguments,
    )
    return submit_command(case.id, user, request)


def do(case, user, action, **details):
    """Submits a command, has it settled, and returns it with its verdict."""
    command = send(case, user, action, **details)
    advance(case)
    command.refresh_from_db()
    return command


def in_days(days):
    return timezone.localdate() + timedelta(days=days)


def eventually(condition, what="the condition", seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def reaches(case, **state):
    """Waits until a worker has brought the case to the state."""
    eventually(Case.objects.filter(pk=case.pk, **state).exists, f"{case} to reach {state}")
    case.refresh_from_db()
    return case
