"""The report on legal deadlines."""

from datetime import date

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from underwriting.compliance.reports.tables import Scope, Table, share
from underwriting.models import Case, Event, EventKind, Notice, NoticeKind


def running_clocks() -> QuerySet[Case]:
    """The cases that have a legal deadline. Each half of the `or` has its own partial index."""
    return Case.objects.filter(Q(closed_at=None) | ~Q(notice_owed=""), due_on__isnull=False)


def due_and_late(scope: Scope) -> list[Table]:
    today, late = timezone.localdate(), Q(sent_on__gt=F("due_on"))
    clocks = running_clocks().filter(
        **scope.narrowed(underwriter="owner", purpose="purpose__given")
    )
    sent = Notice.objects.filter(
        sent_on__range=(scope.first_day, scope.last_day),
        **scope.narrowed(underwriter="case__owner", purpose="case__purpose__given"),
    )
    closed_late = Event.objects.filter(
        kind=EventKind.CLOSED,
        data__has_key="missed_deadline",
        **scope.during("at"),
        **scope.narrowed(underwriter="case__owner", purpose="case__purpose__given"),
    )
    by_kind = sent.values_list("kind").annotate(n=Count("pk"), late=Count("pk", filter=late))
    return [
        Table(
            "Late and still not sent",
            ("Case", "Owed", "Underwriter", "Due", "Days late"),
            clocks.filter(due_on__lt=today).order_by("due_on", "created_at"),
            lambda case: _clock(case, today),
            note="As of today, whatever dates are chosen.",
        ),
        Table(
            "Sent",
            ("Notice", "Sent", "Sent late", "Late (%)"),
            [
                (NoticeKind(kind).label, count, tardy, share(tardy, count))
                for kind, count, tardy in by_kind.order_by("kind")
            ],
        ),
        Table(
            "Sent late",
            ("Case", "Notice", "Sent by", "Due", "Sent", "Days late"),
            sent.filter(late).select_related("case").defer("pdf", "letter").order_by("-sent_on"),
            lambda notice: (
                *(notice.case.reference, notice.get_kind_display(), notice.sent_by),
                *(notice.due_on, notice.sent_on, (notice.sent_on - notice.due_on).days),
            ),
        ),
        Table(
            "Closed after the deadline, with no notice",
            ("Case", "Ending", "Underwriter", "Due", "Closed", "Days late"),
            closed_late.select_related("case").order_by("-at"),
            _closed_late,
        ),
        Table(
            "Due",
            ("Case", "Owed", "Underwriter", "Due", "Days left"),
            clocks.filter(due_on__gte=today).order_by("due_on", "created_at"),
            lambda case: _clock(case, today),
            note="As of today, the soonest first.",
        ),
    ]


def _closed_late(closing: Event) -> tuple[object, ...]:
    case, closed_on = closing.case, timezone.localdate(closing.at)
    assert case, "only a case closes"
    due_on = date.fromisoformat(closing.data["missed_deadline"])
    ending = case.get_outcome_display() or case.get_status_display()
    return case.reference, ending, case.owner, due_on, closed_on, (closed_on - due_on).days


def _clock(case: Case, today: date) -> tuple[object, ...]:
    assert case.due_on, "the clock is running"
    owed = case.get_notice_owed_display() or "A decision, then its notice"
    return case.reference, owed, case.owner, case.due_on, abs((case.due_on - today).days)
