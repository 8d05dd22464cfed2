"""What every worker does every few seconds, whatever else it is doing."""

import asyncio
import logging
import os
import secrets
import socket
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone
from temporalio.client import Client

from underwriting.models import SYSTEM, Blocker, Case, Event, EventKind, Status, WorkerHealth
from underwriting.plumbing.outages import DatabaseTrouble, database_trouble
from underwriting.policy.versions import NoPolicy, current_version, recalled_versions
from underwriting.record.deliveries import wake_in_bulk
from workflows.client import is_reachable
from workflows.database import DatabaseDown, in_database

log = logging.getLogger(__name__)


class Housekeeping:
    def __init__(self) -> None:
        self.client: Client | None = None  # until Temporal first answers
        self._swept_at = timezone.now()
        # Containers can share a host name and a process id.
        name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self._health = WorkerHealth(name, self._swept_at)
        self._in_trouble = False

    async def run(self) -> None:
        await self._let_it_connect()
        try:
            while True:
                reachable = self.client is not None and await is_reachable(self.client)
                began = timezone.now()
                try:
                    await in_database(self._sweep, reachable)
                except DatabaseDown as error:
                    self._note_trouble(error, began)
                await asyncio.sleep(WorkerHealth.INTERVAL.total_seconds())
        finally:
            with suppress(DatabaseDown):
                await in_database(self._sign_off)

    async def _let_it_connect(self) -> None:
        """Or the first heartbeat would blame a Temporal that has had no time to answer."""
        with suppress(TimeoutError):
            async with asyncio.timeout(WorkerHealth.INTERVAL.total_seconds()):
                while self.client is None:
                    await asyncio.sleep(0.02)

    def _sweep(self, temporal_reachable: bool) -> None:
        now, health = timezone.now(), self._health
        health.seen_at, health.temporal_reachable = now, temporal_reachable
        if self._in_trouble:
            health.trouble_ended_at = now
        health.save()
        wake_for_policy()
        wake_for_gateway(since=self._swept_at)
        self._swept_at, self._in_trouble = now, False

    def _note_trouble(self, error: DatabaseDown, at: datetime) -> None:
        """Kept until there is a database to tell. A server that is stopping or starting fails in
        several ways, so the first cause stands, unless it turns out to be the login."""
        log.warning("The database is unavailable: %s", error)
        trouble = database_trouble(error) or DatabaseTrouble.UNREACHABLE
        if not self._in_trouble or trouble == DatabaseTrouble.LOGIN:
            self._health.database_trouble = trouble
        if not self._in_trouble:
            self._in_trouble, self._health.trouble_began_at = True, at

    def _sign_off(self) -> None:
        long_dead = Q(seen_at__lt=timezone.now() - timedelta(days=1))
        WorkerHealth.objects.filter(Q(name=self._health.name) | long_dead).delete()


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
    back = Event.objects.filter(at__gte=since, kind=EventKind.RESUMED, data__cause=Blocker.EVIDENCE)
    if back.filter(actor=SYSTEM).exists():
        blocked = Case.objects.filter(closed_at__isnull=True, status=Status.BLOCKED)
        wake_in_bulk(blocked.filter(blocked_on=Blocker.EVIDENCE))
