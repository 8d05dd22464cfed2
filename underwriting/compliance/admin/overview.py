"""What the index says before its list of pages."""

from typing import Any

from django.conf import settings
from django.utils import timezone

from underwriting.compliance.reports.notices import running_clocks
from underwriting.compliance.restores import holds_need_checking
from underwriting.models import LACKS_POLICY, Blocker, Case, DraftState, Lender, PolicyDraft, Status
from underwriting.policy.errors import NoPolicy
from underwriting.policy.versions import current_version, scheduled

PURPOSES_NAMED = 10


def overview() -> dict[str, Any]:
    try:
        policy: dict[str, Any] = {"version": current_version()}
    except NoPolicy as why:
        policy = {"no_policy": str(why)}
    blocked = Case.objects.filter(
        closed_at=None, status=Status.BLOCKED, blocked_on__in=LACKS_POLICY
    )
    uncovered = blocked.filter(blocked_on=Blocker.PURPOSE).order_by("purpose__given")
    return policy | {
        "restored": holds_need_checking(),
        "from_table": settings.POLICY_FROM_TABLE,
        "blocked": blocked.count(),
        "uncovered": uncovered.values_list("purpose__given", flat=True).distinct()[:PURPOSES_NAMED],
        "scheduled": scheduled(),
        "drafts": PolicyDraft.objects.filter(state=DraftState.OPEN).order_by("pk"),
        "late_notices": running_clocks().filter(due_on__lt=timezone.localdate()).count(),
        "has_lender": Lender.objects.exists(),
    }
