"""Correcting an applicant's name or address, keeping what it was."""

from underwriting.models import Applicant, EventKind
from underwriting.record.casefile import CaseFile
from underwriting.record.notes import note_for_next_event


def correct_applicant(
    file: CaseFile,
    applicant: Applicant,
    *,
    actor: str,
    reason: str = "",
    name: str | None = None,
    address: str | None = None,
) -> None:
    """`applicant` is one of `file.applicants`. What is not given stays as it is.

    Earlier events go on vouching for the earlier values, so a correction hides no tampering.
    """
    before = {"name": applicant.name, "address": applicant.address}
    given = {"name": name, "address": address}
    changes = {field: new for field, new in given.items() if new not in (None, before[field])}
    if not changes:
        return
    correction = {"event": file.case.event_count + 1, "reason": reason, "before": before}
    applicant.corrections = [*applicant.corrections, correction]
    for field, new in changes.items():
        setattr(applicant, field, new)
    applicant.save(update_fields=["corrections", *changes])
    file.log(
        EventKind.APPLICANT_CORRECTED,
        *([note_for_next_event(file, reason)] if reason else []),
        actor=actor,
        reason=file.mask(reason),
        covers=[applicant],
        applicant=applicant.position,
        corrected=", ".join(changes),
    )
