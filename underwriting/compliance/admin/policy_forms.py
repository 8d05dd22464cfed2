"""The forms of the policy pages. What makes a policy nonsense is decided by `Policy` alone."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.http import QueryDict
from django.utils import timezone
from django.utils.text import capfirst
from pydantic import ValidationError

from underwriting.lending.policy import Limits, Policy
from underwriting.models import PolicyVersion
from underwriting.plumbing.fields import LongTextField
from underwriting.policy.wording import LIMIT_LABELS, ROUNDINGS, SETTING_LABELS

MOST_PURPOSES = 100
MOST_TERMS = 20

# Pydantic's complaints, by their type, as a person would put them.
PLAIN_CAUSES = {
    "greater_than": "It must be more than {gt}",
    "greater_than_equal": "It must be at least {ge}",
    "less_than_equal": "It must be at most {le}",
    "decimal_max_places": "Give at most {decimal_places} decimal places",
    "decimal_max_digits": "That number is too large",
    "decimal_whole_digits": "That number is too large",
    "value_error": "{error}",
}


def _figure(help_text: str = "") -> forms.DecimalField:
    return forms.DecimalField(max_digits=14, help_text=help_text, widget=forms.TextInput)


def _whole(help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(help_text=help_text, widget=forms.TextInput)


class TermsField(SimpleArrayField):
    def __init__(self, **options: Any) -> None:
        super().__init__(forms.IntegerField(), max_length=MOST_TERMS, **options)

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except forms.ValidationError as error:
            message = f"Give up to {MOST_TERMS} whole numbers of months, with commas between them."
            raise forms.ValidationError(message) from error


class SettingsForm(forms.Form):
    annual_rate = _figure("Percent a year, such as 11.5.")
    term_months = _whole("Months.")
    other_terms_months = TermsField(required=False, help_text="For offers, such as 48, 60.")
    rounding = forms.ChoiceField(choices=[(way.value, text) for way, text in ROUNDINGS.items()])
    min_amount = _figure("Dollars.")
    max_amount = _figure("Dollars.")
    min_open_trade_lines = _whole()
    income_tolerance = _figure("How far verified income may fall below stated: 0.10 is 10%.")
    note = LongTextField(
        label="Reason for the change",
        max_length=2000,
        help_text="The publisher reads it, and it stays with the version.",
    )
    revision = forms.IntegerField(required=False, widget=forms.HiddenInput)
    base = forms.ModelChoiceField(
        PolicyVersion.objects.all(), required=False, widget=forms.HiddenInput
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in EDITED_SETTINGS:
            self.fields[name].label = SETTING_LABELS[name]


EDITED_SETTINGS = [name for name in SETTING_LABELS if name in SettingsForm.base_fields]


class LimitsForm(forms.Form):
    purpose = forms.CharField(max_length=64)
    min_credit_score = _whole()
    max_dti = _figure()
    decline_below_credit_score = _whole()
    decline_above_dti = _figure()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in LIMIT_LABELS.items():
            self.fields[name].label = label

    def clean_purpose(self) -> str:
        return "_".join(self.cleaned_data["purpose"].lower().split())


class PolicyEditor:
    """The settings, and a row of limits for each purpose, validated as one policy.

    All that the form does not show, such as the rules and prices, is kept from `start`.
    """

    def __init__(self, posted: QueryDict | None, start: Policy | None, **initial: Any) -> None:
        self._kept = start.as_json() if start else {}
        content = start.model_dump() if start else {}
        limits = [
            {"purpose": name, **row} for name, row in sorted(content.pop("limits", {}).items())
        ]
        content["other_terms_months"] = list(content.get("other_terms_months", ()))
        rows = forms.formset_factory(
            LimitsForm,
            extra=2 if start else 8,
            can_delete=True,
            can_delete_extra=False,
            max_num=MOST_PURPOSES,
            validate_max=True,
        )
        self.form = SettingsForm(posted, initial=content | initial)
        self.rows: Any = rows(posted, initial=None if posted else limits, prefix="limits")

    def policy(self) -> Policy | None:
        """None if anything is wrong, with each cause put beside its field."""
        if not all([self.form.is_valid(), self.rows.is_valid()]):
            return None
        kept: dict[str, forms.Form] = {}
        for row in self.rows:
            is_wanted = row.cleaned_data and not row.cleaned_data.get("DELETE")
            if is_wanted and kept.setdefault(row.cleaned_data["purpose"], row) is not row:
                row.add_error("purpose", "This purpose is already listed.")
        content = self._kept | {name: self.form.cleaned_data[name] for name in EDITED_SETTINGS}
        if "payoff_purposes" in content:
            content["payoff_purposes"] = [it for it in content["payoff_purposes"] if it in kept]
        content["limits"] = {
            purpose: {name: row.cleaned_data[name] for name in Limits.model_fields}
            for purpose, row in kept.items()
        }
        try:
            policy = Policy.model_validate(content)
        except ValidationError as error:
            for problem in error.errors():
                cause = PLAIN_CAUSES.get(problem["type"], "That value cannot be used")
                self._blame(problem["loc"], cause.format(**problem.get("ctx", {})), kept)
            return None
        return policy if self.rows.is_valid() else None

    def _blame(self, where: tuple[Any, ...], cause: str, kept: dict[str, forms.Form]) -> None:
        cause = f"{capfirst(cause)}."
        match where:
            case ("limits",):
                self.form.add_error(None, "Give limits for at least one purpose.")
            case ("limits", purpose, "[key]"):
                kept[purpose].add_error("purpose", "Use only letters, digits and single spaces.")
            case ("limits", purpose, name):
                kept[purpose].add_error(name, cause)
            case (name, *_) if name in self.form.fields:
                self.form.add_error(name, cause)
            case _:
                self.form.add_error(None, cause)


class PublishForm(forms.Form):
    revision = forms.IntegerField(widget=forms.HiddenInput)
    seen_standing = forms.CharField(required=False, widget=forms.HiddenInput)
    effective_at = forms.DateTimeField(
        label="Takes effect", required=False, widget=forms.DateTimeInput({"type": "datetime-local"})
    )
    applies_to_open_cases = forms.BooleanField(label="Apply to open cases", required=False)

    def clean_effective_at(self) -> datetime | None:
        moment: datetime | None = self.cleaned_data["effective_at"]
        now = timezone.now()
        if moment and not now < moment < now + timedelta(days=366):
            raise forms.ValidationError("Choose a time within the coming year, or leave it empty.")
        return moment
