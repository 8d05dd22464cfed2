"""The team page's numbers. Each is read over the period or the open cases only."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from statistics import median
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

from django.db.models import Count, Func, IntegerField, Q, Value
from django.utils import timezone
from django.utils.dateformat import format as formatted
from django.utils.functional import cached_property

from reviews.queue.filters import NOBODY
from reviews.queue.selections import ANSWERS, Selection, rule_labels
from underwriting.cases.ownership import deciders
from underwriting.compliance.reports.days import last_days, read_days
from underwriting.compliance.reports.tables import Scope, share
from underwriting.lending.deadlines import start_of_day
from underwriting.models import Case

# The fewest and the most days in each column. None is no limit.
AGES = {
    "Today": (0, 0),
    "1–2": (1, 2),
    "3–6": (3, 6),
    "7–13": (7, 13),
    "14–29": (14, 29),
    "30+": (30, None),
}
DAYS_LEFT = {
    "Late": (None, -1),
    "Today": (0, 0),
    "1–3": (1, 3),
    "4–7": (4, 7),
    "8–14": (8, 14),
    "15+": (15, None),
}
NO_DEADLINE = "No deadline"

Key = TypeVar("Key")


class Number(NamedTuple):
    cases: int
    link: str  # to the queue, showing those cases


class OpenCases(NamedTuple):
    owner: str
    due_on: date | None
    age: int  # which of AGES, counting from the oldest
    cases: int


class Rate(NamedTuple):
    part: Number
    whole: Number

    @property
    def percent(self) -> Decimal | None:
        return share(self.part.cases, self.whole.cases)


@dataclass(frozen=True)
class Work:
    """One person's, or the whole team's."""

    name: str
    open: Number
    late: Number
    decided: Number
    answers: dict[str, Rate]
    exceptions: Number
    median_time: timedelta | None


class Team:
    def __init__(self, days: int) -> None:
        self.days = last_days(days)
        self.today = self.days[-1]
        self.scope = Scope(self.days[0], self.today)
        self._each_day = read_days(self.days)

    @cached_property
    def entered(self) -> dict[str, Number]:
        return self._by_day("entered", [day.totals.entered for day in self._each_day])

    @cached_property
    def closed(self) -> dict[str, Number]:
        return self._by_day("closed", [day.totals.closed for day in self._each_day])

    @cached_property
    def by_age(self) -> dict[str, Number]:
        counts = _totals((group.age, group.cases) for group in self._open)
        columns = {}
        for place, (label, (fewest, most)) in enumerate(AGES.items()):
            entered = Selection("entered", self._in_days(most and -most), self._in_days(-fewest))
            columns[label] = _number(counts[len(AGES) - 1 - place], "open", entered)
        return columns

    @cached_property
    def by_days_left(self) -> dict[str, Number]:
        by_day = _totals((group.due_on, group.cases) for group in self._open)
        columns = {}
        for label, bounds in DAYS_LEFT.items():
            first, last = map(self._in_days, bounds)
            within = (day for day in by_day if day and (first or day) <= day <= (last or day))
            count = sum(by_day[day] for day in within)
            columns[label] = _number(count, "open", Selection("due", first, last))
        return columns | {NO_DEADLINE: _number(by_day[None], "open", Selection("not_due"))}

    @cached_property
    def people(self) -> list[Work]:
        """Everyone who may decide, and anyone else who holds a case or has decided one."""
        names = {
            *deciders().values_list("username", flat=True),
            *(group.owner for group in self._open),
            *self._medians,
            *self._exceptions,
        }
        return [self._work(name) for name in sorted(names - {""}, key=str.casefold)]

    @cached_property
    def unowned(self) -> dict[str, Number]:
        return self._load("")

    @cached_property
    def total(self) -> Work:
        return self._work(None)

    @cached_property
    def exception_rate(self) -> Rate:
        loans = sum(day.loans for day in self._each_day)
        return Rate(self.total.exceptions, self._in_period("lent", loans))

    @cached_property
    def referrals(self) -> list[tuple[str, Number]]:
        """Each rule's label and the cases that it referred, the most first."""
        cases = Case.objects.filter(~Q(referred_by=[]), **self.scope.during("created_at"))
        groups = cases.values_list("referred_by").annotate(n=Count("*"))
        counts = _totals((rule, count) for rules, count in groups for rule in rules)
        labels = rule_labels(counts)
        return [
            (labels[rule], self._in_period("referred", counts[rule], rule))
            for rule in sorted(counts, key=lambda rule: (-counts[rule], rule))
        ]

    def _work(self, name: str | None) -> Work:
        """With no name, the whole team's."""
        by = name or ""
        actions = _totals(
            (action, n) for (who, action), n in self._decided.items() if name in (None, who)
        )
        decided = self._in_period("decided", actions.total(), by)
        answers = {
            answer: Rate(self._in_period(answer, sum(actions[it] for it in its), by), decided)
            for answer, its in ANSWERS.items()
        }
        outside = self._exceptions[by] if by else sum(day.exceptions for day in self._each_day)
        return Work(
            by,
            **self._load(name),
            decided=decided,
            answers=answers,
            exceptions=self._in_period("exceptions", outside, by),
            median_time=self._medians.get(by),
        )

    def _load(self, owner: str | None) -> dict[str, Number]:
        held = [group for group in self._open if owner in (None, group.owner)]
        late = sum(group.cases for group in held if group.due_on and group.due_on < self.today)
        whose = NOBODY if owner == "" else owner
        return {
            "open": _number(sum(group.cases for group in held), "open", None, whose),
            "late": _number(late, "open", Selection("due", None, self._in_days(-1)), whose),
        }

    @cached_property
    def _open(self) -> list[OpenCases]:
        oldest_days = [
            self.today - timedelta(most) for _, most in AGES.values() if most is not None
        ]
        age = _day_of("created_at", sorted(oldest_days))
        groups = Case.objects.filter(closed_at=None).values_list("owner", "due_on", age)
        return list(map(OpenCases._make, groups.annotate(n=Count("*"))))

    @cached_property
    def _decided(self) -> Counter[tuple[str, str]]:
        """Cases, by who made their last decision and its action."""
        entries = (entry for day in self._each_day for entry in day.decided)
        return _totals(((it.by, it.action), it.cases) for it in entries if it.day >= self.days[0])

    @cached_property
    def _medians(self) -> dict[str, timedelta]:
        taken = defaultdict[str, list[float]](list)
        for day in self._each_day:
            for who, seconds in day.seconds_taken.items():
                taken[who] += seconds
        return {who: timedelta(seconds=median(seconds)) for who, seconds in taken.items()}

    @cached_property
    def _exceptions(self) -> Counter[str]:
        return _totals(each for day in self._each_day for each in day.exceptions_by_person.items())

    def _in_days(self, days: int | None) -> date | None:
        return None if days is None else self.today + timedelta(days=days)

    def _in_period(self, kind: str, count: int, name: str = "") -> Number:
        return _number(count, "all", Selection(kind, self.days[0], self.today, name))

    def _by_day(self, kind: str, counts: list[int]) -> dict[str, Number]:
        return {
            formatted(day, "M j"): _number(count, "all", Selection(kind, day, day))
            for day, count in zip(self.days, counts, strict=True)
        }


def _day_of(field: str, days: list[date]) -> Func:
    """How many of the days had begun by that time. It is far quicker than converting to a date."""
    starts = [start_of_day(day, timezone.get_default_timezone()) for day in days]
    return Func(field, Value(starts), function="width_bucket", output_field=IntegerField())


def _number(count: int, tab: str, cases: Selection | None, owner: str | None = None) -> Number:
    query = {"tab": tab, "cases": cases, "owner": owner}
    return Number(count, "/?" + urlencode({name: it for name, it in query.items() if it}, safe=":"))


def _totals(counts: Iterable[tuple[Key, int]]) -> Counter[Key]:
    totals = Counter[Key]()
    for key, count in counts:
        totals[key] += count
    return totals
