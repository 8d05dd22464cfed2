"""Entering one application in a form."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from reviews.access import Request, role_required
from reviews.fields import ColumnField, purpose_choices
from underwriting.cases.receiving import Intake
from underwriting.cases.recognizing import Stored
from underwriting.intake.columns import columns_in_force
from underwriting.lending.application import application_of
from underwriting.lending.figures import PAYOFFS, REQUEST, SECOND_APPLICANT
from underwriting.models import DECIDERS, Source
from underwriting.plumbing.text import as_sentence


class ApplicationForm(forms.Form):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields.update(
            {name: ColumnField(column) for name, column in columns_in_force().items()}
        )
        for name in ("applicant_address", "co_applicant_address", "payoffs"):
            self.fields[name].widget = forms.Textarea({"rows": 2})
        if purposes := purpose_choices():
            self.fields["purpose"].widget = forms.Select(choices=[("", "—"), *purposes])

    @property
    def evidence(self) -> list[forms.BoundField]:
        request = {figure.name for figure in (*REQUEST, PAYOFFS, *SECOND_APPLICANT)}
        return [field for field in self if field.name not in request]

    @property
    def second_applicant(self) -> list[forms.BoundField]:
        """Who they are and their joint intent come first."""
        name, *others = (self[figure.name] for figure in SECOND_APPLICANT)
        intent = self["joint_intent"]
        return [name, intent, *(field for field in others if field is not intent)]

    @property
    def has_second_applicant(self) -> bool:
        return any(field.value() for field in self.second_applicant)

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("co_applicant_name") and given.get("joint_intent") is None:
            self.add_error("joint_intent", "Ask each of them whether they mean to apply jointly.")


@role_required(*DECIDERS)
@require_http_methods(["GET", "HEAD", "POST"])
def new_case(request: Request) -> HttpResponse:
    form = ApplicationForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        with Intake(source=Source.FORM, entered_by=request.user) as intake:
            result = intake.add([application_of(form.cleaned_data)])[0] if form.is_valid() else None
        if isinstance(result, Stored):
            if result is Stored.ALREADY_THERE:
                messages.info(request, "This application had already been entered.")
            return redirect("case", form.cleaned_data["reference"])
        for refusal in intake.all_refusals(form.cleaned_data, result):
            form.add_error(refusal.column, as_sentence(refusal.cause))
    status = 422 if form.errors else 200
    return render(request, "intake/new_case.html", {"form": form}, status=status)
