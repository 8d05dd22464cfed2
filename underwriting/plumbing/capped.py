"""Reading a file that nobody vouches for, in a process of its own with capped memory and time.

A parser can spend gigabytes or hours on a small file. Here that costs one short-lived process:

    pages = capped.call(count_pages, content, caps=Caps(megabytes=256, seconds=10))

The reader is a function at the top of a module. Its arguments, results and exceptions are pickled.
Its module is imported afresh on each call, without settings or a database, so keep it light.
Give it by name, as "package.module:function", and the caller need not import its libraries.
This limits what a file can cost. It is not a sandbox: the process has its parent's permissions.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import Any, TypeVar

T = TypeVar("T")

# The time limit counts processor time, so that a busy machine does not refuse a good file. A reader
# that only waits uses none, so it is also stopped after this many times the limit by the clock.
CLOCK_ALLOWANCE = 5


@dataclass(frozen=True)
class Caps:
    megabytes: int
    seconds: int
    gives_way: bool = False  # Nobody is waiting, so other processes get the processor first.


class OverCap(Exception):
    """The message finishes a sentence that starts with the file: "takes more than … to read"."""


def call(reader: Callable[..., T] | str, *arguments: Any, caps: Caps) -> T:
    """What `reader(*arguments)` returns or raises. Raises OverCap."""
    result: T
    [result] = stream(_once, reader, *arguments, caps=caps)
    return result


def stream(
    reader: Callable[..., Iterable[T]] | str, *arguments: Any, caps: Caps
) -> Generator[T, None, None]:
    """What `reader(*arguments)` yields, as it comes. Closing this early ends the process."""
    with TemporaryFile() as request:
        pickle.dump((caps, reader, arguments), request)
        request.seek(0)
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as capped; capped.serve()"],
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A library's warnings may quote the file.
            env=_environment(),
            start_new_session=True,
        )
    with process:
        assert process.stdout
        try:
            while (message := pickle.load(process.stdout))[0] == "item":
                yield message[1]
        except (EOFError, pickle.UnpicklingError):
            message = "stopped", None
            process.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # With any program that the reader started.
    kind, error = message
    if isinstance(error, MemoryError):
        raise OverCap(f"takes more than the limit of {caps.megabytes:,} MB of memory to read")
    if kind == "raised":
        raise error
    if kind == "stopped":
        if -process.returncode in (signal.SIGXCPU, signal.SIGALRM):
            raise OverCap(f"takes more than the limit of {caps.seconds:,} s to read")
        if process.returncode > 0:
            raise ChildProcessError(f"The file reader failed with status {process.returncode}")
        # Native code that is refused memory often crashes instead of raising.
        raise OverCap("crashed the program that reads it")


def serve() -> None:
    """Runs in the capped process: reads the request, applies the limits, and sends the results."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the replies.

    def reply(kind: str, value: Any) -> None:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    caps, reader, arguments = pickle.load(sys.stdin.buffer)
    _impose(caps)
    try:
        for item in _function(reader)(*arguments):
            reply("item", item)
        ending: tuple[str, Exception | None] = "done", None
    except MemoryError:
        ending = "raised", MemoryError()  # Sent below, once the traceback has let go of the memory.
    except Exception as error:
        ending = "raised", error
    reply(*ending)


def _once(reader: Callable[..., Any] | str, *arguments: Any) -> Iterator[Any]:
    yield _function(reader)(*arguments)


def _function(reader: Callable[..., Any] | str) -> Any:
    return resolve_name(reader) if isinstance(reader, str) else reader


def _environment() -> dict[str, str]:
    """Enough to find code and programs, and none of the server's secrets."""
    kept = ("PATH", "LD_LIBRARY_PATH", "TMPDIR")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "PYTHONPATH": os.pathsep.join(folder or "." for folder in sys.path),
        "OMP_NUM_THREADS": "1",  # Numeric libraries set memory aside for a thread on each core.
    }


def _impose(caps: Caps) -> None:
    _lower(resource.RLIMIT_CORE, 0)  # A core dump would hold the file.
    _lower(resource.RLIMIT_CPU, caps.seconds)
    if sys.platform == "linux":  # Other systems refuse this limit, or ignore it.
        _lower(resource.RLIMIT_DATA, caps.megabytes * 2**20)
    if caps.gives_way:
        os.nice(10)
    signal.alarm(caps.seconds * CLOCK_ALLOWANCE)


def _lower(limit: int, value: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(limit, (allowed, ceiling))
