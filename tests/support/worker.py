"""Real workers on real Temporal: in a thread of the test, or as a process that can be killed."""

import asyncio
import os
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import quote

import pytest
from django.conf import settings as django_settings

from underwriting.embedded.service import Service
from underwriting.record.workflow_ids import workflow_id
from workflows.client import connect
from workflows.worker import run_worker


@pytest.fixture
def temporal(transactional_db, temporal_address, settings, monkeypatch):
    """Points the product at Temporal, on a task queue that is this test's own."""
    settings.TASK_QUEUE = f"test-{uuid.uuid4().hex[:8]}"
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_address)


@pytest.fixture
def worker(temporal):
    """List it after the fixtures that change settings."""
    with running_worker():
        yield


def running_worker():
    return running_in_a_thread(run_worker())


@contextmanager
def running_in_a_thread(coroutine):
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    def run():
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()


def with_client(work):
    """Runs `await work(client)` in another thread, for this one may be Playwright's."""

    async def run():
        return await work(await connect())

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


def with_workflow(case, work):
    return with_client(lambda client: work(client.get_workflow_handle(workflow_id(case.id))))


def history_of(case):
    return with_workflow(case, lambda workflow: workflow.fetch_history())


def process_environment(**settings):
    """For a child process that is to share this test's database and task queue."""
    db = django_settings.DATABASES["default"]
    login = f"{quote(db['USER'], '')}:{quote(db['PASSWORD'], '')}"
    return os.environ | {
        "DJANGO_SETTINGS_MODULE": "tests.settings",
        "DATABASE_URL": f"postgresql://{login}@{db['HOST']}:{db['PORT'] or 5432}/{db['NAME']}",
        "UNDERWRITING_TASK_QUEUE": django_settings.TASK_QUEUE,
        **{f"UNDERWRITING_{name}": str(value) for name, value in settings.items()},
    }


class WorkerProcess(Service):
    name = "worker"

    def __init__(self, folder, **settings):
        super().__init__(folder)
        self.environment = process_environment(**settings)

    def launch(self):
        self.spawn([sys.executable, "manage.py", "worker"], env=self.environment)
