"""What the index says before its list of pages."""

from typing import Any

from django.conf import settings
from django.utils import timezone

from underwriting.compliance.reports.notices import running_clocks
from underwriting.models import DraftState, Lender, PolicyDraft
from underwriting.policy.versions import NoPolicy, current_version, scheduled


def overview() -> dict[str, Any]:
    try:
        policy: dict[str, Any] = {"version": current_version()}
    except NoPolicy as why:
        policy = {"no_policy": str(why)}
    return policy | {
        "from_table": settings.POLICY_FROM_TABLE,
        "scheduled": scheduled(),
        "drafts": PolicyDraft.objects.filter(state=DraftState.OPEN).order_by("pk"),
        "late_notices": running_clocks().filter(due_on__lt=timezone.localdate()).count(),
        "has_lender": Lender.objects.exists(),
    }
