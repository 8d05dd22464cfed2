"""Putting who read a case into its audit trail, without making the reader wait for its lock."""

from typing import Any

from django.db import transaction

from underwriting.models import Case, EventKind, WaitingReading
from underwriting.record.casefile import open_case


def log_reading(
    case_id: str, kind: EventKind, *, actor: str, reason: str = "", **data: Any
) -> Case:
    """Returns the case as the reader found it. Raises Case.DoesNotExist.

    If the case is locked, the reading is stored beside it, and a worker adds it to the trail.
    """
    found = Case.objects.filter(pk=case_id)
    with transaction.atomic():
        free = found.select_for_update(no_key=True, skip_locked=True).values_list("round").first()
        if free:
            with open_case(case_id) as file:
                file.log(kind, actor=actor, reason=reason, round=file.case.round, **data)
            return file.case
    case = found.get()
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
