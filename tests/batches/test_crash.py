"""A batch whose web server and then whose worker are killed part-way through it."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.batches.steps import PAGE, allow_batches, clean_cases
from tests.support.cases import eventually
from tests.support.locks import locked
from tests.support.pages import Form, signed_in
from tests.support.worker import WorkerProcess, process_environment, running_worker
from underwriting.embedded.ports import free_port
from underwriting.embedded.processes import Web
from underwriting.models import Command, Decision, Event, EventKind


def test_a_batch_that_is_killed_and_sent_again_signs_each_once(temporal, underwriter, tmp_path):
    allow_batches()
    cases, me = clean_cases(6), signed_in(underwriter)
    fields = Form(me, PAGE, "Approve the ticked loans").fields
    fields["review_id"] = [case.review_id for case in cases]
    cookies = {name: cookie.value for name, cookie in me.cookies.items()}
    environment = process_environment(WEB_PROCESSES=1)
    environment["DATABASE_URL"] += "?options=-c%20lock_timeout%3D0"  # Only the kill ends its wait.
    web = Web(free_port(), tmp_path, environment)

    def send():
        with httpx2.Client(cookies=cookies, timeout=60, trust_env=False) as browser:
            return browser.post(web.url + PAGE, data=fields)

    with web, ThreadPoolExecutor(1) as thread:
        with locked(cases[3]):  # It holds the batch up there.
            answer = thread.submit(send)
            eventually(lambda: Command.objects.count() == 3, "the first three commands")
            web.kill()
        with pytest.raises(httpx2.TransportError):
            answer.result()
        assert Command.objects.count() == 3

        with WorkerProcess(tmp_path) as worker, locked(cases[2]):
            eventually(lambda: Decision.objects.count() == 2, "the first two decisions")
            worker.kill()
        assert Command.objects.filter(status="pending").count() == 1

        web.start()
        assert send().status_code == 302
    with running_worker():
        eventually(lambda: not Command.objects.filter(status="pending"), "every verdict")

    once_each = sorted(case.id for case in cases)
    for rows in (
        Command.objects.all(),
        Decision.objects.filter(batch=fields["batch"][0]),
        Event.objects.filter(kind=EventKind.DECIDED),
    ):
        assert sorted(rows.values_list("case_id", flat=True)) == once_each
