"""Reading a case. Nothing here locks or writes; to change a case, see `casefile`."""

from django.db.models import Q
from django.utils.functional import cached_property

from underwriting.lending.masking import Mask
from underwriting.models import EVIDENCE, Applicant, Case, PolicyVersion, Review, Status, ToolCall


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
        wanted = Q(round=self.case.round) | Q(tool__in=EVIDENCE)
        return list(self.case.tool_calls.filter(wanted, available=True).order_by("position"))

    @cached_property
    def applicants(self) -> list[Applicant]:
        return list(self.case.applicants.defer("name_words").order_by("position"))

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
        return Review.objects.select_related("policy_call").get(pk=self.case.review_id)

    @cached_property
    def pinned_policy(self) -> PolicyVersion:
        return PolicyVersion.objects.get(number=self.case.policy_version_id or 0)
