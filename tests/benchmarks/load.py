"""Whole cases, timed as the baseline times its own: by looking at Postgres."""

import asyncio
import random
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg

from tests.benchmarks.desk import RATIONALE, Desk, as_body, cookies_of, decision_on
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import submit_command
from underwriting.cases.receiving import Intake
from underwriting.embedded.samples import synthetic_application
from underwriting.models import Source, User, case_id_for
from underwriting.record.workflow_ids import workflow_id
from workflows.client import connect
from workflows.database import in_database

CASE_TIMEOUT_SECONDS = 300
# How often to look. Looking takes CPU, so it is done finely only when cases come one at a time.
COARSE, FINE = 0.01, 0.001


def fresh_applications(count, seed):
    dice = random.Random(seed)
    batch = uuid.uuid4().hex[:8]
    return [synthetic_application(f"B-{batch}-{number}", dice) for number in range(count)]


def take_in(applications, source=Source.FORM):
    with Intake(source=source) as intake:
        intake.add(applications)


def decide(case_id, user, recommendation):
    action, arguments = decision_on(recommendation)
    request = CommandRequest(
        command_id=str(uuid.uuid4()),
        review_id=f"{case_id}:r1",
        action=action,
        rationale=RATIONALE,
        arguments=arguments,
    )
    command = submit_command(case_id, user, request)
    assert command.status == "pending", command.reason


class Watcher:
    def __init__(self, database_url, every=COARSE):
        self.database_url, self.every = database_url, every
        self.waiting = {}

    async def __aenter__(self):
        self.db = await psycopg.AsyncConnection.connect(self.database_url, autocommit=True)
        self.poller = asyncio.create_task(self.poll())
        return self

    async def __aexit__(self, *exception):
        self.poller.cancel()
        await self.db.close()

    async def poll(self):
        while True:
            if self.waiting:
                found = await self.db.execute(
                    "SELECT id, status, recommendation FROM agent_ops.agent_runs"
                    " WHERE id = ANY (%s)",
                    [[case_id for case_id, _ in self.waiting]],
                )
                for case_id, status, recommendation in await found.fetchall():
                    if seen := self.waiting.pop((case_id, status), None):
                        seen.set_result(recommendation)
            await asyncio.sleep(self.every)

    async def reaches(self, case_id, status):
        seen = self.waiting[case_id, status] = asyncio.get_running_loop().create_future()
        return await asyncio.wait_for(seen, CASE_TIMEOUT_SECONDS)

    async def time_decision(self, case_id, user, recommendation):
        began = time.perf_counter()
        await in_database(decide, case_id, user, recommendation)
        await self.reaches(case_id, "completed")
        return time.perf_counter() - began


class Services:
    """Calls what the form and the case page's view call, with no HTTP."""

    def __init__(self, stack, user):
        self.user = user

    async def apply(self, application):
        await in_database(take_in, [application])

    async def read(self, reference):
        pass

    async def decide(self, reference, recommendation):
        await in_database(decide, case_id_for(reference), self.user, recommendation)


class OverHttp:
    """Posts to the API, fetches the case page and posts its form, all through gunicorn."""

    def __init__(self, stack, user):
        self.desk = Desk(stack, cookies_of(user))

    async def apply(self, application):
        await asyncio.to_thread(self.desk.apply, as_body(application))

    async def read(self, reference):
        self.page = await asyncio.to_thread(self.desk.open, f"/cases/{reference}/")

    async def decide(self, reference, recommendation):
        await asyncio.to_thread(self.desk.decide, reference, self.page, recommendation)


async def whole_cases(stack, applications, concurrency, way=Services):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(concurrency))
    client = await connect()
    user = await in_database(User.objects.get, username="supervisor")
    free = asyncio.Queue()
    for _ in range(concurrency):
        free.put_nowait(await in_database(way, stack, user))

    async def one_case(application):
        case_id, person = case_id_for(application.reference), await free.get()
        submitted = time.perf_counter()
        await person.apply(application)
        recommendation = await watcher.reaches(case_id, "awaiting_review")
        to_review = time.perf_counter() - submitted
        await person.read(application.reference)
        decided = time.perf_counter()
        await person.decide(application.reference, recommendation)
        await watcher.reaches(case_id, "completed")
        to_decided = time.perf_counter() - decided
        free.put_nowait(person)
        await client.get_workflow_handle(workflow_id(case_id)).result()
        return to_review, to_decided

    async with Watcher(stack.postgres.url, FINE if concurrency == 1 else COARSE) as watcher:
        await one_case(applications[0])
        began = time.perf_counter()
        times = await asyncio.gather(*map(one_case, applications[1:]))
        elapsed = time.perf_counter() - began
    last = client.get_workflow_handle(workflow_id(case_id_for(applications[-1].reference)))
    events = (await last.fetch_history()).events
    return {
        "cases_per_s": len(times) / elapsed,
        "submit_to_reviewable_p50_ms": statistics.median(t for t, _ in times) * 1000,
        "decision_to_recorded_p50_ms": statistics.median(t for _, t in times) * 1000,
        "history_events": len(events),
        "history_kb": sum(event.ByteSize() for event in events) / 1000,
    }


def wait_until_assessed(stack):
    while is_assessing(stack):
        time.sleep(0.1)


def is_assessing(stack):
    gathering = "closed_at IS NULL AND status IN ('queued', 'running')"
    return bool(stack.sql(f"SELECT FROM agent_runs WHERE {gathering} LIMIT 1"))
