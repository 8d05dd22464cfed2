"""Keyset paging. A page starts after a row's sort keys, so the last costs as much as the first."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from django.core import signing
from django.db.models import (
    Exists,
    Expression,
    F,
    Field,
    Func,
    JSONField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Value,
)
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import GreaterThan, LessThan

from underwriting.cases.signers import standing_refusals
from underwriting.models import Applicant, Case, Decision, Outcome
from underwriting.models.base import money_field
from underwriting.models.case import JOINT_KEY

PAGE_SIZE = 50
SHOWN = (
    *("reference", "purpose", "amount", "status", "outcome", "closed_at", "blocked_on", "owner"),
    *("recommendation", "main_concern", "credit_score", "dti", "escalated_at", "entered_by"),
    *("pending_command", "proposal", "due_on", "notice_owed", "document_came_at"),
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

Place = Sequence[Any]  # where a case is in a listing: the number of its run, then its sort keys


class Row(Func):
    function = "ROW"
    output_field: "Field[Any, Any]" = Field()


@dataclass(frozen=True)
class Run:
    """One stretch of a listing, such as the open cases. It must match an index to be fast."""

    condition: Q
    keys: Sequence[F | Expression]
    backwards: bool = False

    def keys_after(self, start: list[Any], wanted: Q, limit: int) -> list[tuple[Any, ...]]:
        """Each case's sort keys, of which its id is the last."""
        named = {f"key{number}": key for number, key in enumerate(self.keys)}
        cases = Case.objects.filter(self.condition, wanted).annotate(**named)
        if start:
            beyond = LessThan if self.backwards else GreaterThan
            cases = cases.filter(beyond(Row(*self.keys), Row(*map(Value, start))))
        order = [F(name).desc() if self.backwards else F(name).asc() for name in named]
        return list(cases.order_by(*order).values_list(*named)[:limit])


@dataclass(frozen=True)
class Page:
    cases: list[Case]
    has_previous: bool
    previous_cursor: str  # empty also if every case has left this page
    next_cursor: str


def page_of(
    listing: str, runs: Sequence[Run], wanted: Q, *, after: str = "", before: str = ""
) -> Page:
    """Pages through the runs one after another. Another listing's cursor starts from the top."""
    signer = signing.Signer(salt=f"queue:{listing}")

    def cursor_at(place: Place) -> str:
        return signer.sign(json.dumps(place, default=str))

    try:
        start = json.loads(signer.unsign(before or after))
    except signing.BadSignature:
        start = []
    if start and before:
        found = _places_beyond(start, runs, wanted, backwards=True)
        if len(found) <= PAGE_SIZE:
            return page_of(listing, runs, wanted)
        places, more = found[:PAGE_SIZE][::-1], True
    else:
        found = _places_beyond(start, runs, wanted)
        places, more = found[:PAGE_SIZE], len(found) > PAGE_SIZE
    return Page(
        _cases([place[-1] for place in places]),
        has_previous=bool(start),
        previous_cursor=cursor_at(places[0]) if start and places else "",
        next_cursor=cursor_at(places[-1]) if more else "",
    )


def _places_beyond(
    start: Place, runs: Sequence[Run], wanted: Q, *, backwards: bool = False
) -> list[Place]:
    """A page of them and one more, nearest first."""
    first, *keys = start or [0]
    found: list[Place] = []
    for number in range(first, -1, -1) if backwards else range(first, len(runs)):
        run = replace(runs[number], backwards=runs[number].backwards != backwards)
        if room := PAGE_SIZE + 1 - len(found):
            found += [(number, *row) for row in run.keys_after(keys, wanted, room)]
        keys = []
    return found


def _cases(ids: list[str]) -> list[Case]:
    cases = _listed().in_bulk(ids)
    return [cases[case_id] for case_id in ids if case_id in cases]


@cache
def _listed() -> QuerySet[Case]:
    """Built once, for that takes longer than running it."""
    return Case.objects.only(*SHOWN).annotate(
        name=NAME,
        limits=LIMITS,
        lent=LENT,
        has_two=Q(supplied__has_key=JOINT_KEY),
        to_sign=TO_SIGN,
        was_refused=Exists(standing_refusals().filter(case=OuterRef("pk"))),
    )
