"""What every worker does every few seconds, whatever else it is doing."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TypeVar

from django.db.models import Q
from django.utils import timezone

from underwriting.cases.leavers import free_case, stranded_cases
from underwriting.compliance.quality.drawing import draw, open_quality_review
from underwriting.compliance.reports.days import keep_earlier_days
from underwriting.models import SYSTEM, Blocker, Case, Event, EventKind, Status, WorkerHealth
from underwriting.policy.errors import NoPolicy
from underwriting.policy.versions import current_version, recalled_versions
from underwriting.record.deliveries import wake_in_bulk
from underwriting.record.impatient import CaseLocked
from underwriting.record.readings import cases_with_waiting_readings, log_waiting_readings
from workflows.database import DatabaseDown, for_case

log = logging.getLogger(__name__)

T = TypeVar("T")


async def do_chores() -> None:
    swept_at, kept_on = timezone.now(), None
    while True:
        swept_at = await _attempt(partial(_wake_cases, since=swept_at)) or swept_at
        for case_id in await _attempt(cases_with_waiting_readings) or ():
            await _attempt(partial(log_waiting_readings, case_id), case_id)
        for case_id in await _attempt(_stranded_ids) or ():
            await _attempt(partial(_free_if_unlocked, case_id), case_id)
        for drawn in await _attempt(draw) or ():
            await _attempt(partial(open_quality_review, drawn), drawn.case_id)
        kept_on = await _attempt(partial(keep_earlier_days, kept_on))
        await asyncio.sleep(WorkerHealth.INTERVAL.total_seconds())


def _wake_cases(since: datetime) -> datetime:
    """Returns the time from which to look next."""
    now = timezone.now()
    wake_for_policy()
    wake_for_gateway(since)
    return now


def _stranded_ids() -> list[str]:
    """Changing a person's authority frees their cases at once. These were locked or being claimed
    just then, or the change was made in SQL or by release 0.1.0."""
    return list(stranded_cases().values_list("id", flat=True))


def _free_if_unlocked(case_id: str) -> None:
    with suppress(CaseLocked):
        free_case(case_id)


async def _attempt(chore: Callable[[], T], case_id: str | None = None) -> T | None:
    """A chore that fails stops nothing else, and the next sweep does it again."""
    try:
        return await for_case(case_id, chore)
    except DatabaseDown:
        return None  # The operations page has the cause.
    except Exception:
        log.exception("Housekeeping hit a fault", extra={"case_id": case_id})
        return None


def wake_for_policy() -> None:
    """Wakes the cases that a policy now unblocks, and those whose version has been recalled."""
    cases = Case.objects.filter(closed_at__isnull=True)
    with suppress(NoPolicy):
        covered = Q(
            blocked_on=Blocker.PURPOSE, purpose__given__in=list(current_version().policy.limits)
        )
        wake_in_bulk(cases.filter(Q(blocked_on=Blocker.POLICY) | covered, status=Status.BLOCKED))
    if recalled := recalled_versions():
        wake_in_bulk(cases.filter(status=Status.AWAITING_REVIEW, policy_version__in=recalled))


def wake_for_gateway(since: datetime) -> None:
    """One blocked case got its evidence, so the others need not sit out their back-off."""
    back = Event.objects.filter(at__gte=since, kind=EventKind.RESUMED, data__cause=Blocker.EVIDENCE)
    if back.filter(actor=SYSTEM).exists():
        blocked = Case.objects.filter(closed_at__isnull=True, status=Status.BLOCKED)
        wake_in_bulk(blocked.filter(blocked_on=Blocker.EVIDENCE))
