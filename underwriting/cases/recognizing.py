"""Telling whether an application is new, has been stored before, or clashes with another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from hashlib import sha256
from itertools import combinations
from typing import Any, NamedTuple

from django.db.models import Model

from underwriting.lending.figures import FIGURES
from underwriting.lending.people import Identifiers
from underwriting.models import Case, case_id_for
from underwriting.models.search import reference_key
from underwriting.plumbing.prepared import execute
from underwriting.record.applicants import identifiers_as_received

# For each application: whether its case was purged, the fingerprint of the stored case, and any
# stored reference that differs only in letter case or leading zeros. It uses subqueries because,
# until Postgres has statistics on these tables, a join would scan them whole.
_WHAT_IS_STORED = """
SELECT (SELECT true FROM tombstones WHERE case_id = given.id),
    (SELECT fingerprint FROM applicants WHERE case_id = given.id AND position = 1),
    (SELECT reference FROM agent_runs WHERE ltrim(lower(reference), '0') = given.key
        ORDER BY reference LIMIT 1)
FROM unnest(%s::text[], %s::text[]) WITH ORDINALITY AS given (id, key, number) ORDER BY number
"""

SECRET = {name for name, figure in FIGURES.items() if figure.secret}

# By reference key: the reference, the fingerprint and the identifiers.
Accepted = dict[str, tuple[str, str, list[Identifiers]]]


class Stored(Enum):
    ADDED = "added"
    ALREADY_THERE = "already there"
    UNDER_BARE_REFERENCE = "already there, as 2 where its cell now shows LN-0002"


@dataclass(frozen=True)
class Refusal:
    column: str
    cause: str


class Draft(NamedTuple):
    """The rows that an application would become."""

    case: Case
    related: tuple[Model, ...]
    fingerprint: str
    identifiers: list[Identifiers]  # each applicant's, or empty if none was given
    objection: Refusal | None  # which counts only if the case is not stored already
    other_fingerprints: Mapping[str, set[str]]  # see `without_formats`

    def is_stored_as(self, reference: str, stored: "_Found") -> bool:
        known = self.other_fingerprints.get(reference, ())
        is_alike = stored.fingerprint == self.fingerprint or stored.fingerprint in known
        return is_alike and stored.identifiers == self.identifiers


class _Found(NamedTuple):
    """What is stored under a reference."""

    was_purged: bool
    fingerprint: str | None
    twin: str | None  # a reference that differs at most in letter case or leading zeros
    identifiers: list[Identifiers]


def fingerprint_of(values: Mapping[str, Any]) -> str:
    """A hash of the application, to recognize it if it is sent again.

    It is the same for 25000 and 25000.00, and columns that are empty do not affect it. It records
    only that an SSN or birth date was given, because they have so few possible values that anyone
    could try them all against a hash.
    """
    supplied = [
        (name, "given" if name in SECRET else _one_spelling(value))
        for name, value in values.items()
    ]
    return sha256(repr(supplied).encode()).hexdigest()[:32]


def _one_spelling(value: Any) -> str:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else str(value)


def without_formats(values: Mapping[str, Any], bare_ids: Mapping[str, str]) -> dict[str, set[str]]:
    """By reference, the fingerprints that it has if any of its ids came before as a bare number.

    A workbook's cell may hold 2 and show LN-0002. `bare_ids` has the first, by column.
    """
    differing = [(name, bare) for name, bare in bare_ids.items() if bare != values.get(name)]
    fingerprints = defaultdict(set)
    for count in range(len(differing)):
        for some in combinations(differing, count + 1):
            earlier = {**values, **dict(some)}
            fingerprints[earlier["reference"]].add(fingerprint_of(earlier))
    return fingerprints


def judge(drafts: Sequence[Draft], earlier: Accepted) -> list[Stored | Refusal]:
    """Compares each draft with the database and with `earlier`, to which it adds new ones."""
    found = _look_up(drafts)
    results: list[Stored | Refusal] = []
    for draft in drafts:
        reference = draft.case.reference
        key, stored = reference_key(reference), found[reference]
        if key in earlier:
            twin, fingerprint, identifiers = earlier[key]
            same = fingerprint if twin == reference else None
            stored = _Found(stored.was_purged, same, twin, identifiers)
        result = _against(draft, stored) or _against_bare(draft, found) or draft.objection
        if result is None:
            earlier[key] = reference, draft.fingerprint, draft.identifiers
        results.append(result or Stored.ADDED)
    return results


def _look_up(drafts: Sequence[Draft]) -> dict[str, _Found]:
    """By each reference under which one of them could be stored."""
    wanted = [
        (reference, case_id_for(reference), draft)
        for draft in drafts
        for reference in {draft.case.reference, *draft.other_fingerprints}
    ]
    ids = [case_id for _, case_id, _ in wanted]
    rows = execute(_WHAT_IS_STORED, ids, [reference_key(reference) for reference, *_ in wanted])
    paired = list(zip(wanted, rows, strict=True))
    received = identifiers_as_received(
        [case_id for (_, case_id, draft), row in paired if draft.identifiers and row[1]]
    )
    return {
        reference: _Found._make((*row, received.get(case_id, [])))
        for (reference, case_id, _), row in paired
    }


def _against(draft: Draft, stored: _Found) -> Stored | Refusal | None:
    reference = draft.case.reference
    if stored.was_purged:
        cause = "this case was purged and cannot come back"
    elif draft.is_stored_as(reference, stored):
        return Stored.ALREADY_THERE
    elif stored.fingerprint is not None:
        cause = "a case with this reference already exists, with other content"
    elif stored.twin:
        cause = (
            f"“{reference}” is the same application as “{stored.twin}”: they differ only in "
            "letter case or leading zeros. If it is another, give it another reference"
        )
    else:
        return None
    return Refusal("reference", cause)


def _against_bare(draft: Draft, found: Mapping[str, _Found]) -> Stored | Refusal | None:
    shown = draft.case.reference
    for bare in draft.other_fingerprints.keys() - {shown}:
        stored = found[bare]
        if draft.is_stored_as(bare, stored):
            return Stored.UNDER_BARE_REFERENCE
        if stored.was_purged or stored.fingerprint is not None:
            state = "was purged" if stored.was_purged else "already exists, with other content"
            cause = (
                f"without its cell's format “{shown}” is “{bare}”, and that case {state}. "
                "If this is another application, type its reference as text"
            )
            return Refusal("reference", cause)
    return None
