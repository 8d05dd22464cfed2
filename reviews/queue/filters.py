"""Searching and narrowing the queue. A new filter is one more entry in `FILTERS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from django import forms
from django.db.models import OuterRef, Q, Subquery
from django.http import QueryDict
from django.utils import timezone

from reviews.fields import purpose_choices
from reviews.queue.paging import Run
from reviews.queue.selections import Selection, SelectionField
from underwriting.cases.search import matching, with_reference
from underwriting.lending.purposes import is_ordinary
from underwriting.models import DECIDERS, Case, User
from underwriting.models.case import RECOMMENDATIONS
from underwriting.plumbing.prepared import execute, written_out
from underwriting.plumbing.search_box import LONGEST_SEARCH, words_in

NO_CASE = Q(pk__in=[])
NOBODY = "(nobody)"  # no username has brackets


@dataclass(frozen=True)
class Filter:
    """`?name=value` keeps the cases that meet `condition(value)`, once `field` has read the value.

    One with `options` is a menu above the queue. One without is for links from other pages: while
    it is in force the queue shows its label and value, with a way to take it off.
    """

    name: str
    label: str
    condition: Callable[[Any], Q]
    options: Callable[[], Iterable[tuple[str, str]]] | None = None
    field: Callable[..., forms.Field] = forms.CharField


def _has_purpose(purpose: str) -> Q:
    """An ordinary one is always on the case itself, where an index finds it."""
    return Q(purpose=purpose) if is_ordinary(purpose) else Q(purpose__given=purpose)


def _urgent(kind: str) -> Q:
    clock_runs = Q(closed_at=None) | ~Q(notice_owed="")
    return {
        "escalated": Q(closed_at=None, escalated_at__isnull=False),
        "overdue": clock_runs & Q(due_on__lt=timezone.localdate()),
    }.get(kind, NO_CASE)


def _owners() -> list[tuple[str, str]]:
    return [(NOBODY, "Nobody"), *((name, name) for (name,) in execute(_owners_statement()))]


@cache
def _owners_statement() -> str:
    """Those who have left, or lost the role, are listed too, for their closed cases."""
    # Asking for the next owner in order keeps Postgres to `closed_cases_by_owner`. Asked for an
    # equal one, it may read every case to learn that someone has none.
    closed = Case.objects.filter(owner__gte=OuterRef("username"), closed_at__isnull=False)
    next_owner = Subquery(closed.order_by("owner").values("owner")[:1])
    people = User.objects.filter(Q(roles__overlap=list(DECIDERS)) | Q(username=next_owner))
    return written_out(people.order_by("-is_active", "username").values_list("username"))


FILTERS = (
    Filter(
        "recommendation",
        "Recommendation",
        lambda value: Q(recommendation=value) if value in dict(RECOMMENDATIONS) else NO_CASE,
        lambda: RECOMMENDATIONS,
    ),
    Filter("purpose", "Purpose", _has_purpose, purpose_choices),
    Filter(
        "urgency",
        "Urgency",
        _urgent,
        lambda: [("escalated", "Escalated"), ("overdue", "Past the deadline")],
    ),
    Filter("owner", "Owner", lambda name: Q(owner="" if name == NOBODY else name), _owners),
    Filter("cases", "Cases", Selection.condition, field=SelectionField),
)


class QueueFilters(forms.Form):
    q = forms.CharField(required=False, max_length=LONGEST_SEARCH)

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query.dict() | {"q": words_in(query.get("q", ""))})
        for each in FILTERS:
            self.fields[each.name] = each.field(label=each.label, required=False)

    def menus(self) -> Iterator[tuple[Filter, dict[str, str], str]]:
        """Each with its options, and the one that is chosen.

        A value from a link is offered too, so that a menu always shows what is in force.
        """
        for each in FILTERS:
            if each.options:
                options = {"": f"Any {each.label.lower()}", **dict(each.options())}
                given = self.data.get(each.name, "")
                options.setdefault(given, given)
                yield each, options, given

    def from_links(self) -> list[forms.BoundField]:
        """The filters in force that have no menu."""
        return [self[it.name] for it in FILTERS if not it.options and self.data.get(it.name)]

    def shortened(self, runs: Iterable[Run]) -> list[Run]:
        """The runs, less the years of closed cases that cannot match."""
        cases = self.is_valid() and not self.cleaned_data["q"] and self.cleaned_data.get("cases")
        return [cases.shortened(run) if cases else run for run in runs]

    def condition(self) -> Q:
        if not self.is_valid():
            return NO_CASE
        given = self.cleaned_data
        in_force = (each for each in FILTERS if given[each.name] not in (None, ""))
        wanted = Q(*(each.condition(given[each.name]) for each in in_force))
        if not given["q"]:
            return wanted
        # Whoever types a whole reference wants that case, whatever filter was left on.
        exact = with_reference(given["q"]) if wanted else []
        return wanted & matching(given["q"]) | Q(pk__in=exact)
