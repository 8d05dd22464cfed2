"""Reading documents: a workflow for each, on a task queue of their own, so that no case waits."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta
from functools import partial
from threading import Event

from django.conf import settings
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy, WorkflowIDConflictPolicy
from temporalio.exceptions import ActivityError, ApplicationError
from temporalio.service import RPCError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from underwriting.agent.pointing import with_help
from underwriting.cases.documents.keeping import content_to_read, store_reading
from underwriting.evidence.documents import files
from underwriting.evidence.documents.formats import Unreadable
from underwriting.evidence.documents.found import Reading
from underwriting.models import Applicant
from underwriting.plumbing.capped import CLOCK_ALLOWANCE
from underwriting.record import unread
from underwriting.record.casefile import open_case
from workflows.attempts import LONGEST_BETWEEN_HEARTBEATS, heartbeating
from workflows.case_workflow import HEARTBEAT_TIMEOUT
from workflows.client import RPC_TIMEOUT, WORKFLOW_TASK_TIMEOUT
from workflows.database import DatabaseDown, for_case, in_database
from workflows.listening import Listener
from workflows.messages import DATABASE_DOWN

log = logging.getLogger(__name__)

AT_ONCE = 2  # on each worker, so that one long scan does not hold up every stub
ATTEMPTS = 5
ATTEMPTS_WITH_MODEL = 2
LONGEST_READING = timedelta(seconds=files.READING.seconds * CLOCK_ALLOWANCE + 60)
GAVE_UP = "The reader failed on this file."


@workflow.defn(name="Document")
class DocumentWorkflow:
    """If this ends with nothing stored, as in an outage, `start_readings` starts another."""

    @workflow.run
    async def run(self, job_id: str) -> None:
        try:
            await workflow.execute_activity(
                read_document,
                job_id,
                start_to_close_timeout=LONGEST_READING,
                heartbeat_timeout=HEARTBEAT_TIMEOUT,
                retry_policy=RetryPolicy(
                    maximum_attempts=ATTEMPTS, non_retryable_error_types=[DATABASE_DOWN]
                ),
            )
        except ActivityError as error:
            if getattr(error.cause, "type", None) != DATABASE_DOWN:
                await workflow.execute_activity(
                    give_up_reading, job_id, start_to_close_timeout=timedelta(minutes=1)
                )


@activity.defn
async def read_document(job_id: str) -> None:
    stop = Event()
    # In case asking the model is what stopped an attempt, the later ones do without it.
    with_gaps = bool(settings.MODEL_URL) and activity.info().attempt <= ATTEMPTS_WITH_MODEL
    try:
        async with heartbeating():
            if not (case_id := await in_database(unread.case_of, job_id)):
                return
            content = await for_case(case_id, partial(_content_unless_locked, case_id, job_id))
            if content and (reading := await asyncio.to_thread(_read, content, stop, with_gaps)):
                names = await in_database(_applicants_names, case_id) if reading.gaps else []
                reading = await with_help(reading, names)
                await for_case(case_id, partial(store_reading, job_id, reading))
    except DatabaseDown as error:
        raise ApplicationError(str(error), type=DATABASE_DOWN) from None
    except Exception as error:
        # Only its type is told, for its message may quote the document.
        log.error("Reading a document hit a fault: %s", type(error).__name__)
        raise ApplicationError(f"unexpected {type(error).__name__}") from None
    finally:
        stop.set()


@activity.defn
async def give_up_reading(job_id: str) -> None:
    case_id = await in_database(unread.case_of, job_id)
    await for_case(case_id, partial(store_reading, job_id, Reading(problem=GAVE_UP)))


def _content_unless_locked(case_id: str, job_id: str) -> bytes | None:
    """Fails while the case is locked. The reading could not be stored, so it would be done again
    and again, at the cost of the model's fee and of other cases' documents."""
    with open_case(case_id):
        pass
    return content_to_read(job_id)


def _applicants_names(case_id: str) -> list[str]:
    return [name for each in Applicant.objects.filter(case_id=case_id) for name in each.names]


def _read(content: bytes, stop: Event, with_gaps: bool) -> Reading | None:
    try:
        return files.read_in_background(content, stop, with_gaps)
    except Unreadable as why:
        return Reading(problem=str(why))


def reading_queue() -> str:
    return f"{settings.TASK_QUEUE}-documents"


def reading_worker(client: Client) -> Worker:
    """When it is stopped, it leaves what it was reading to the next worker."""
    return Worker(
        client,
        task_queue=reading_queue(),
        workflows=[DocumentWorkflow],
        activities=[read_document, give_up_reading],
        workflow_runner=UnsandboxedWorkflowRunner(),
        max_concurrent_activities=AT_ONCE,
        max_heartbeat_throttle_interval=LONGEST_BETWEEN_HEARTBEATS,
        max_cached_workflows=0,  # its history is a few events, and any worker may go on with it
    )


async def start_readings(client: Client) -> None:
    """Runs until it is cancelled. A start that fails leaves its document to be claimed again."""
    listener = Listener(unread.CHANNEL)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(listener.run())
        while True:
            with suppress(DatabaseDown, RPCError):
                for job_id in await in_database(unread.claim_due):
                    await start_reading(client, job_id)
            await listener.wait()


async def start_reading(client: Client, job_id: str) -> None:
    await client.start_workflow(
        DocumentWorkflow.run,
        job_id,
        id=f"{reading_queue()}-{job_id}",
        task_queue=reading_queue(),
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        rpc_timeout=RPC_TIMEOUT,
    )
