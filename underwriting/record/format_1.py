"""Checking signatures that the first release made. No new ones are made in this format.

They are a bare hash, and they take in some fields even when those hold their default. These lists
describe what is stored, so nothing is ever added to them.
"""

from typing import Any

from django.db.models import Model

from underwriting.models import Case
from underwriting.record import rows

FORMAT = "1"
KEY_ID = "unnamed"

_ALWAYS_SEALED = (
    *("status", "outcome", "round", "closed_at", "owner", "policy_version_id", "recommendation"),
    *("credit_score", "monthly_payment", "dti", "adjustments", "adjusted_by", "fraud_alert"),
    *("identity_verified_by", "proposal_id", "due_on", "notice_owed", "notified_on", "on_hold"),
    "pending_command_id",
)
_ALWAYS_VOUCHED = {
    "agent_commands": ("arguments",),
    "agent_events": ("data", "covers"),
    "agent_messages": ("data",),
    "agent_policy_versions": ("applies_to_open_cases",),
    "agent_review_decisions": ("reasons",),
    "agent_reviews": ("evidence", "missing_evidence", "memo_figures", "changes"),
    "agent_runs": ("supplied",),
    "agent_tool_calls": ("available", "arguments"),
    "typed_commands": ("arguments",),
}
# An applicant's id was the case's, and the address could change unseen.
_NOT_OF_APPLICANTS = ("id", "address", "former_addresses")


def sealed_state(chain: Model, todays: dict[str, Any]) -> dict[str, Any]:
    return todays | rows.values(chain, _ALWAYS_SEALED) if isinstance(chain, Case) else todays


def row_values(row: Model, todays: dict[str, Any]) -> dict[str, Any]:
    table = row._meta.db_table
    if table == "applicants":
        return {name: value for name, value in todays.items() if name not in _NOT_OF_APPLICANTS}
    return todays | {name: getattr(row, name) for name in _ALWAYS_VOUCHED.get(table, ())}
