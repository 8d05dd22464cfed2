"""A child process that can be stopped, killed and started again, and is never left behind."""

import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from underwriting.embedded import EmbeddedError

START_SECONDS = 120
STOP_SECONDS = 10


class Service:
    """Keeps `<name>.log` and `<name>.pid` in its folder. As a context manager, runs throughout."""

    name: str
    stop_signal = signal.SIGTERM

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / f"{self.name}.log"
        self._pid_file = folder / f"{self.name}.pid"
        self._log_start = 0
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def launch(self) -> None:
        """Spawn the process, without waiting until it is ready."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        return True

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def start(self) -> None:
        """Return once the service answers."""
        if not self.running:
            self.launch()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not (self.running and self.is_ready()):
            if not self.running or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.05)

    def stop(self) -> None:
        """Shut down in good order, also if an earlier owner started the process and then died."""
        if process := self._process():
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                process.send_signal(self.stop_signal)
                _wait_until(lambda: not _is_alive(process))
                kill_all(family)
        self._forget()

    def kill(self) -> None:
        """`kill -9` the process and all its children, as a crash would."""
        if process := self._process():
            with suppress(psutil.NoSuchProcess):
                process.suspend()  # So that it forks nothing after its children are listed.
                kill_all([process, *process.children(recursive=True)])
        self._forget()

    def spawn(self, command: Sequence[str | Path], **options: Any) -> subprocess.Popen[bytes]:
        self.stop()
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            # Its own session keeps Ctrl-C from it: the owner stops services in the right order.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )
        self._pid_file.write_text(_identity(psutil.Process(self._child.pid)))
        return self._child

    def run(self, command: Sequence[str | Path], **options: Any) -> None:
        """Spawn a step that ends by itself, and wait for it to succeed."""
        if self.spawn(command, **options).wait():
            raise self._failure()
        self._forget()

    def _failure(self) -> EmbeddedError:
        output = self.log.read_bytes()[self._log_start :].decode(errors="replace")
        tail = "\n".join(output.splitlines()[-15:])
        return EmbeddedError(f"{self.name.capitalize()} failed. From {self.log}:\n{tail}")

    def _process(self) -> psutil.Process | None:
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            recorded = self._pid_file.read_text()
            process = psutil.Process(int(recorded.partition(" ")[0]))
            if _identity(process) == recorded:
                return process
        return None

    def _forget(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()
            self._child = None
        self._pid_file.unlink(missing_ok=True)


def kill_all(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_until(lambda: not any(map(_is_alive, processes)))


def _identity(process: psutil.Process) -> str:
    # A pid is reused, so a stale pid file alone could name a stranger. The start time is
    # counted from boot because the wall clock can be stepped.
    return f"{process.pid} {process.create_time() - psutil.boot_time():.2f}"


def _is_alive(process: psutil.Process) -> bool:
    try:
        # A killed process shows as a zombie while its other threads still hold its ports.
        ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return process.is_running() and not ended
    except psutil.NoSuchProcess:
        return False


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
