"""What a row of the queue shows of its case, read in one statement for a whole page."""

import json
from functools import cache, lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import (
    Exists,
    F,
    Func,
    JSONField,
    OuterRef,
    Q,
    Subquery,
    TextField,
    Value,
)
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce

from underwriting.cases.signers import standing_refusals
from underwriting.lending.policy import Limits
from underwriting.models import Applicant, Case, Decision, Outcome
from underwriting.models.base import money_field
from underwriting.models.case import JOINT_KEY
from underwriting.plumbing.prepared import execute, written_out

SHOWN = (
    *("id", "reference", "purpose", "amount", "status", "outcome", "closed_at", "blocked_on"),
    *("recommendation", "main_concern", "credit_score", "dti", "escalated_at", "entered_by"),
    *("owner", "pending_command", "proposal", "due_on", "notice_owed", "document_came_at"),
)
# The limits for the case's purpose, in the policy version that it was assessed under.
LIMITS = Func(
    F("policy_version__content"),
    Value("limits"),
    F("purpose__given"),
    function="jsonb_extract_path",
    output_field=JSONField(),
)
_FIRST = Applicant.objects.filter(case=OuterRef("pk"), position=Applicant.Position.FIRST)
NAME = Subquery(_FIRST.values("name"))
# Only a case's last decision can have lent anything.
_DECIDED = Decision.objects.filter(case=OuterRef("pk"), case__outcome=Outcome.APPROVED)
LENT = Subquery(_DECIDED.order_by("-decided_at").values("amount")[:1])
# A counteroffer that waits for its second signature names its own amount.
_OFFERED = KeyTextTransform("amount", F("proposal__arguments"))
TO_SIGN = Coalesce(Cast(_OFFERED, money_field()), "amount")

WORKED_OUT: dict[str, Any] = {
    "name": NAME,
    "purpose_given": Coalesce("purpose__given", "purpose", output_field=TextField()),
    "limits": LIMITS,
    "lent": LENT,
    "has_two": Q(supplied__has_key=JOINT_KEY),
    "to_sign": TO_SIGN,
    "was_refused": Exists(standing_refusals().filter(case=OuterRef("pk"))),
}
# A dict, because `from_db` looks for each of the case's many fields in it.
_COLUMNS = dict.fromkeys(it.attname for it in Case._meta.concrete_fields if it.name in SHOWN)


def listed_cases(ids: list[str]) -> list[Case]:
    """In that order, with only the `SHOWN` fields loaded, and with each of `WORKED_OUT` added."""
    cases = {}
    for row in execute(_statement(), ids):
        case = Case.from_db(DEFAULT_DB_ALIAS, _COLUMNS, row[: len(_COLUMNS)])
        added = dict(zip(WORKED_OUT, row[len(_COLUMNS) :], strict=True))
        vars(case).update(added, limits=_limits(added["limits"]))
        cases[case.id] = case
    return [cases[case_id] for case_id in ids if case_id in cases]


@cache
def _statement() -> str:
    cases = Case.objects.annotate(**WORKED_OUT).values_list(*_COLUMNS, *WORKED_OUT)
    return f"{written_out(cases)} WHERE agent_runs.id = ANY (%s)"


@lru_cache
def _limits(stored: str | None) -> Limits | None:
    return Limits.model_validate(json.loads(stored)) if stored else None
