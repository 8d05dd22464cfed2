"""Handing a call its request, so that it need not read the case again.

Temporal nearly always gives a call to the worker that has just asked for it, which had the case
open a moment ago. A call that goes to another worker, or has had to wait, finds nothing here and
reads the record itself.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from threading import Lock
from time import monotonic
from typing import Any

from underwriting.record.callers import Caller
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call

FRESH_SECONDS = 1


class PreparedCalls:
    def __init__(self, callers: Mapping[str, Caller]) -> None:
        self._callers = callers
        self._requests: dict[Call, tuple[float, Any]] = {}
        self._lock = Lock()

    def add(self, file: CaseFile, calls: Iterable[Call]) -> None:
        for call in calls:
            # A call that cannot be prepared fails in its own activity, where that is reported.
            with suppress(Exception):
                if (caller := self._callers[call.kind]).prepare_only_reads:
                    entry = monotonic() + FRESH_SECONDS, caller.prepare(file, call)
                    with self._lock:
                        self._requests[call] = entry

    def take(self, call: Call) -> Any:
        """None if there is no fresh request for it."""
        with self._lock:
            now = monotonic()
            self._requests = {key: kept for key, kept in self._requests.items() if kept[0] > now}
            return self._requests.pop(call, (0, None))[1]
