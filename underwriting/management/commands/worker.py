import asyncio
import logging
import signal
from contextlib import suppress
from typing import Any

import uvloop
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError
from temporalio import activity
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig

from underwriting.site.logs import start_json_logs
from underwriting.site.postgres.limits import limit_waits
from underwriting.site.startup import collect_garbage_less_often
from workflows.worker import configured_callers, run_worker


class Command(BaseCommand):
    help = "Run the Temporal worker and the dispatcher. SIGTERM or Ctrl-C lets running work finish."
    # They load every page and all that those use, which would delay recovery after a crash.
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            configured_callers()
        except ImproperlyConfigured as error:
            raise CommandError(error) from None
        _start_logs()
        # A step that meets a lock gives its thread back quickly, and its workflow tries again.
        limit_waits(lock=0.5, statement=settings.DATABASE_TIMEOUT_SECONDS, idle_transaction=10)
        collect_garbage_less_often()
        try:
            uvloop.run(_run_until_signalled())
        except* ImproperlyConfigured as refusal:
            raise CommandError(refusal.exceptions[0]) from None


def _start_logs() -> None:
    start_json_logs()
    activity.logger.activity_info_on_message = False
    # The SDK's Rust core would otherwise write plain text, with whole failures in its fields.
    core = LogForwardingConfig(
        logging.getLogger("temporalio.core"),
        append_target_to_name=False,
        prepend_target_on_message=False,
        append_log_fields_to_message=False,
    )
    logs = LoggingConfig(LoggingConfig.default.filter, forwarding=core)
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=logs)))


async def _run_until_signalled() -> None:
    worker = asyncio.create_task(run_worker())
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(signal_number, worker.cancel)
    with suppress(asyncio.CancelledError):
        await worker
