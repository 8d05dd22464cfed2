from django import forms

from reviews.fields import TypedTextField
from underwriting.models import Answer, Severity


class AnswerForm(forms.Form):
    choice = forms.ChoiceField(
        label="What would you decide?",
        choices=Answer.choices,
        widget=forms.RadioSelect,
        error_messages={"required": "Choose one."},
    )
    rationale = TypedTextField(
        label="Why",
        widget=forms.Textarea({"rows": 4}),
        help_text="Name any conditions or other terms.",
        error_messages={"required": "Give your reason."},
    )


class FindingForm(forms.Form):
    severity = forms.ChoiceField(
        label="How was the case handled?",
        choices=Severity.choices,
        widget=forms.RadioSelect,
        error_messages={"required": "Choose one."},
    )
    text = TypedTextField(label="Findings", required=False, widget=forms.Textarea({"rows": 4}))

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("severity", Severity.NONE) != Severity.NONE and given.get("text") == "":
            self.add_error("text", "Say what the fault is.")
