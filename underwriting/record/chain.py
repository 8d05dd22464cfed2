"""Appending events to a chain.

Each event's keyed hash takes in the one before it and the digests of the rows that it names. A
case has its own chain, so cases never wait for each other.
"""

import hmac
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from underwriting.models import SYSTEM, Case, Event, EventKind, Installation
from underwriting.record import rows

# The parts of a case's state that its seal vouches for.
SEALED_STATE = (
    *("status", "outcome", "round", "closed_at", "owner", "policy_version_id", "recommendation"),
    *("credit_score", "monthly_payment", "dti", "adjustments", "adjusted_by", "fraud_alert"),
    *("identity_verified_by", "proposal_id", "due_on", "notice_owed", "notified_on", "on_hold"),
    "pending_command_id",
)


def next_event(
    chain: Case | Installation,
    kind: EventKind,
    *,
    actor: str = SYSTEM,
    reason: str = "",
    covers: Iterable[Model] = (),
    data: dict[str, Any] | None = None,
) -> Event:
    """Builds the event and moves the chain's end to it. The caller stores both, under a lock.

    `data` holds only strings, whole numbers and booleans, which JSON gives back unchanged.
    """
    key = settings.AUDIT_KEYS[0]
    chain.event_count += 1
    event = Event(
        id=f"{chain.id}:{chain.event_count}",
        case_id=chain.id if isinstance(chain, Case) else None,
        number=chain.event_count,
        kind=kind,
        actor=actor,
        reason=reason,
        data=data or {},
        covers={row_name(row): row_digest(row, key) for row in covers},
        at=timezone.now(),
    )
    chain.audit_head = event.hash = event_hash(event, chain.audit_head, key)
    return event


def seal(chain: Case | Installation) -> None:
    chain.audit_seal = seal_of(chain, settings.AUDIT_KEYS[0])


def is_sealed(chain: Case | Installation) -> bool:
    """Seal again only what was sealed before, or the next event would bless any tampering."""
    if isinstance(chain, Installation) and not chain.event_count:
        return True
    return any(chain.audit_seal == seal_of(chain, key) for key in settings.AUDIT_KEYS)


@transaction.atomic(savepoint=False)
def log_installation_event(kind: EventKind, **details: Any) -> None:
    """Takes a lock that every intake needs, so call it last in a long transaction."""
    chain, _ = Installation.objects.select_for_update().get_or_create(id=Installation.ID)
    was_sealed = is_sealed(chain)
    rows.insert([next_event(chain, kind, **details)])
    if was_sealed:
        seal(chain)
    chain.save()


def row_name(row: Model) -> str:
    return f"{row._meta.db_table}/{row.pk}"


def row_digest(row: Model, key: str) -> str:
    return _digest(key, "row", _vouched_values(row))


def event_hash(event: Event, previous_hash: str, key: str) -> str:
    return _digest(key, "event", previous_hash, _vouched_values(event))


def seal_of(chain: Case | Installation, key: str) -> str:
    state = rows.values(chain, SEALED_STATE) if isinstance(chain, Case) else {}
    return _digest(key, "seal", chain.id, chain.event_count, chain.audit_head, state)


def _vouched_values(row: Model) -> dict[str, Any]:
    """Empty fields are left out, so a column added later leaves old digests as they were."""
    found = rows.values(row, _vouched_fields(type(row)))
    return {name: value for name, value in found.items() if value is not None and value != ""}


@cache
def _vouched_fields(model: type[Model]) -> tuple[str, ...]:
    if model is Case:
        return Case.APPLICATION_FIELDS
    changing = getattr(model, "changing_fields", ())
    return tuple(name for name in rows.columns(model) if name not in changing)


def _as_stored(value: Any) -> str:
    """One spelling for a value, before and after a round trip through Postgres."""
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return str(value)


_canonical = json.JSONEncoder(sort_keys=True, default=_as_stored).encode


def _digest(key: str, *parts: Any) -> str:
    return hmac.digest(key.encode(), _canonical(parts).encode(), "sha256")[:16].hex()
