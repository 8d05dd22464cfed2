"""What an outside service (the evidence gateway, the model) must offer to be called for a case."""

from asyncio import Semaphore
from typing import Any, Protocol

from underwriting.plumbing.services import CallFailed
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call

# A result may hold personal data under this key, which must never pass through Temporal. If the
# database cannot store such a result at once, it is dropped and the call is made again. So use it
# only for a call that costs nothing to repeat.
PRIVATE = "private"


class Caller(Protocol):
    turns: Semaphore  # how many of its calls one worker makes at a time
    prepare_only_reads: bool = False  # if so, `prepare` may be run early, and more than once

    def stored(self, call: Call) -> dict[str, Any] | None:
        """The call's result as `perform` returned it, if that has been stored."""

    def prepare(self, file: CaseFile, call: Call) -> Any:
        """Reads from the record whatever `perform` needs; None if the case has moved on."""

    async def perform(self, call: Call, prepared: Any) -> dict[str, Any]:
        """Makes the call, with no database. The result is masked, for it may pass through
        Temporal. Raises CallFailed."""

    def store(self, file: CaseFile, call: Call, result: dict[str, Any]) -> None: ...

    def note_failure(self, file: CaseFile, call: Call, failure: CallFailed) -> None:
        """Told of each failed attempt, if the database is there to be written to."""
        return
