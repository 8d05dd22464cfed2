"""Attaching a credit report that the lender's own system has already pulled."""

from uuid import uuid4

from django.db import transaction

from underwriting.cases.actions.action import Refused
from underwriting.cases.actions.credit import ATTACH_REPORT, Attached
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import submit_command
from underwriting.evidence.bureau_reports import keep_report, read_attached
from underwriting.evidence.smartapi.mismo import Unusable
from underwriting.models import Case, Command, User, Verdict
from underwriting.record.casefile import open_case
from underwriting.record.caserecord import CaseRecord
from underwriting.record.encryption import CannotDecrypt


def attach_report(case: Case, user: User, content: bytes, *, review_id: str) -> Command:
    """Keeps the report, with a command to use it. Raises Refused, and then keeps nothing."""
    try:
        report = read_attached(CaseRecord(case), content)
    except Unusable as fault:
        raise Refused(f"The report {fault}. It was not kept.") from None
    except CannotDecrypt as why:
        raise Refused(f"The applicant's SSN cannot be read: {why}.") from None
    with transaction.atomic():
        with open_case(case.id) as file:
            kept = keep_report(file, report, attached_by=user.username)
        request = CommandRequest(
            command_id=str(uuid4()),
            review_id=review_id,
            action=ATTACH_REPORT.name,
            rationale=f"A credit report of {report.summary.as_of:%B %-d, %Y} was attached.",
            arguments=Attached(report=kept.position),
        )
        command = submit_command(case.id, user, request)
        if command.status == Verdict.REJECTED:
            raise Refused(command.reason)
    return command
