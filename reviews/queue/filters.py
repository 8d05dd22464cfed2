"""Searching and narrowing the queue."""

from functools import reduce
from operator import or_
from typing import Any

from django import forms
from django.db import connection
from django.db.models import Q
from django.utils import timezone

from reviews.fields import purpose_choices
from underwriting.models import Applicant, Case
from underwriting.models.case import RECOMMENDATIONS
from underwriting.models.search import name_query

# Up to this many matches are fetched and sorted. With more, a walk down the queue's own index
# soon fills a page. Postgres cannot tell which holds for the start of a word, so we look first.
FEW_MATCHES = 2000


class QueueFilters(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    recommendation = forms.ChoiceField(
        required=False, choices=[("", "Any recommendation"), *RECOMMENDATIONS]
    )
    purpose = forms.ChoiceField(required=False)
    urgency = forms.ChoiceField(
        required=False,
        choices=[("", "Any urgency"), ("escalated", "Escalated"), ("overdue", "Past the deadline")],
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["purpose"].choices = [("", "Any purpose"), *purpose_choices()]  # type: ignore[attr-defined]
        for name, field in self.fields.items():
            field.widget.attrs["aria-label"] = name.capitalize()

    def condition(self) -> Q:
        if not self.is_valid():
            return Q(pk__in=[])
        given = self.cleaned_data
        wanted = Q(**{name: given[name] for name in ("recommendation", "purpose") if given[name]})
        if given["urgency"] == "escalated":
            wanted &= Q(closed_at=None, escalated_at__isnull=False)
        elif given["urgency"] == "overdue":
            clock_runs = Q(closed_at=None) | ~Q(notice_owed="")
            wanted &= clock_runs & Q(due_on__lt=timezone.localdate())
        return wanted & _matching(given["q"]) if given["q"] else wanted


def _matching(text: str) -> Q:
    """By the start of a reference, the starts of a name's words, or a whole applicant id."""
    spellings = {text, text.upper(), text.lower()}
    by_reference = reduce(or_, (Q(reference__startswith=spelling) for spelling in spellings))
    named = name_query(text)
    with_id = Applicant.objects.filter(lender_id=text).exclude(lender_id="")
    searches = (
        (by_reference, Case.objects.filter(by_reference)),
        (Q(applicant__name_words=named), Applicant.objects.filter(name_words=named)),
        (Q(applicant__lender_id=text), with_id),
    )
    ids: list[str] = []
    broad = []
    for condition, matches in searches:
        found = _first_ids(*matches.values("pk").query.sql_with_params())
        if len(found) > FEW_MATCHES:
            broad.append(condition)
        else:
            ids += found
    return reduce(or_, broad, Q(pk__in=ids))


def _first_ids(sql: str, parameters: tuple[Any, ...]) -> list[str]:
    # Planned as if every match were wanted. Seeing the limit, Postgres would gamble on a scan.
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH found AS MATERIALIZED ({sql}) SELECT * FROM found LIMIT {FEW_MATCHES + 1}",
            parameters,
        )
        return [case_id for (case_id,) in cursor.fetchall()]
