import asyncio
import signal
from contextlib import suppress
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError

from workflows.worker import configured_callers, run_worker


class Command(BaseCommand):
    help = "Run the Temporal worker and the dispatcher. SIGTERM or Ctrl-C lets running work finish."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            configured_callers()
        except ImproperlyConfigured as error:
            raise CommandError(error) from None
        asyncio.run(_run_until_signalled())


async def _run_until_signalled() -> None:
    worker = asyncio.create_task(run_worker())
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, worker.cancel)
    with suppress(asyncio.CancelledError):
        await worker
