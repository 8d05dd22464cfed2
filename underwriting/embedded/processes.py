"""The product's own processes, as children of `demo`."""

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import underwriting
from underwriting.embedded.ports import HOST
from underwriting.embedded.service import Service


class Module(Service):
    """`python -m …`, on the same copy of the code as this process, wherever it was started."""

    def __init__(
        self, name: str, arguments: Sequence[str], folder: Path, environment: Mapping[str, str]
    ) -> None:
        self.name = name
        super().__init__(folder)
        self.command = [sys.executable, "-P", "-u", "-m", *arguments]
        paths = [str(Path(underwriting.__file__).parent.parent), environment.get("PYTHONPATH")]
        self.environment = {**environment, "PYTHONPATH": os.pathsep.join(filter(None, paths))}

    def launch(self) -> None:
        self.spawn(self.command, env=self.environment)

    def run_to_end(self) -> None:
        self.run(self.command, env=self.environment)


class Web(Module):
    stop_signal = signal.SIGINT  # On SIGTERM it would wait for browsers' idle connections.

    def __init__(self, port: int, folder: Path, environment: Mapping[str, str]) -> None:
        flags = ["--config=python:underwriting.site.gunicorn", f"--bind={HOST}:{port}"]
        super().__init__("web", ["gunicorn", *flags], folder, environment)
        self.port = port
        self.url = f"http://{HOST}:{port}"

    def is_ready(self) -> bool:
        connection = HTTPConnection(HOST, self.port, timeout=5)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status < 500
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()
