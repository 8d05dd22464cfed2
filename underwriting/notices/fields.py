"""Form fields for text that will be printed, shared by the notice page and the admin site."""

from typing import Any

from django import forms

from underwriting.notices.sense import is_placeholder
from underwriting.notices.typeface import cannot_print, tidy


class PrintedField(forms.CharField):
    """With `rows`, it takes several lines."""

    def __init__(self, *, rows: int = 0, **options: Any) -> None:
        if rows:
            options["widget"] = forms.Textarea({"rows": rows})
        super().__init__(**options)

    def to_python(self, value: Any) -> str:
        text = tidy(super().to_python(value) or "")
        return text if isinstance(self.widget, forms.Textarea) else text.replace("\n", " ")

    def validate(self, value: Any) -> None:
        super().validate(value)
        if unprintable := cannot_print(value):
            raise forms.ValidationError(unprintable)
        if value and is_placeholder(value):
            raise forms.ValidationError(f"“{value}” would be printed in the letter as it stands.")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)
