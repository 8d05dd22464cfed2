"""What happened on each day of the team page's period.

Reading a month of decisions for every request is slow, so the earlier days are kept in Postgres.
Decisions and closed cases never change. They can only be added, or removed by a purge or a restore,
and then the day's `Totals` differ and it is read again.
"""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from django.db import connection
from django.db.models import OuterRef, Subquery
from django.db.models.functions import JSONArray
from django.utils import timezone
from pydantic import BaseModel

from underwriting.compliance.reports.decisions import ON_THE_LOAN, TIME_TAKEN, loan_decisions
from underwriting.compliance.reports.exceptions import count_outside_policy, loans_made
from underwriting.compliance.reports.tables import Scope
from underwriting.lending.deadlines import end_of_day, start_of_day
from underwriting.models import Case, Decision, TeamDay

LONGEST_PERIOD = 30  # in days, with today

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


class Decided(NamedTuple):
    """A case counts once, under its last decision. So when it is decided again, the earlier
    decision is taken back, by an entry for the earlier day with a negative number of cases."""

    day: date
    by: str
    action: str
    cases: int


class Day(BaseModel):
    """If its fields change, a migration must empty `TeamDay`."""

    totals: Totals
    decided: list[Decided] = []
    seconds_taken: dict[str, list[float]] = {}  # by person, in order, which makes a median quick
    loans: int = 0
    exceptions: int = 0
    exceptions_by_person: dict[str, int] = {}


def last_days(count: int) -> list[date]:
    today = timezone.localdate()
    return [today - timedelta(days=ago) for ago in reversed(range(count))]


def keep_earlier_days(kept_on: date | None) -> date:
    """Once a day, so that no reader of the page waits for it. Returns the next `kept_on`."""
    days = last_days(LONGEST_PERIOD)
    if days[-1] != kept_on:
        read_days(days)
        TeamDay.objects.filter(began__lt=Scope(days[0], days[-1]).start).delete()
    return days[-1]


def read_days(days: list[date]) -> list[Day]:
    """The last of them is today, which is always read afresh."""
    zone = timezone.get_default_timezone()
    starts, ends = ([bound(day, zone) for day in days] for bound in (start_of_day, end_of_day))
    with connection.cursor() as cursor:
        cursor.execute(_TOTALS, [starts, ends])
        *earlier, today = zip(days, map(Totals._make, cursor.fetchall()), strict=True)
    kept = dict(TeamDay.objects.filter(began__gte=starts[0]).values_list("began", "figures"))
    found, changed = [], []
    for day, totals in earlier:
        began = start_of_day(day, zone).astimezone(UTC)  # as Postgres gives it back
        figures = Day.model_validate_json(kept[began]) if began in kept else None
        if figures is None or figures.totals != totals:
            figures = _read_day(day, totals)
            changed.append(TeamDay(began, figures.model_dump_json()))
        found.append(figures)
    TeamDay.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["began"], update_fields=["figures"]
    )
    return [*found, _read_day(*today)]


def _read_day(day: date, totals: Totals) -> Day:
    if not (totals.closed or totals.decisions):
        return Day(totals=totals)
    scope = Scope(day, day)
    decided, taken = Counter[tuple[date, str, str]](), defaultdict[str, list[float]](list)
    decisions = loan_decisions(scope).values_list("decided_by", "action", TIME_TAKEN, _replaced())
    for who, action, span, replaced in decisions:
        decided[day, who, action] += 1
        taken[who].append(span.total_seconds())
        if replaced:
            at, by, earlier_action = replaced
            decided[timezone.localdate(datetime.fromisoformat(at)), by, earlier_action] -= 1
    exceptions, by_person = count_outside_policy(scope)
    return Day(
        totals=totals,
        decided=[Decided(*key, cases) for key, cases in decided.items()],
        seconds_taken={who: sorted(seconds) for who, seconds in taken.items()},
        loans=Case.objects.filter(loans_made(scope)).count(),
        exceptions=exceptions,
        exceptions_by_person=by_person,
    )


def _replaced() -> Subquery:
    """The time, person and action of the case's decision before this one, if it had one."""
    earlier = Decision.objects.filter(
        case=OuterRef("case"), action__in=ON_THE_LOAN, decided_at__lt=OuterRef("decided_at")
    )
    about = JSONArray("decided_at", "decided_by", "action")
    return Subquery(earlier.order_by("-decided_at").values_list(about)[:1])
