"""A Temporal development server of our own, with its history in a SQLite file."""

import os
import subprocess
from pathlib import Path

from underwriting.embedded import programs
from underwriting.embedded.ports import HOST, free_port, is_listening
from underwriting.embedded.service import Service

RETENTION = "2160h"  # 90 days; the server's default is one.
# Without these, each activity waits about 100 ms in the server's queues.
TUNING = [
    "history.transferProcessorMaxPollRPS=1000",
    "system.enableActivityEagerExecution=true",
    "matching.numTaskqueueReadPartitions=1",
    "matching.numTaskqueueWritePartitions=1",
    # And without this, deleting a workflow that has just closed takes half a minute.
    'history.transferProcessorUpdateAckInterval="2s"',
    # Keeps a large backlog's workflows in memory, at 30 KB each, so they are quicker to read.
    "history.hostLevelCacheMaxSize=32000",
    # As on a real cluster. The development server would read its settings for every request.
    "system.forceSearchAttributesCacheRefreshOnRead=false",
]
# The caller's TEMPORAL_* variables and profiles describe some other server.
ENVIRONMENT = {"PATH": os.defpath, "HOME": "/nonexistent"}


class Temporal(Service):
    name = "temporal"

    def __init__(self, folder: Path, *, port: int | None = None) -> None:
        super().__init__(folder)
        self.port = port or free_port()
        self.ui_port = free_port()
        self.tuning = list(TUNING)

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def ui_url(self) -> str:
        return f"http://{HOST}:{self.ui_port}"

    def launch(self) -> None:
        flags = [
            f"--ip={HOST}",
            f"--port={self.port}",
            f"--ui-port={self.ui_port}",
            f"--db-filename={self.folder / 'temporal.db'}",
            "--sqlite-pragma=journal_mode=WAL",
            "--log-level=warn",
            *(f"--dynamic-config-value={setting}" for setting in self.tuning),
        ]
        self.spawn(_temporal("server", "start-dev", *flags), env=ENVIRONMENT)

    def is_ready(self) -> bool:
        # Retention has no start-up flag. Setting it also proves that the namespace answers.
        return is_listening(self.port) and self._raise_retention()

    def _raise_retention(self) -> bool:
        flags = [
            f"--address={self.address}",
            "--namespace=default",
            f"--retention={RETENTION}",
            "--command-timeout=5s",
        ]
        update = _temporal("operator", "namespace", "update", *flags)
        return subprocess.run(update, env=ENVIRONMENT, capture_output=True).returncode == 0


def _temporal(*arguments: str) -> list[str | Path]:
    program = programs.install(programs.TEMPORAL) / "temporal"
    return [program, *arguments, "--disable-config-file"]
