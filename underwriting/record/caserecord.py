"""Reading a case. Nothing here locks or writes; to change a case, see `casefile`."""

from datetime import timedelta
from decimal import Decimal
from operator import attrgetter
from typing import NamedTuple

from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.lending.masking import Mask
from underwriting.models import (
    EVIDENCE,
    Applicant,
    Case,
    Decision,
    PolicyVersion,
    Review,
    Status,
    ToolCall,
)
from underwriting.plumbing.prepared import all_rows, execute, row_by_key, rows_with

# An applicant's other cases count whether they are open or just approved. So if two are decided at
# the same moment, each counts the other, and no lock between them is needed.
_OTHER_LOANS = """
SELECT coalesce(d.amount, c.amount), coalesce(d.monthly_payment, c.monthly_payment)
FROM agent_runs c
LEFT JOIN agent_review_decisions d ON d.id = c.id || ':r' || c.round || ':decision'
WHERE c.id = ANY (ARRAY(
    SELECT case_id FROM applicants WHERE lender_id <> '' AND lender_id = ANY (ARRAY(
        SELECT lender_id FROM applicants WHERE case_id = %s AND lender_id <> ''))))
    AND c.id <> %s AND (c.closed_at IS NULL OR c.outcome = 'approved' AND c.closed_at >= %s)
"""


class OtherLoan(NamedTuple):
    amount: Decimal  # as lent or offered, or else as asked for
    monthly_payment: Decimal | None  # None until its case has been assessed


class CaseRecord:
    """A case and the rows that belong to it. Each is fetched once, when it is first needed."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._was_queued = case.status == Status.QUEUED

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        """This round's calls and all earlier evidence, oldest first."""
        if self._was_queued:
            return []
        condition = "WHERE case_id = %s AND available AND (round = %s OR tool = ANY (%s))"
        wanted = self.case.id, self.case.round, list(map(str, EVIDENCE))
        return all_rows(ToolCall, f"{condition} ORDER BY position", *wanted)

    @cached_property
    def applicants(self) -> list[Applicant]:
        return sorted(rows_with(Applicant, case_id=self.case.id), key=attrgetter("position"))

    @property
    def applicant(self) -> Applicant:
        """The first applicant."""
        return self.applicants[0]

    @property
    def mask(self) -> Mask:
        """For every name and address that any of the applicants has had."""
        name, *other_names = (name for each in self.applicants for name in each.names)
        addresses = (address for each in self.applicants for address in each.addresses)
        return Mask(name, *addresses, other_names=other_names)

    @cached_property
    def review(self) -> Review:
        """The current round's review; there is one while the case waits on a person."""
        review = row_by_key(Review, self.case.review_id)
        review.policy_call = row_by_key(ToolCall, review.policy_call_id)
        return review

    @cached_property
    def pinned_policy(self) -> PolicyVersion:
        return PolicyVersion.numbered(self.case.policy_version_id or 0)

    @cached_property
    def other_loans(self) -> list[OtherLoan]:
        """The applicants' other open cases and recently approved loans, by applicant id."""
        since = timezone.now() - timedelta(days=self.pinned_policy.policy.recent_loan_days)
        found = execute(_OTHER_LOANS, self.case.id, self.case.id, since)
        return [OtherLoan(*row) for row in found]

    @property
    def other_loans_total(self) -> Decimal:
        """It counts towards a signer's limit, along with the loan itself."""
        return sum((other.amount for other in self.other_loans), Decimal(0))

    @property
    def purpose(self) -> str:
        """As it was given. It may go into `agent_ops` only once a policy names it."""
        return self.case.purpose_given


def round_decision(case: Case) -> Decision | None:
    """The current round's decision: the one that closed the case, or that awaits an answer."""
    return Decision.objects.filter(pk=Decision.id_for(case.id, case.round)).first()
