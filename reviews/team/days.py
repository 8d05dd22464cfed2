"""What happened on each day of the team page's period.

Reading a month of decisions for every request is slow, so each process remembers the earlier days.
Decisions and closed cases never change. They can only be added, or removed by a purge or a restore,
and then the day's `Totals` differ and it is read again.
"""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from underwriting.compliance.reports.decisions import TIME_TAKEN, loan_decisions
from underwriting.compliance.reports.exceptions import count_outside_policy, loans_made
from underwriting.compliance.reports.tables import Scope
from underwriting.lending.deadlines import end_of_day, start_of_day
from underwriting.models import Case

# Counting each day's stretch of an index takes half the time of grouping the period by day.
_TOTALS = """
SELECT entered.*, closed.*, decided.*
FROM unnest(%s, %s) AS day (began, ended),
LATERAL (SELECT count(*) FROM agent_runs WHERE created_at >= began AND created_at < ended) entered,
LATERAL (
    SELECT count(*), max(closed_at) FROM agent_runs WHERE closed_at >= began AND closed_at < ended
) closed,
LATERAL (
    SELECT count(*), max(decided_at) FROM agent_review_decisions
    WHERE decided_at >= began AND decided_at < ended
) decided
ORDER BY began
"""


class Totals(NamedTuple):
    entered: int
    closed: int
    last_closed_at: datetime | None
    decisions: int
    last_decided_at: datetime | None


class Day(NamedTuple):
    totals: Totals
    last_decisions: dict[str, tuple[str, str]]  # by case: who decided, and the action
    seconds_taken: dict[str, list[float]]  # by person, in order, which makes a median quick
    loans: int
    exceptions: int
    exceptions_by_person: Counter[str]


def read_days(days: list[date]) -> list[Day]:
    """The last of them is today, which is always read afresh."""
    zone = timezone.get_default_timezone()
    bounds = [[bound(day, zone) for day in days] for bound in (start_of_day, end_of_day)]
    with connection.cursor() as cursor:
        cursor.execute(_TOTALS, bounds)
        *earlier, today = zip(days, map(Totals._make, cursor.fetchall()), strict=True)
    return [*(_remembered_day(*day) for day in earlier), _read_day(*today)]


def _read_day(day: date, totals: Totals) -> Day:
    if not (totals.closed or totals.decisions):
        return Day(totals, {}, {}, 0, 0, Counter())
    scope = Scope(day, day)
    last, taken = {}, defaultdict[str, list[timedelta]](list)
    decisions = loan_decisions(scope).order_by("decided_at")
    for case_id, who, action, span in decisions.values_list(
        "case", "decided_by", "action", TIME_TAKEN
    ):
        last[case_id] = who, action
        taken[who].append(span)
    seconds = {who: sorted(map(timedelta.total_seconds, spans)) for who, spans in taken.items()}
    loans = Case.objects.filter(loans_made(scope)).count()
    return Day(totals, last, seconds, loans, *count_outside_policy(scope))


_remembered_day = lru_cache(maxsize=32)(_read_day)
