"""Which cases may go."""

from collections.abc import Iterator
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta
from django.db.models import Q, QuerySet
from django.utils import timezone

from underwriting.compliance.retention import RetentionError
from underwriting.lending.deadlines import MINIMUM_RETENTION_MONTHS, keep_through
from underwriting.models import CLOSED, Case, Outcome
from underwriting.plumbing.paging import pages

MAXIMUM_MONTHS = 1200
PAGE = 1000
NEEDED = ("reference", "outcome", "received_on", "notified_on", "closed_at")


def kept_through(case: Case, months: int) -> date:
    """The last day on which the case must be kept.

    The months count from the notice, or from receipt if there was none. Unless the case was
    withdrawn, they never count from before it closed.
    """
    start = case.notified_on or case.received_on
    if case.outcome != Outcome.WITHDRAWN:
        start = max(start, timezone.localdate(case.closed_at))
    return keep_through(start, months)


class Retention:
    def __init__(self, months: int) -> None:
        if not MINIMUM_RETENTION_MONTHS <= months <= MAXIMUM_MONTHS:
            raise RetentionError(
                f"A retention of {months} months is refused. Regulation B requires at least "
                f"{MINIMUM_RETENTION_MONTHS}; the most that can be set is {MAXIMUM_MONTHS}."
            )
        self.months = months
        self._today = timezone.localdate()

    @property
    def first_day_kept(self) -> date:
        return self._today - relativedelta(months=self.months)

    def is_past(self, case: Case) -> bool:
        return kept_through(case, self.months) < self._today

    def candidates(self) -> QuerySet[Case]:
        """Closed cases that may be old enough. Months differ in length; `is_past` is exact."""
        latest = self.first_day_kept + timedelta(days=3)
        old = Q(closed_at__date__lte=latest) | Q(outcome=Outcome.WITHDRAWN)
        closed = Case.objects.filter(old, status__in=CLOSED, closed_at__isnull=False)
        return closed.filter(Q(notified_on__lte=latest) | Q(received_on__lte=latest))

    def expired(self) -> Iterator[list[Case]]:
        """Pages of the cases past retention, including those that must be kept all the same."""
        cases = self.candidates().only(*NEEDED, "on_hold", "notice_owed")
        for page in pages(cases, by="id", size=PAGE):
            yield [case for case in page if self.is_past(case)]


def reason_to_keep(case: Case) -> str:
    if case.on_hold:
        return "on legal hold"
    return "owes a notice" if case.notice_owed else ""
