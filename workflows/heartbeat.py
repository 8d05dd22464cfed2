"""A worker's report, every few seconds, that it is alive and whether it reaches Temporal."""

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

from underwriting.models import WorkerHealth
from underwriting.plumbing.outages import DatabaseTrouble, database_trouble
from workflows.client import is_reachable
from workflows.database import DatabaseDown, in_database

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(self) -> None:
        self.client: Client | None = None  # until Temporal first answers
        # Containers can share a host name and a process id.
        name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self._health = WorkerHealth(name, timezone.now())
        self._in_trouble = False

    async def run(self) -> None:
        await self._let_it_connect()
        try:
            while True:
                reachable = self.client is not None and await is_reachable(self.client)
                began = timezone.now()
                try:
                    await in_database(self._beat, reachable)
                except DatabaseDown as error:
                    self._note_trouble(error, began)
                await asyncio.sleep(WorkerHealth.INTERVAL.total_seconds())
        finally:
            with suppress(DatabaseDown):
                await in_database(self._sign_off)

    async def _let_it_connect(self) -> None:
        """Waits briefly for Temporal, so that the first heartbeat does not call it unreachable."""
        with suppress(TimeoutError):
            async with asyncio.timeout(WorkerHealth.INTERVAL.total_seconds()):
                while self.client is None:
                    await asyncio.sleep(0.02)

    def _beat(self, temporal_reachable: bool) -> None:
        now, health = timezone.now(), self._health
        health.seen_at, health.temporal_reachable = now, temporal_reachable
        if self._in_trouble:
            health.trouble_ended_at = now
        health.save()
        self._in_trouble = False

    def _note_trouble(self, error: DatabaseDown, at: datetime) -> None:
        """Remembers the outage, to report once the database is back.

        A server that is stopping or starting fails in several ways. The first cause is kept, unless
        a later one is a refused login.
        """
        log.warning("The database is unavailable: %s", error)
        trouble = database_trouble(error) or DatabaseTrouble.UNREACHABLE
        if not self._in_trouble or trouble == DatabaseTrouble.LOGIN:
            self._health.database_trouble = trouble
        if not self._in_trouble:
            self._in_trouble, self._health.trouble_began_at = True, at

    def _sign_off(self) -> None:
        long_dead = Q(seen_at__lt=timezone.now() - timedelta(days=1))
        WorkerHealth.objects.filter(Q(name=self._health.name) | long_dead).delete()
