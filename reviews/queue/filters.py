"""Searching and narrowing the queue."""

from django import forms
from django.db.models import Q
from django.http import QueryDict
from django.utils import timezone

from reviews.fields import purpose_choices
from underwriting.cases.search import matching, with_reference
from underwriting.models.case import RECOMMENDATIONS
from underwriting.plumbing.search_box import LONGEST_SEARCH, words_in


class QueueFilters(forms.Form):
    q = forms.CharField(required=False, max_length=LONGEST_SEARCH)
    recommendation = forms.ChoiceField(
        required=False, choices=[("", "Any recommendation"), *RECOMMENDATIONS]
    )
    purpose = forms.ChoiceField(required=False)
    urgency = forms.ChoiceField(
        required=False,
        choices=[("", "Any urgency"), ("escalated", "Escalated"), ("overdue", "Past the deadline")],
    )

    def __init__(self, query: QueryDict) -> None:
        super().__init__(query.dict() | {"q": words_in(query.get("q", ""))})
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
        if not given["q"]:
            return wanted
        # Whoever types a whole reference wants that case, whatever filter was left on.
        exact = with_reference(given["q"]) if wanted else []
        return wanted & matching(given["q"]) | Q(pk__in=exact)
