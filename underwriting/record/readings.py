"""Putting who read a case into its audit trail, without making the reader wait for its lock."""

from typing import Any

from django.db import transaction

from underwriting.models import Case, EventKind, WaitingReading
from underwriting.plumbing.prepared import first_row
from underwriting.record.casefile import CaseFile, open_case


def log_reading(
    case_id: str, kind: EventKind, *, actor: str, reason: str = "", **data: Any
) -> Case:
    """Returns the case as the reader found it. Raises Case.DoesNotExist.

    If the case is locked, the reading is stored beside it, and a worker adds it to the trail.
    """
    with transaction.atomic():
        if case := first_row(Case, "WHERE id = %s FOR NO KEY UPDATE SKIP LOCKED", case_id):
            file = CaseFile(case)
            file.log(kind, actor=actor, reason=reason, round=case.round, **data)
            file.save()
            return case
    case = Case.objects.get(pk=case_id)
    data["round"] = case.round
    WaitingReading.objects.create(case=case, kind=kind, actor=actor, reason=reason, data=data)
    return case


def cases_with_waiting_readings() -> list[str]:
    return list(WaitingReading.objects.values_list("case_id", flat=True).distinct())


@transaction.atomic
def log_waiting_readings(case_id: str) -> None:
    """Raises OperationalError at once if the case is still locked."""
    waiting = WaitingReading.objects.filter(case_id=case_id)
    if not Case.objects.filter(pk=case_id).select_for_update(no_key=True, nowait=True).exists():
        waiting.delete()  # It was read while it was being purged.
        return
    with open_case(case_id) as file:
        readings = list(waiting.order_by("at"))
        for each in readings:
            data = each.data | {"read_at": each.at.isoformat()}
            file.log(EventKind(each.kind), actor=each.actor, reason=each.reason, **data)
        waiting.filter(pk__in=[each.pk for each in readings]).delete()
