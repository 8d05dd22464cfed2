"""Comparing the cases that are stored with those that the installation's chain lists."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils import timezone

from underwriting.compliance.audit.snapshot import snapshot
from underwriting.compliance.audit.walk import Problem, or_no_key
from underwriting.models import Case, Event, EventKind, Tombstone, case_id_for
from underwriting.record.marks import ids_listed_in, listing
from underwriting.record.signatures import signer_of

EVENTS_AT_ONCE = 200  # each may list a thousand cases
_FORGED = "it has a tombstone that no purge event lists"


def roll_call() -> list[Problem]:
    """Cases that were taken in and are gone, cases that never were, and forged tombstones.

    A missing case needs both a tombstone and a purge event, because anyone could insert a
    tombstone. The lists are compared here and not in Postgres, which never sees the audit key.
    """
    problems = []
    with snapshot():
        awaited = dict(_listed(EventKind.INTAKE))
        for case_id, reference in Case.objects.values_list("id", "reference").iterator():
            if awaited.pop(case_id, None) is None:
                problems.append(Problem(f"Case {reference}", "no intake event lists it"))
        # From here on, `awaited` has only the cases that are gone.
        purged = {case_id for case_id, _ in _listed(EventKind.PURGED)}
        for case_id in Tombstone.objects.values_list("pk", flat=True).iterator():
            if case_id in purged:
                awaited.pop(case_id, None)
            elif case_id not in awaited:
                problems.append(Problem(f"Case with id {case_id}", _FORGED))
    problems += (Problem(f"Case with id {gone}", _vanished(by)) for gone, by in awaited.items())
    doubt = _doubt() if problems else ""
    return [Problem(subject, what + doubt) for subject, what in problems]


def explain_absence(reference: str) -> Problem:
    """What became of a case that is not stored."""
    case_id = case_id_for(reference)
    with snapshot():
        has_tombstone = Tombstone.objects.filter(pk=case_id).exists()
        if has_tombstone and (purge := _signed_event(EventKind.PURGED, case_id)):
            day = timezone.localdate(purge.at)
            what = f"only its tombstone remains, since {purge.actor} purged it on {day}"
        elif intake := _signed_event(EventKind.INTAKE, case_id):
            what = _vanished(intake.number) + _doubt()
        else:
            what = (_FORGED if has_tombstone else "there is no such case") + _doubt()
    return Problem(f"Case {reference}", f"{what} (id {case_id})")


def _vanished(intake_number: int) -> str:
    return f"the whole case is missing (installation event {intake_number} took it in)"


def _doubt() -> str:
    """Words to add to a finding if some lists of cases cannot be read, for want of their key."""
    hashes = _events(data__has_key="marks").values_list("hash", flat=True)
    return next(filter(None, map(or_no_key, hashes.iterator())), "")


def _events(**wanted: object) -> QuerySet[Event]:
    return Event.objects.filter(case=None, **wanted)


def _listed(kind: EventKind) -> Iterator[tuple[str, int]]:
    """Each case's id, and the number of the event that lists it."""
    for number, data in _events(kind=kind).values_list("number", "data").iterator(EVENTS_AT_ONCE):
        yield from ((case_id, number) for case_id in ids_listed_in(kind, data))


def _signed_event(kind: EventKind, case_id: str) -> Event | None:
    return next(filter(_is_signed, _events().filter(listing(kind, case_id))), None)


def _is_signed(event: Event) -> bool:
    before = _events(number=event.number - 1).values_list("hash", flat=True).first() or ""
    return signer_of(event.hash, lambda signer: signer.event_hash(event, before)) is not None
