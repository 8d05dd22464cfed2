"""What Temporal's UI shows of a case: the step that it is at, or what it waits for.

These phrases are the only text that Temporal gets unencrypted. They are fixed, so they can say
nothing about a person.
"""

from underwriting.record.messages import MODEL, Call, CaseState

ADVANCING = "Settling commands and deadlines, and assessing"
RETRYING = "Waiting to try the database again"
_CALLS = {
    "credit": "Asking for the credit report",
    "income": "Asking for the income check",
    MODEL: "Asking the model for its memo",
}
_WAITS = {
    "running": "Waiting for a report that is not ready",
    "blocked": "Blocked: the operations page says why",
    "awaiting_review": "Waiting for an underwriter",
    "awaiting_applicant": "Waiting for the applicant",
}
_OTHER_CALL = "Asking for the evidence"
_OTHER_WAIT = "Waiting: the database has no such case"

PHRASES = frozenset(
    {ADVANCING, RETRYING, _OTHER_CALL, _OTHER_WAIT, *_CALLS.values(), *_WAITS.values()}
)


def of_calls(call: Call, *others: Call) -> str:
    return _OTHER_CALL if others else _CALLS.get(call.kind, _OTHER_CALL)


def of_wait(case: CaseState) -> str:
    return _WAITS.get(case.status, _OTHER_WAIT)
