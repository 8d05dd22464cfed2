"""Logs carry the case id and no personal data."""

import asyncio
import gc
import io
import json
import logging

import pytest
from django.db import IntegrityError, transaction

from tests.support.cases import take_in
from underwriting.models import Applicant, case_id_for
from underwriting.plumbing.services import CallFailed
from underwriting.site.logs import Formatter, Repeats

log = logging.getLogger("workflows.example")
NAME = "Zenobia Quillfeather"


class Lines(logging.StreamHandler):
    def __init__(self):
        super().__init__(io.StringIO())
        self.now = 0
        self.setFormatter(Formatter())
        self.addFilter(Repeats(lambda: self.now))

    def read(self):
        text = self.stream.getvalue()
        assert "Zenobia" not in text
        return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "underwriting")
    logging.root.addHandler(handler := Lines())
    yield handler
    logging.root.removeHandler(handler)


def test_an_error_that_quotes_a_row_is_logged_as_its_type_and_frames(db, lines):
    case = take_in()
    with pytest.raises(IntegrityError, match=NAME) as caught, transaction.atomic():
        Applicant.objects.create(case_id="other", name=NAME, address=None)
    error = caught.value
    log.error("Failed: %s", error, exc_info=error, extra={"case_id": case.id, "row": NAME})

    [line] = lines.read()
    assert (line["case_id"], line["message"]) == (case.id, "Failed: IntegrityError")
    outer, cause = line["exceptions"]
    assert outer["frames"][0].endswith("is_logged_as_its_type_and_frames")
    assert cause["sqlstate"] == "23502"


def test_a_task_that_fails_unwatched_leaks_nothing(lines):
    async def fail():
        raise ExceptionGroup("both", [ValueError(NAME), CallFailed("the gateway answered 503")])

    async def forget():
        await asyncio.wait([asyncio.create_task(fail())])

    asyncio.run(forget())
    gc.collect()
    [line] = lines.read()
    said = [error.get("message") for error in line["exceptions"]]
    assert said == [None, None, "the gateway answered 503"]


def test_a_request_is_logged_by_its_route_and_case(client, underwriter, lines):
    client.force_login(underwriter)
    client.get("/", {"q": NAME})
    client.get("/", headers={"X-Poll": "1"})
    client.get("/Zenobia/")
    client.get("/cases/Zenobia-1/notices/")
    logging.getLogger("gunicorn.error").error("Error handling request %s", "/?q=Zenobia")

    search, lost, case = [line for line in lines.read() if line["message"] == "Request"]
    assert (search["route"], search["status_code"]) == ("/", 200)
    assert (lost["route"], lost["status_code"]) == (None, 404)
    assert case["case_id"] == case_id_for("Zenobia-1")


def test_repeated_warnings_are_counted_but_each_case_keeps_its_error(lines):
    for number in range(100):
        log.warning(f"Call retried {number} times", extra={"case_id": str(number)})
        log.error("The case hit a fault", extra={"case_id": str(number)})
    lines.now += 60
    log.warning("Call retried 100 times")

    levels = [line["level"] for line in lines.read()]
    assert (levels.count("WARNING"), levels.count("ERROR")) == (4, 100)
    assert lines.read()[-1]["repeats_dropped"] == 97


def test_a_line_break_or_an_escape_cannot_forge_a_line(lines):
    log.warning("Saw %s", '\x1b[2J"\n{"message": "forged"}')
    assert [line["message"] for line in lines.read()] == ['Saw \x1b[2J"']
    assert "\x1b" not in lines.stream.getvalue()
