"""Recording what a token reads. A system may poll, so a reading that repeats one is left out."""

from datetime import timedelta

from django.utils import timezone

from underwriting.models import ApiToken, Case, Event, EventKind, WaitingReading
from underwriting.record.chain import log_installation_event
from underwriting.record.readings import log_reading


def record_reading(token: ApiToken, case: Case) -> None:
    """Once for each revision of the case. A reading does not itself make a new revision."""
    same = {
        "case": case,
        "kind": EventKind.VIEWED,
        "actor": token.actor,
        "data__revision": case.revision,
    }
    logged, waiting = Event.objects.filter(**same), WaitingReading.objects.filter(**same)
    if not logged.values("actor").union(waiting.values("actor"), all=True).exists():
        log_reading(case.id, EventKind.VIEWED, actor=token.actor, revision=case.revision)


def record_listing(token: ApiToken) -> None:
    """As an export is recorded, but at most once a day."""
    today = Event.objects.filter(actor=token.actor, at__gt=timezone.now() - timedelta(days=1))
    if not today.filter(kind=EventKind.EXPORTED, case=None, data__what="cases").exists():
        log_installation_event(EventKind.EXPORTED, actor=token.actor, data={"what": "cases"})
