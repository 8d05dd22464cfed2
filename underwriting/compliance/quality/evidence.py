"""A drawn case's evidence as it stood at the decision, for someone who must not learn that."""

from copy import copy
from typing import Any

from django.utils.functional import cached_property

from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.cases.dossier import Dossier
from underwriting.cases.terms import check_as_asked
from underwriting.lending.findings import PolicyCheck
from underwriting.models import Case, QualityReview, ToolCall


class EvidenceAsDecided(Dossier):
    """A dossier without anything that came after the decision, which could give it away."""

    def __init__(self, review: QualityReview) -> None:
        case = copy(review.case)
        for name, stored in review.case_as_decided.items():
            field: Any = Case._meta.get_field(name)
            setattr(case, name, field.to_python(stored))
        super().__init__(case)

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        return [call for call in super().tool_calls if call.position <= self.case.event_count]

    @cached_property
    def check(self) -> PolicyCheck | None:
        """On the terms asked for. Others that were tried would give a counteroffer away."""
        if not (self.review_so_far and self.policy):
            return None
        return check_as_asked(self.review_so_far.policy_check, self.case, self.policy)

    @cached_property
    def worksheet(self) -> CheckedWorksheet:
        sheet = CheckedWorksheet(self)
        sheet.files = [filed for filed in sheet.files if filed.number <= self.case.document_count]
        return sheet

    @cached_property
    def related_cases(self) -> list[Case]:
        """None, because each one's page tells this one's outcome."""
        return []
