"""What every worker does every few seconds, whatever else it is doing."""

import asyncio
import os
import socket
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone
from temporalio.client import Client

from underwriting.deliveries import wake_in_bulk
from underwriting.models import SYSTEM, Act, Blocker, Case, Event, Status, WorkerHealth
from underwriting.policy.versions import NoPolicy, current_version, recalled_versions
from workflows.client import is_reachable
from workflows.database import DatabaseDown, in_database


class Housekeeping:
    def __init__(self) -> None:
        self.client: Client | None = None  # until Temporal first answers
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._started_at = self._swept_at = timezone.now()

    async def run(self) -> None:
        try:
            while True:
                reachable = self.client is not None and await is_reachable(self.client)
                with suppress(DatabaseDown):
                    await in_database(self._sweep, reachable)
                await asyncio.sleep(WorkerHealth.INTERVAL.total_seconds())
        finally:
            with suppress(DatabaseDown):
                await in_database(self._sign_off)

    def _sweep(self, temporal_reachable: bool) -> None:
        now = timezone.now()
        health = WorkerHealth(self._name, self._started_at, now, temporal_reachable)
        health.save()
        wake_for_policy()
        wake_for_gateway(since=self._swept_at)
        self._swept_at = now

    def _sign_off(self) -> None:
        long_dead = Q(seen_at__lt=timezone.now() - timedelta(days=1))
        WorkerHealth.objects.filter(Q(name=self._name) | long_dead).delete()


def wake_for_policy() -> None:
    """Wakes the cases that a policy now unblocks, and those whose version has been recalled."""
    cases = Case.objects.filter(closed_at__isnull=True)
    with suppress(NoPolicy):
        covered = Q(blocked_on=Blocker.PURPOSE, purpose__in=list(current_version().policy.limits))
        wake_in_bulk(cases.filter(Q(blocked_on=Blocker.POLICY) | covered, status=Status.BLOCKED))
    if recalled := recalled_versions():
        wake_in_bulk(cases.filter(status=Status.AWAITING_REVIEW, policy_version__in=recalled))


def wake_for_gateway(since: datetime) -> None:
    """One blocked case got its evidence, so the others need not sit out their back-off."""
    back = Event.objects.filter(at__gte=since, kind=Act.RESUMED, data__cause=Blocker.EVIDENCE)
    if back.filter(actor=SYSTEM).exists():
        blocked = Case.objects.filter(closed_at__isnull=True, status=Status.BLOCKED)
        wake_in_bulk(blocked.filter(blocked_on=Blocker.EVIDENCE))
