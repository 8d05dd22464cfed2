"""The lender's own fields."""

from typing import Any

from django import forms
from django.http import QueryDict

from underwriting.compliance.admin.policy_editor.parts import (
    Part,
    RevisionForm,
    Where,
    WordsField,
    code_for,
    filled,
    without_repeats,
)
from underwriting.lending.policy import Policy
from underwriting.policy.labels import FIELD_KINDS
from underwriting.policy.rule_sentences import rule_in_words

MOST_FIELDS = 100


class FieldForm(forms.Form):
    label = WordsField()
    kind = forms.ChoiceField(label="Holds", choices=[("", "Choose…"), *FIELD_KINDS.items()])
    name = forms.CharField(
        label="Column name",
        max_length=64,
        required=False,
        widget=forms.TextInput({"placeholder": "Made from the label"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Cases hold their values under the name, and rules refer to it.
        self.fields["name"].widget.attrs["readonly"] = bool(self.initial)

    def clean_name(self) -> str:
        typed: str = self.cleaned_data["name"]
        return typed or code_for(self.cleaned_data.get("label", ""), "field")

    @property
    def title(self) -> str:
        return self.initial.get("label", "New field")  # type: ignore[no-any-return]


class FieldsPart(Part):
    template = "compliance/editor/fields.html"
    start: Policy

    def __init__(self, posted: QueryDict | None, start: Policy, **initial: Any) -> None:
        super().__init__(posted, start)
        fields = [{"name": name, **dict(field)} for name, field in sorted(start.fields.items())]
        self.form = RevisionForm(posted, initial=initial)
        self.rows = self.rows_of(FieldForm, "fields", fields, most=MOST_FIELDS)

    def changes(self) -> dict[str, Any]:
        self._kept = without_repeats(
            self.rows, lambda row: row["name"], "name", "Another field has this name."
        )
        return {
            "fields": {
                name: {key: row.cleaned_data[key] for key in ("label", "kind")}
                for name, row in self._kept.items()
            }
        }

    def blame(self, where: Where, cause: str) -> None:
        match where:
            case ("fields", name, "[key]"):
                cause = "Begin with a letter, and use small letters and digits joined by _."
                self._kept[name].add_error("name", cause)
            case ("fields", name, *_):
                self._kept[name].add_error("label", cause)
            case ("rules", name):
                self._blame_the_fields_of(name, cause)
            case _:
                super().blame(where, cause)

    def _blame_the_fields_of(self, rule_name: str, cause: str) -> None:
        rule = rule_in_words(self.start, rule_name)
        weighed = {rule.row.figure, *rule.row.when} & self.start.fields.keys()
        still_there = filled(self.rows)
        for row in self.rows.initial_forms:
            is_removed = row not in still_there
            if row.initial.get("name") in weighed and (is_removed or "kind" in row.changed_data):
                advice = (
                    f"A rule weighs this field, so change or remove it first: “{rule.sentence}”"
                )
                row.add_error("label" if is_removed else "kind", advice)
                return
        super().blame(("rules", rule_name), cause)
