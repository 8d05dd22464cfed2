from typing import Any
from uuid import uuid4

from django import forms
from pydantic import ValidationError

from underwriting.cases.actions import ACTIONS
from underwriting.cases.actions.arguments import LONGEST_RATIONALE
from underwriting.cases.actions.blocked import RETRY
from underwriting.cases.actions.closing import CANCEL
from underwriting.cases.commands.request import CommandRequest, in_plain_words
from underwriting.models import Case, User
from underwriting.plumbing.fields import LongTextField

INTERVENTIONS = (RETRY.name, CANCEL.name)


def interventions_open_to(user: User, case: Case) -> list[str]:
    return [name for name in INTERVENTIONS if ACTIONS[name].is_open_to(user, case)]


class InterventionForm(forms.Form):
    command_id = forms.CharField(widget=forms.HiddenInput, initial=lambda: str(uuid4()))
    review_id = forms.CharField(widget=forms.HiddenInput)
    action = forms.ChoiceField(
        choices=[(action, action) for action in INTERVENTIONS], widget=forms.HiddenInput
    )
    rationale = LongTextField(
        label="Reason",
        max_length=LONGEST_RATIONALE,
        help_text="Kept in the audit trail, with your name.",
    )

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                self.command = CommandRequest(**self.cleaned_data)
            except ValidationError as error:
                raise forms.ValidationError(list(map(in_plain_words, error.errors()))) from None
        return self.cleaned_data

    def renew_id(self) -> None:
        """Keeps what was typed, as a command of its own."""
        self.data = {**dict(self.data.items()), "command_id": str(uuid4())}
