"""Form fields that several pages share."""

from typing import Any

from django import forms
from django.utils.safestring import SafeString
from pydantic import TypeAdapter, ValidationError

from underwriting.cases.actions.arguments import Text
from underwriting.cases.commands.request import in_plain_words
from underwriting.intake.columns import COLUMNS, Column
from underwriting.lending.codes import in_words
from underwriting.lending.kinds import Kind
from underwriting.plumbing.text import InvalidValue
from underwriting.policy.versions import current_version_if_any
from underwriting.record.withheld import as_typed, dots_for, seal, sealed_name


class SecretInput(forms.TextInput):
    """For an SSN or a birth date, which a refused form keeps but does not show again."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str:
        return as_typed(data, name)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        if not (value or "").strip():
            return super().render(name, "", attrs, renderer)
        hidden = forms.HiddenInput().render(sealed_name(name), seal(value), renderer=renderer)
        return super().render(name, dots_for(value), attrs, renderer) + hidden


class ColumnField(forms.Field):
    """Reads a value exactly as an imported file's is read."""

    def __init__(self, column: Column | str, **options: Any) -> None:
        self.column = column = COLUMNS[column] if isinstance(column, str) else column
        figure = column.figure
        attributes = {"autocomplete": "off"}
        widget: forms.Widget
        if figure.choices:
            choices = [(choice.value, figure.show(choice)) for choice in figure.choices]
            widget = forms.Select(choices=[("", "—"), *choices])
        elif figure.kind is Kind.YES_NO:
            widget = forms.Select(choices=[("", "—"), ("yes", "Yes"), ("no", "No")])
        elif figure.secret:
            widget = SecretInput(attributes)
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


class TypedTextField(forms.CharField):
    """A note or a reason. It is held to the same limits as a command's rationale."""

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        try:
            return TypeAdapter[str](Text).validate_python(text) if text else ""
        except ValidationError as error:
            raise forms.ValidationError(in_plain_words(error.errors()[0])) from error


def purpose_choices() -> list[tuple[str, str]]:
    version = current_version_if_any()
    return [(name, in_words(name)) for name in sorted(version.policy.limits)] if version else []
