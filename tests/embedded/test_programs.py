import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from underwriting.embedded import EmbeddedError, programs


class EmptyMirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_error(404)

    do_HEAD = do_GET


@pytest.fixture
def empty_mirror(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), EmptyMirror) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("UNDERWRITING_CONDA_CHANNEL", f"http://127.0.0.1:{server.server_port}/c")
        yield server
        server.shutdown()


def test_a_failed_download_says_what_to_do(empty_mirror, tmp_path):
    with pytest.raises(EmbeddedError, match="Could not download postgresql=17") as failure:
        programs.install(programs.POSTGRES, tmp_path)

    assert empty_mirror.asked
    assert "DATABASE_URL" in str(failure.value)
    assert "Traceback" not in str(failure.value)


def test_an_interrupted_install_is_thrown_away_and_tried_again(empty_mirror, tmp_path):
    half_written = tmp_path / "postgresql-17/bin/postgres"
    half_written.parent.mkdir(parents=True)
    half_written.touch()

    with pytest.raises(EmbeddedError):
        programs.install(programs.POSTGRES, tmp_path)

    assert empty_mirror.asked
    assert not half_written.exists()


def test_the_temporal_that_is_downloaded_is_the_one_that_wrote_the_stored_files():
    """Before changing either, see that tests/upgrade opens its file with the new server."""
    assert programs.TEMPORAL == "temporalio-cli=1.7.0"
    program = programs.install(programs.TEMPORAL) / "temporal"
    assert "Server 1.31." in subprocess.check_output([program, "--version"], text=True)
