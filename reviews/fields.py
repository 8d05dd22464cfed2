"""Form fields that several pages share."""

from typing import Any

from django import forms

from underwriting.intake.columns import COLUMNS
from underwriting.lending.application import Employment, Verification
from underwriting.lending.facts import show_figure
from underwriting.plumbing.text import InvalidValue
from underwriting.policy.versions import NoPolicy, current_version

CHOICES = {"income_verification": Verification, "employment": Employment}


class ColumnField(forms.Field):
    """Reads a value exactly as an imported file's is read."""

    def __init__(self, name: str, **options: Any) -> None:
        self.column = column = COLUMNS[name]
        attributes = {"autocomplete": "off"}
        widget: forms.Widget
        if name in CHOICES:
            choices = [(member.value, show_figure(member)) for member in CHOICES[name]]
            widget = forms.Select(choices=[("", "—"), *choices])
        else:
            widget = forms.TextInput(
                attributes | {"inputmode": "decimal"} if column.is_number else attributes
            )
        usual = {"label": column.label, "help_text": column.help, "required": column.required}
        chosen: dict[str, Any] = {**usual, "widget": widget, **options}
        super().__init__(**chosen)

    def to_python(self, value: str | None) -> Any:
        if not (value or "").strip():
            return "" if self.column.is_text else None
        try:
            return self.column.parse(value or "")
        except InvalidValue as error:
            raise forms.ValidationError(str(error)) from error


def purpose_choices() -> list[tuple[str, str]]:
    try:
        return [(name, show_figure(name)) for name in sorted(current_version().policy.limits)]
    except NoPolicy:
        return []
