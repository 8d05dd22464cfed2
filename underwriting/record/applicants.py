"""An applicant's encrypted identifiers, and correcting their details while keeping the old."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from underwriting.lending.people import Identifiers, Person
from underwriting.models import Applicant, EventKind
from underwriting.record import encryption
from underwriting.record.casefile import CaseFile
from underwriting.record.notes import note_for_next_event


def set_identifiers(applicant: Applicant, identifiers: Identifiers) -> None:
    """Saves nothing."""
    applicant.wrapped_key = applicant.wrapped_key or encryption.new_key()
    written = f"{identifiers.ssn}/{identifiers.date_of_birth or ''}"
    applicant.identifiers = encryption.encrypt(applicant.wrapped_key, written.encode())


def identifiers_of(applicant: Applicant) -> Identifiers:
    """Raises CannotDecrypt."""
    if not applicant.identifiers:
        return Identifiers()
    ssn, born = encryption.decrypt(applicant.wrapped_key, applicant.identifiers).decode().split("/")
    return Identifiers(ssn, date.fromisoformat(born) if born else None)


def person_of(applicant: Applicant) -> Person:
    """For a provider, and for nothing that is shown or stored. Raises CannotDecrypt."""
    return Person(applicant.name, applicant.address, identifiers_of(applicant))


def identifiers_in_words(applicant: Applicant) -> str:
    """All that anyone is shown of them."""
    try:
        known = identifiers_of(applicant)
    except encryption.CannotDecrypt:
        return "SSN and birth date cannot be read: a key is missing"
    ssn = f"SSN ending in {known.ssn[-4:]}" if known.ssn else "No SSN"
    return f"{ssn}, {'birth date on file' if known.date_of_birth else 'no birth date'}"


def identifiers_as_received(case_ids: Sequence[str]) -> dict[str, list[Identifiers]]:
    """By case, those of each applicant before any correction, if they can be read."""
    if not case_ids:  # as at nearly every intake, which is spared building the query
        return {}
    received: dict[str, list[Identifiers]] = {}
    applicants = Applicant.objects.filter(case_id__in=case_ids).order_by("position")
    for applicant in applicants.defer("name_words"):
        with suppress(encryption.CannotDecrypt):
            received.setdefault(applicant.case_id, []).append(identifiers_of(applicant.as_of(1)))
    return received


def correct_applicant(
    file: CaseFile,
    applicant: Applicant,
    *,
    actor: str,
    reason: str = "",
    name: str | None = None,
    address: str | None = None,
    identifiers: Identifiers | None = None,
) -> None:
    """`applicant` is one of `file.applicants`. What is not given stays as it is.

    Earlier events go on vouching for the earlier values, so a correction hides no tampering.
    """
    before = {"name": applicant.name, "address": applicant.address}
    given = {"name": name, "address": address}
    changes = {field: new for field, new in given.items() if new not in (None, before[field])}
    if applicant.identifiers:
        before["identifiers"] = applicant.identifiers
    if identifiers and identifiers != identifiers_of(applicant):
        set_identifiers(applicant, identifiers)
        changes["identifiers"] = applicant.identifiers
    if not changes:
        return
    correction = {"event": file.case.event_count + 1, "reason": reason, "before": before}
    applicant.corrections = [*applicant.corrections, correction]
    for field, new in changes.items():
        setattr(applicant, field, new)
    with_key = ["wrapped_key"] if "identifiers" in changes else []
    applicant.save(update_fields=["corrections", *changes, *with_key])
    file.log(
        EventKind.APPLICANT_CORRECTED,
        *([note_for_next_event(file, reason)] if reason else []),
        actor=actor,
        reason=file.mask.prose(reason),
        covers=[applicant],
        applicant=applicant.position,
        corrected=", ".join(changes),
    )
