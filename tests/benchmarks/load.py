"""Whole cases, timed as the baseline times its own: by looking at Postgres every 10 ms."""

import asyncio
import random
import statistics
import time
import uuid

import psycopg

from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import submit_command
from underwriting.cases.receiving import Intake
from underwriting.embedded.samples import synthetic_application
from underwriting.models import Source, User, case_id_for
from underwriting.record.workflow_ids import workflow_id
from workflows.client import connect
from workflows.database import in_database

CASE_TIMEOUT_SECONDS = 300


def fresh_applications(count, seed):
    dice = random.Random(seed)
    batch = uuid.uuid4().hex[:8]
    return [synthetic_application(f"B-{batch}-{number}", dice) for number in range(count)]


def take_in(applications, source=Source.FORM):
    with Intake(source=source) as intake:
        intake.add(applications)


def decide(case_id, user, recommendation):
    """Follows the recommendation, and approves what is referred."""
    deny = recommendation == "decline"
    request = CommandRequest(
        command_id=str(uuid.uuid4()),
        review_id=f"{case_id}:r1",
        action="deny" if deny else "approve",
        rationale="Read the memo and the evidence, and agree with them.",
        arguments={"reasons": ["excessive_obligations"]} if deny else {},
    )
    command = submit_command(case_id, user, request)
    assert command.status == "pending", command.reason


class Watcher:
    def __init__(self, database_url):
        self.database_url = database_url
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
            await asyncio.sleep(0.01)

    async def reaches(self, case_id, status):
        seen = self.waiting[case_id, status] = asyncio.get_running_loop().create_future()
        return await asyncio.wait_for(seen, CASE_TIMEOUT_SECONDS)

    async def time_decision(self, case_id, user, recommendation):
        began = time.perf_counter()
        await in_database(decide, case_id, user, recommendation)
        await self.reaches(case_id, "completed")
        return time.perf_counter() - began


async def whole_cases(database_url, applications, concurrency):
    client = await connect()
    user = await in_database(User.objects.get, username="supervisor")
    slots = asyncio.Semaphore(concurrency)

    async def one_case(application):
        case_id = case_id_for(application.reference)
        async with slots:
            submitted = time.perf_counter()
            await in_database(take_in, [application])
            recommendation = await watcher.reaches(case_id, "awaiting_review")
            to_review = time.perf_counter() - submitted
            to_decided = await watcher.time_decision(case_id, user, recommendation)
        await client.get_workflow_handle(workflow_id(case_id)).result()
        return to_review, to_decided

    async with Watcher(database_url) as watcher:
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
