"""Deleting cases from Postgres: the only deletion of the record that the database allows."""

from collections.abc import Sequence

from django.contrib.admin.models import LogEntry
from django.db import transaction
from django.db.models import ManyToOneRel, Model, TextField
from django.db.models.functions import Cast

from underwriting.compliance.retention.expiry import Retention, reason_to_keep
from underwriting.models import Case, Divergence, EventKind, Tombstone, UnfinishedPurge
from underwriting.record.chain import log_installation_event
from underwriting.record.marks import marks_for


def case_tables() -> dict[type[Model], str]:
    """Each model whose rows belong to a case, and its shortest path to the case's id.

    Every model comes before the one through which it reaches the case.
    """
    found: list[tuple[type[Model], str]] = [(Case, "pk")]
    for model, path in found:
        for relation in model._meta.get_fields(include_hidden=True):
            if isinstance(relation, ManyToOneRel) and relation.field.model not in dict(found):
                found.append((relation.field.model, f"{relation.field.name}__{path}"))
    return {Divergence: "case_id", **dict(reversed(found))}  # that one has no foreign key


@transaction.atomic
def remove_cases(case_ids: Sequence[str], retention: Retention, *, actor: str) -> list[Case]:
    """Removes those of the cases that may still go, and returns them.

    A hold is placed under the same row lock, so it is either seen here or finds no case.
    """
    locked = retention.candidates().filter(id__in=case_ids).order_by("id").select_for_update()
    cases = [case for case in locked if retention.is_past(case) and not reason_to_keep(case)]
    if not (ids := [case.id for case in cases]):
        return []
    for model, path in case_tables().items():
        rows = model._base_manager.filter(**{f"{path}__in": ids})
        # The admin site's own log names a row, and what was done to it, without a foreign key.
        LogEntry.objects.filter(
            content_type__app_label=model._meta.app_label,
            content_type__model=model._meta.model_name,
            object_id__in=rows.values_list(Cast("pk", TextField())),
        ).delete()
        rows._raw_delete(rows.db)  # `delete` would honour PROTECT, which is for everyone else
    mark_purged(ids, retention, actor=actor)
    return cases


# No savepoint: `lakebase_erasure` needs the event and the deletions under one transaction id.
@transaction.atomic(savepoint=False)
def mark_purged(ids: list[str], retention: Retention, *, actor: str) -> None:
    """For cases that are not in Postgres. It leaves `finish_purges` to clear the other stores."""
    Tombstone.objects.bulk_create(Tombstone(case_id=case_id) for case_id in ids)
    UnfinishedPurge.objects.bulk_create(UnfinishedPurge(case_id=case_id) for case_id in ids)
    reason = f"Past the retention of {retention.months} months."
    marks = marks_for(EventKind.PURGED, ids)
    log_installation_event(EventKind.PURGED, actor=actor, reason=reason, data=marks)
