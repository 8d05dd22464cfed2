"""What passes between the workflow and its activities: ids and state, nothing about a person.

These are stored in Temporal's histories. A new field needs a default.
"""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

MODEL = "model"  # a call's kind; the others are the evidence tools
MISSING = "missing"  # the status of a case that the database does not have


class Message(BaseModel):
    model_config = ConfigDict(frozen=True)


class Call(Message):
    """Something to ask of a provider or the model. Its id is that of the row it will store."""

    case_id: str
    kind: str
    id: str


class CaseState(Message):
    status: str
    closed: bool = False
    outcome: str = ""
    round: int = 0
    revision: int = 0
    decision_count: int = 0
    calls: tuple[Call, ...] = ()
    wake_at: datetime | None = None


class CallResult(Message):
    """How a call ended. A result that was stored is not repeated here."""

    call: Call
    result: dict[str, Any] | None = None  # only if it could not be stored
    failure: str = ""
    retry_after_seconds: float = 0
    state: CaseState | None = None  # if the case was taken further as the result was stored


class Advance(Message):
    case_id: str
    decisions_seen: int = 0
    results: tuple[CallResult, ...] = ()
