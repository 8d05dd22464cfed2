"""Searching and narrowing the queue."""

from typing import Any

from django import forms
from django.db.models import Q
from django.utils import timezone

from reviews.fields import purpose_choices
from underwriting.cases.search import matching
from underwriting.models.case import RECOMMENDATIONS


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
        return wanted & matching(given["q"]) if given["q"] else wanted
