"""What a source of evidence must do. `kinds.py` says which one is used."""

from asyncio import Semaphore
from datetime import datetime
from typing import Any, NamedTuple

from underwriting.evidence.gathering import evidence_id, record_report
from underwriting.evidence.kinds import KINDS
from underwriting.models import Tool, ToolCall
from underwriting.plumbing.prepared import rows_with
from underwriting.record.callers import Caller
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call


class NotReady(NamedTuple):
    """The provider is to be asked again then. The case is not blocked meanwhile."""

    until: datetime


class NeedsPerson(NamedTuple):
    """Trying again would not help, or could be billed twice."""

    trouble: str


Step = Call | NotReady | NeedsPerson | None


class Provider(Caller):
    """The base of every source of evidence.

    A provider that calls an outside service overrides `prepare` and `perform`, which `Caller`
    describes. One that needs only the case overrides `next_call`, and records its report there.
    """

    is_paid = True

    def __init__(self, calls_at_once: int = 8) -> None:
        self.turns = Semaphore(calls_at_once)

    @classmethod
    def is_configured(cls) -> bool:
        return True

    @classmethod
    def next_call(cls, file: CaseFile, tool: Tool) -> Step:
        """Asked at each step for as long as the report is wanted. None once it is recorded."""
        return Call(case_id=file.case.id, kind=tool, id=evidence_id(file, tool))

    def prepare(self, file: CaseFile, call: Call) -> Any:
        """None means nothing to do, as for a call that was meant for another provider."""
        return None

    async def perform(self, call: Call, prepared: Any) -> dict[str, Any]:
        raise NotImplementedError

    def stored(self, call: Call) -> dict[str, Any] | None:
        return next((each.result for each in rows_with(ToolCall, id=call.id)), None)

    def store(self, file: CaseFile, call: Call, result: dict[str, Any]) -> None:
        record_report(file, call.id, KINDS[call.kind].schema.model_validate(result))
