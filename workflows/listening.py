"""Waiting for Postgres to say, with NOTIFY, that there is work."""

import asyncio
from contextlib import suppress
from typing import Any

import psycopg
from django.db import connections

POLL_SECONDS = 1  # for work that falls due later, and for a NOTIFY that was missed


class Listener:
    def __init__(self, channel: str) -> None:
        self._channel = channel
        self._roused = asyncio.Event()

    def rouse(self) -> None:
        self._roused.set()

    async def wait(self, seconds: float = POLL_SECONDS) -> None:
        """Returns at once if it has been roused since it last returned."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._roused.wait()
        self._roused.clear()

    async def run(self) -> None:
        """Holds a connection of its own, until it is cancelled."""
        backend: Any = connections["default"]
        while True:
            with (
                suppress(psycopg.Error),
                await asyncio.to_thread(backend.connect_outside_pool) as connection,
            ):
                await self._relay_notifications(connection)
            await asyncio.sleep(POLL_SECONDS)

    async def _relay_notifications(self, connection: psycopg.Connection[Any]) -> None:
        loop, readable, socket = asyncio.get_running_loop(), asyncio.Event(), connection.fileno()
        await asyncio.to_thread(connection.execute, f"LISTEN {self._channel}")
        loop.add_reader(socket, readable.set)
        try:
            self.rouse()
            while True:
                await readable.wait()
                readable.clear()
                if list(connection.notifies(timeout=0)):
                    self.rouse()
        finally:
            loop.remove_reader(socket)
