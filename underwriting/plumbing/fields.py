"""Form fields that the desk and the admin site share."""

from datetime import date
from typing import Any

from django import forms

from underwriting.plumbing.text import one_line_ending


class LongTextField(forms.CharField):
    widget = forms.Textarea({"rows": 3})

    def to_python(self, value: Any) -> str:
        return one_line_ending(super().to_python(value) or "")


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")

    def validate(self, value: date | None) -> None:
        super().validate(value)
        if value and not 1900 <= value.year <= 2999:
            raise forms.ValidationError("Check the year.")
