"""Approving a clean case from a list of them, together with others."""

from dataclasses import replace

from underwriting.cases.actions.action import Action, Refused
from underwriting.cases.actions.arguments import Arguments, Id
from underwriting.cases.actions.deciding import APPROVE, check_may_approve
from underwriting.cases.clean import why_not_clean
from underwriting.cases.signatures import second_signature_reasons
from underwriting.cases.terms import assess_loan
from underwriting.models import User, VerdictCause
from underwriting.record.caserecord import CaseRecord


class InBatch(Arguments):
    batch: Id


def _check_clean(record: CaseRecord, user: User) -> None:
    """A batch never gives a first signature: that case is rejected, and left as it was."""
    check_may_approve(record, user)
    if reasons := second_signature_reasons(record, assess_loan(record), user):
        needs = f"{user.username} would need a second signature: {'; '.join(reasons)}."
        raise Refused(needs, VerdictCause.NO_AUTHORITY)
    if why := why_not_clean(record, user):
        raise Refused(f"{why} Open the case to decide it.")


APPROVE_IN_BATCH: Action[Arguments] = replace(
    APPROVE,
    name="approve_in_batch",
    arguments=InBatch,
    done="approved the loan in a batch",
    has_own_page=True,
    check_case=_check_clean,
    decided_as=APPROVE.name,
)
