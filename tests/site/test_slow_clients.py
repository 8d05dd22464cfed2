import socket
from io import BytesIO
from types import SimpleNamespace

import pytest

from underwriting.site import gunicorn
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
