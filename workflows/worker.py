"""The worker process: Temporal's worker, the dispatcher, webhooks and chores on one loop."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from underwriting.agent import configured_model
from underwriting.evidence.kinds import configured_providers
from underwriting.record.callers import Caller
from workflows.activities import activities
from workflows.attempts import LONGEST_BETWEEN_HEARTBEATS
from workflows.case_workflow import CaseWorkflow
from workflows.client import connect
from workflows.database import DatabaseDown, in_database
from workflows.dispatcher import Dispatcher
from workflows.documents import reading_worker, start_readings
from workflows.heartbeat import Heartbeat
from workflows.housekeeping import do_chores
from workflows.order_tally import OrderTally
from workflows.reconciler.routine import Reconciler
from workflows.task_queue import adopt_task_queue
from workflows.webhook_sender import WebhookSender

log = logging.getLogger(__name__)

DRAIN_TIME = timedelta(seconds=20)


class TurnedAway(Exception):
    """Temporal is out of reach, or refuses this worker, as it does until the namespace exists."""


def configured_callers() -> dict[str, Caller]:
    """Raises ImproperlyConfigured."""
    return {**configured_providers(), **configured_model()}


def temporal_worker(client: Client) -> Worker:
    return Worker(
        client,
        task_queue=settings.TASK_QUEUE,
        workflows=[CaseWorkflow, OrderTally],
        activities=activities(configured_callers()),
        # The sandbox would import the workflow's module again for every case. The tests replay
        # saved histories instead, to check that it stays deterministic.
        workflow_runner=UnsandboxedWorkflowRunner(),
        # Despite its name, this runs the workflow on the event loop. Otherwise each of its short
        # steps goes to another thread, to be watched for a deadlock.
        debug_mode=True,
        # No payload is stored elsewhere. Above 1, the SDK starts a task for each, just to look.
        max_workflow_task_external_storage_concurrency=1,
        max_concurrent_activities=1000,  # each caller has its own limit
        max_heartbeat_throttle_interval=LONGEST_BETWEEN_HEARTBEATS,
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        graceful_shutdown_timeout=DRAIN_TIME,
    )


async def run_worker() -> None:
    """Runs until it is cancelled, then lets the activities that are under way finish.

    Raises a group with ImproperlyConfigured if the open cases are on another task queue.
    """
    heartbeat = Heartbeat()
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(heartbeat.run())
        tasks.create_task(do_chores())
        tasks.create_task(WebhookSender().run())
        queue_checked = asyncio.Event()
        tasks.create_task(_check_task_queue(queue_checked))
        while True:
            try:
                with _asking_temporal():
                    heartbeat.client = client = await connect()
                await _serve(client, queue_checked)
            except* TurnedAway as refusals:
                log.warning("Waiting for Temporal: %s", str(refusals.exceptions[0]))
                await asyncio.sleep(1)


async def _check_task_queue(checked: asyncio.Event) -> None:
    """A worker may start before Postgres does."""
    while not checked.is_set():
        try:
            await in_database(adopt_task_queue)
            checked.set()
        except DatabaseDown:
            await asyncio.sleep(1)


async def _serve(client: Client, queue_checked: asyncio.Event) -> None:
    """Raises a group with TurnedAway."""
    reconciler = Reconciler(client)
    # Not `async with worker`. That reports a failure by cancelling this task, and when both
    # workers fail together, the second report looks like an order to stop.
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_run(temporal_worker, client))
        tasks.create_task(_run(reading_worker, client))
        log.info("The worker is running")
        try:
            await queue_checked.wait()
            tasks.create_task(reconciler.run())
            tasks.create_task(start_readings(client))
            await Dispatcher(client, reconciler.look_at).run()
        finally:
            log.info("Stopping once the calls under way have finished")


async def _run(worker: Callable[[Client], Worker], client: Client) -> None:
    with _asking_temporal():
        await worker(client).run()


@contextmanager
def _asking_temporal() -> Iterator[None]:
    """Temporal's SDK raises a plain RuntimeError. One from anywhere else is a fault of ours."""
    try:
        yield
    except RuntimeError as error:
        raise TurnedAway(str(error)) from error
