"""The limits for each purpose, the settings for all, and the reason for the draft."""

from typing import Any

from django import forms
from django.contrib.postgres.forms import SimpleArrayField
from django.http import QueryDict

from underwriting.compliance.admin.policy_editor.parts import (
    FractionField,
    Part,
    PercentField,
    RevisionForm,
    Where,
    number_field,
    whole_field,
    without_repeats,
)
from underwriting.lending.codes import in_words
from underwriting.lending.policy import Limits, Policy
from underwriting.models import PolicyVersion
from underwriting.plumbing.fields import LongTextField
from underwriting.policy.labels import JOINT_SCORES, LIMIT_LABELS, ROUNDINGS, SETTING_LABELS

MOST_PURPOSES = 100
MOST_TERMS = 20


class TermsField(SimpleArrayField):
    def __init__(self, **options: Any) -> None:
        super().__init__(forms.IntegerField(), max_length=MOST_TERMS, **options)

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except forms.ValidationError as error:
            message = f"Give up to {MOST_TERMS} whole numbers of months, with commas between them."
            raise forms.ValidationError(message) from error


class SettingsForm(RevisionForm):
    annual_rate = PercentField(help_text="A year. Used where the price grid gives none.")
    max_apr = PercentField(help_text="Fees included.")
    min_amount = number_field("Dollars.")
    max_amount = number_field("Dollars.")
    term_months = whole_field("Months.")
    other_terms_months = TermsField(required=False, help_text="For offers, such as 48, 60.")
    max_term_months = whole_field("Months. If empty, the longest named.", required=False)
    rounding = forms.ChoiceField(choices=[(way.value, text) for way, text in ROUNDINGS.items()])
    min_open_trade_lines = whole_field()
    income_tolerance = FractionField(help_text="How far verified income may fall below stated.")
    max_evidence_age_days = whole_field("Days, for a credit or income report.")
    recent_loan_days = whole_field("Days, until credit reports show it.")
    joint_score = forms.ChoiceField(choices=[(it.value, text) for it, text in JOINT_SCORES.items()])
    skip_income_if_credit_declines = forms.TypedChoiceField(
        choices=[(False, "Made"), (True, "Skipped")], coerce=lambda chosen: chosen == "True"
    )
    max_batch_amount = number_field("Dollars. If empty, each is signed singly.", required=False)
    note = LongTextField(
        label="Reason for the change",
        max_length=2000,
        help_text="The publisher reads it, and it stays with the version.",
    )
    base = forms.ModelChoiceField(
        PolicyVersion.objects.all(), required=False, widget=forms.HiddenInput
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["note"].widget.attrs["rows"] = 2
        for name in SETTINGS:
            self.fields[name].label = SETTING_LABELS[name]

    @property
    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in SETTINGS]


SETTINGS = [name for name in SettingsForm.base_fields if name in SETTING_LABELS]


class LimitsForm(forms.Form):
    purpose = forms.CharField(max_length=64)
    min_credit_score = whole_field()
    max_dti = FractionField()
    decline_below_credit_score = whole_field()
    decline_above_dti = FractionField()
    pays_off_debts = forms.BooleanField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in LIMIT_LABELS.items():
            self.fields[name].label = label

    def clean_purpose(self) -> str:
        return "_".join(self.cleaned_data["purpose"].lower().split())

    @property
    def title(self) -> str:
        return self["purpose"].value() or "New purpose"


class LimitsPart(Part):
    template = "compliance/editor/limits.html"

    def __init__(self, posted: QueryDict | None, start: Policy | None, **initial: Any) -> None:
        super().__init__(posted, start)
        limits = []
        settings = {
            name: field.default
            for name, field in Policy.model_fields.items()
            if not field.is_required()
        }
        if start:
            settings = {name: getattr(start, name) for name in SETTINGS}
            limits = [
                {
                    "purpose": in_words(name),
                    "pays_off_debts": start.pays_off_debts(name),
                    **dict(row),
                }
                for name, row in sorted(start.limits.items())
            ]
        settings["other_terms_months"] = list(settings["other_terms_months"])
        self.form = SettingsForm(posted, initial=settings | initial)
        self.rows = self.rows_of(LimitsForm, "limits", limits, most=MOST_PURPOSES)

    def changes(self) -> dict[str, Any]:
        self._kept = without_repeats(
            self.rows, lambda row: row["purpose"], "purpose", "This purpose is already listed."
        )
        rows = {purpose: row.cleaned_data for purpose, row in self._kept.items()}
        changes = {name: self.form.cleaned_data[name] for name in SETTINGS}
        changes["limits"] = {
            purpose: {name: row[name] for name in Limits.model_fields}
            for purpose, row in rows.items()
        }
        paying_off = [purpose for purpose, row in rows.items() if row["pays_off_debts"]]
        start = self.start
        if not start or rows.keys() != start.limits.keys() or self._ticked_otherwise(start):
            changes["payoff_purposes"] = paying_off
        return changes

    def _ticked_otherwise(self, start: Policy) -> bool:
        return any(
            row.cleaned_data["pays_off_debts"] != start.pays_off_debts(purpose)
            for purpose, row in self._kept.items()
        )

    def blame(self, where: Where, cause: str) -> None:
        match where:
            case ("limits",):
                self.form.add_error(None, "Give limits for at least one purpose.")
            case ("limits", purpose, "[key]"):
                self._kept[purpose].add_error("purpose", "Use only letters, digits and spaces.")
            case ("limits", purpose, name):
                self._kept[purpose].add_error(name, cause)
            case ("payoff_purposes", *_):
                pass  # a purpose's own row says what is wrong with its name
            case ("prices", *_):
                self.form.add_error("max_apr", "A rate in the price grid is above this.")
            case (name, *_) if name in SETTINGS:
                self.form.add_error(name, cause)
            case _:
                super().blame(where, cause)
