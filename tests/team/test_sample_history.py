"""The demo's past is a true record, with work left over for each page."""

from datetime import timedelta

from django.utils import timezone

from underwriting.compliance.audit.verify import verify_all
from underwriting.models import Case, Command, Decision, Delivery, Event, Notice


def test_it_verifies_and_leaves_open_cases_to_a_worker(history):
    assert list(verify_all()) == []
    assert not Command.objects.exclude(status="accepted")
    first, last = Event.objects.earliest("at").at, Event.objects.latest("at").at
    assert first + timedelta(weeks=3) < last <= timezone.now()

    still_open = set(Case.objects.filter(closed_at=None).values_list("pk", flat=True))
    due = Delivery.objects.filter(due_at__lte=timezone.now())
    assert set(due.values_list("case_id", flat=True)) == still_open != set()
    actions = set(Decision.objects.values_list("action", flat=True))
    assert actions >= {"approve", "counteroffer", "deny"}
    assert Case.objects.exclude(exceptions=[])
    assert Notice.objects.exclude(sent_on=None)
    assert Case.objects.exclude(notice_owed="")
    assert Decision.objects.exclude(batch="")
