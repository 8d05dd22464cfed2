import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from io import BytesIO
from types import SimpleNamespace

import pytest
from django.core.handlers.wsgi import WSGIRequest
from django.db import connection
from gunicorn.http.body import Body, ChunkedReader
from gunicorn.http.unreader import IterUnreader

from tests.support.cases import eventually
from underwriting.plumbing.outages import breaker
from underwriting.site import gunicorn, turns
from underwriting.site.turns import taking_turns


def test_a_client_that_goes_silent_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(gunicorn, "SILENT_CLIENT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        gunicorn.when_ready(SimpleNamespace(LISTENERS=[listener]))
        with (
            socket.create_connection(listener.getsockname()),
            listener.accept()[0] as accepted,
            pytest.raises(BlockingIOError),
        ):
            accepted.recv(1)


def test_a_form_that_is_cut_short_reaches_no_page():
    statuses, reached = [], []
    request = {"PATH_INFO": "/", "CONTENT_LENGTH": "12", "wsgi.input": BytesIO(b"amount=25")}
    serve = taking_turns(lambda environ, _: reached.append(environ))
    serve(request, lambda status, _: statuses.append(status))
    assert (statuses, reached) == (["400 Bad Request"], [])


def sent_in_chunks(wire):
    """The body that Django reads, once gunicorn has taken the chunks apart."""
    chunks = ChunkedReader(SimpleNamespace(), IterUnreader([wire]))
    request = {
        "PATH_INFO": "/",
        "REQUEST_METHOD": "POST",
        "HTTP_TRANSFER_ENCODING": "chunked",
        "wsgi.input": Body(chunks),
    }
    [answer] = taking_turns(lambda environ, _: [WSGIRequest(environ).body])(request, print)
    return answer


def test_a_body_sent_in_chunks_is_read_whole_or_not_at_all(monkeypatch):
    chunks, last = b'5\r\n{"a":\r\n3\r\n 1}\r\n', b"0\r\n\r\n"
    assert sent_in_chunks(chunks + last) == b'{"a": 1}'
    assert b"cut short" in sent_in_chunks(chunks)

    monkeypatch.setattr(turns, "LARGEST_REQUEST_BYTES", 100)
    assert len(sent_in_chunks(chunks * 1000 + last)) == 101  # so the size limit refuses it


@pytest.mark.parametrize("first_finishes", [True, False], ids=["finishes", "is slow"])
def test_a_request_starts_once_one_ahead_finishes_or_has_had_its_head_start(
    monkeypatch, first_finishes
):
    monkeypatch.setattr(turns, "HEAD_START_SECONDS", 600 if first_finishes else 0.01)
    line = turns.Line()

    def third():
        with line.in_turn():
            return "served"

    with ThreadPoolExecutor(1) as thread, ExitStack() as first, ExitStack() as second:
        first.enter_context(line.in_turn())
        second.enter_context(line.in_turn())
        answer = thread.submit(third)
        if first_finishes:
            eventually(line._front.locked, "the third to wait at the front")
            assert not answer.done()
            first.close()
        assert answer.result(timeout=30) == "served"


@pytest.mark.parametrize("refuses", [False, True])
def test_a_stalled_line_is_no_outage_while_postgres_answers(db, settings, monkeypatch, refuses):
    if refuses:
        monkeypatch.setitem(connection.settings_dict, "NAME", "no_such_database")
    settings.DATABASE_POOL_SIZE, looks = 1, []
    monkeypatch.setattr(turns, "STALLED_SECONDS", 0.01)
    monkeypatch.setattr(breaker, "tripped", False)
    monkeypatch.setattr(breaker, "look", lambda look=breaker.look: looks.append(look()))
    only_one = turns.Turns()

    def second():
        with only_one.taken():
            return "served"

    with ThreadPoolExecutor(1) as thread, only_one.taken():
        answer = thread.submit(second)
        eventually(lambda: len(looks) > 1 or answer.done(), "a second look at Postgres")
        assert not answer.done()
    assert answer.result(timeout=30) == "served"
    assert not breaker.tripped


def test_a_known_outage_is_told_though_a_request_is_still_at_the_front(monkeypatch):
    monkeypatch.setattr(breaker, "tripped", True)
    waiting = turns.Turns()
    with ThreadPoolExecutor(1) as thread, waiting._front:
        assert thread.submit(waiting._wait).result(timeout=30)


def test_a_silent_address_is_an_outage_though_the_next_one_refuses(monkeypatch):
    monkeypatch.setattr(breaker, "tripped", False)
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        ports = ",".join(str(each.getsockname()[1]) for each in (silent, shut))
        monkeypatch.setitem(connection.settings_dict, "HOST", "127.0.0.1,127.0.0.1")
        monkeypatch.setitem(connection.settings_dict, "PORT", ports)
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "connect_timeout", 2)
        breaker.look()
    assert breaker.tripped


def test_an_answer_that_is_yet_to_be_read_holds_no_connection(transactional_db):
    def page(environ, start_response):
        connection.ensure_connection()
        return [b"page"]

    connection.close()
    assert taking_turns(page)({"PATH_INFO": "/", "wsgi.input": BytesIO()}, None) == [b"page"]
    assert connection.connection is None


def test_a_page_is_served_in_its_turn(monkeypatch):
    line, pages_ahead = turns.Line(), []
    monkeypatch.setattr(turns, "Line", lambda: line)

    def page(environ, start_response):
        pages_ahead.append(line._ahead[-1])

    taking_turns(page)({"PATH_INFO": "/", "wsgi.input": BytesIO()}, None)
    [(finished, overdue_at)] = pages_ahead
    assert finished.is_set()
    assert overdue_at > 0
