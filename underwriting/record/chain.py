"""Adding events to the audit trail, so that any later change can be detected.

Events form a chain. Each has a keyed hash, which covers the hash of the event before it and a
digest of each row that it names. A seal covers the end of the chain. Every case has its own chain,
so cases never wait for each other.
"""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from underwriting.models import SYSTEM, Case, Event, EventKind, Installation
from underwriting.plumbing.prepared import first_row
from underwriting.record import format_1, rows
from underwriting.record.signatures import can_check, current_signer, named_key, signer_of


class MissingAuditKey(CommandError):
    """This process lacks the key that sealed a chain. A command prints the message as its error."""

    def __init__(self, key_id: str) -> None:
        super().__init__(
            f"Nothing was changed: the record is sealed with an audit key ({key_id}) that this "
            "process lacks, or by a newer release. An engineer must add the key to "
            "UNDERWRITING_AUDIT_KEYS, or finish the upgrade."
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
    signer = current_signer()
    covers, chain.awaiting_event = (*covers, *chain.awaiting_event), ()
    chain.event_count += 1
    event = Event(
        id=f"{chain.id}:{chain.event_count}",
        case_id=chain.id if isinstance(chain, Case) else None,
        number=chain.event_count,
        kind=kind,
        actor=actor,
        reason=reason,
        data=data or {},
        covers={row_name(row): signer.row_digest(row) for row in covers},
        at=timezone.now(),
    )
    chain.audit_head = event.hash = signer.event_hash(event, chain.audit_head)
    return event


def seal(chain: Case | Installation) -> None:
    chain.audit_seal = current_signer().seal(chain)


def is_sealed(chain: Case | Installation) -> bool:
    """Whether the chain's seal is intact. Check this before a change, and seal again only if so.

    Sealing a broken chain would hide the tampering. Raises MissingAuditKey if this process lacks
    the key to tell, because a change without a new seal would break a good one for ever.
    """
    if seal_checks_out(chain):
        return True
    key_id = named_key(chain.audit_seal)
    if key_id == format_1.KEY_ID:
        lacking = not _has_key_of_last_event(chain)
    else:
        lacking = not can_check(chain.audit_seal)
    if lacking and key_id not in settings.LOST_AUDIT_KEYS:
        raise MissingAuditKey(key_id)
    return False


def seal_checks_out(chain: Case | Installation) -> bool:
    if isinstance(chain, Installation) and not chain.event_count:
        return True
    return signer_of(chain.audit_seal, lambda signer: signer.seal(chain)) is not None


def _has_key_of_last_event(chain: Case | Installation) -> bool:
    """The first release's seals name no key, but were made with that of the event before them."""
    events = Event.objects.filter(case=chain if isinstance(chain, Case) else None)
    if not (latest := list(events.order_by("-number")[:2])):
        return True
    last, previous_hash = latest[0], latest[1].hash if latest[1:] else ""
    return can_check(last.hash) or bool(
        signer_of(last.hash, lambda signer: signer.event_hash(last, previous_hash))
    )


@transaction.atomic(savepoint=False)
def log_installation_event(kind: EventKind, **details: Any) -> None:
    """Takes a lock that every intake needs, so call it last in a long transaction."""
    chain = _lock_installation()
    was_sealed = is_sealed(chain)
    event = next_event(chain, kind, **details)
    if was_sealed:
        seal(chain)
    rows.update(chain, ("event_count", "audit_head", "audit_seal"), adding=[event])


def _lock_installation() -> Installation:
    """Locks the installation's chain. Every intake waits for it, so this uses a prepared query."""
    stored = first_row(Installation, "WHERE id = %s FOR UPDATE", Installation.ID)
    return stored or Installation.objects.select_for_update().get_or_create(id=Installation.ID)[0]


def row_name(row: Model) -> str:
    return f"{row._meta.db_table}/{row.pk}"
