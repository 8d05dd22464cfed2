from typing import Any
from uuid import uuid4

from django import forms
from pydantic import ValidationError

from underwriting.cases.commands.authority import REMITS, roles_for
from underwriting.cases.commands.request import LONGEST_RATIONALE, CommandRequest
from underwriting.lending.values import problems
from underwriting.models import Action, Case, User

INTERVENTIONS = (Action.RETRY, Action.CANCEL)


def interventions_open_to(user: User, case: Case) -> list[Action]:
    return [
        action
        for action in INTERVENTIONS
        if case.status in REMITS[action].statuses and user.has_role(*roles_for(action, case))
    ]


class InterventionForm(forms.Form):
    command_id = forms.CharField(widget=forms.HiddenInput, initial=lambda: str(uuid4()))
    review_id = forms.CharField(widget=forms.HiddenInput)
    action = forms.ChoiceField(
        choices=[(action, action) for action in INTERVENTIONS], widget=forms.HiddenInput
    )
    rationale = forms.CharField(
        label="Reason",
        max_length=LONGEST_RATIONALE,
        widget=forms.Textarea({"rows": 3}),
        help_text="Kept in the audit trail, with your name.",
    )

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                self.command = CommandRequest(**self.cleaned_data)
            except ValidationError as error:
                raise forms.ValidationError(problems(error)) from None
        return self.cleaned_data

    def renew_id(self) -> None:
        """Keeps what was typed, as a command of its own."""
        self.data = {**dict(self.data.items()), "command_id": str(uuid4())}
