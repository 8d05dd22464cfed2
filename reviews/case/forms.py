"""The case page's forms. They check spelling, and leave the rest to the commands."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any

from django import forms
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from reviews.fields import ColumnField, TypedTextField
from underwriting.cases.actions import ACTIONS
from underwriting.cases.actions.arguments import LONGEST_LINE, LONGEST_RATIONALE
from underwriting.cases.actions.payoffs import payable_accounts
from underwriting.cases.commands.request import CommandRequest, in_plain_words
from underwriting.cases.dossier import Dossier
from underwriting.cases.signatures import Trial, try_terms
from underwriting.intake.columns import column_for
from underwriting.intake.payoffs import read_payoffs
from underwriting.lending.figures import CORRECTABLE, CORRECTABLE_IF_JOINT
from underwriting.lending.kinds import Figure, Origin
from underwriting.lending.payoffs import Payoff
from underwriting.lending.reasons import MOST_REASONS
from underwriting.models import EVIDENCE, DenialReason, User
from underwriting.plumbing.fields import DayField
from underwriting.plumbing.prepared import execute, written_out
from underwriting.plumbing.text import InvalidValue
from underwriting.record.caserecord import CaseRecord

ENVELOPE = ("command_id", "review_id", "action", "rationale")
ADJUSTMENTS = ("pay_off", "payoffs", "try_amount", "try_term_months")


class Lines(forms.CharField):
    widget = forms.Textarea({"rows": 3})

    def clean(self, value: Any) -> Any:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class Payoffs(forms.CharField):
    widget = Lines.widget

    def has_changed(self, initial: Any, data: Any) -> bool:
        """Browsers send line endings in their own way."""
        return str(initial or "").split() != str(data or "").split()


class Ticked(forms.MultipleChoiceField):
    """The page draws the boxes, and the command checks what they name."""

    def valid_value(self, value: Any) -> bool:
        return True


def _terms_field(name: str, **options: Any) -> ColumnField:
    label = {"amount": "Amount ($)", "term_months": "Term (months)"}[name]
    return ColumnField(name, label=label, help_text="", **options)


def _correction_field(figure: Figure) -> ColumnField:
    return ColumnField(column_for(figure), label=figure.label, help_text="", required=False)


# Making these for each page took a tenth of its time. Every form shares them, so change none.
_CORRECTION_FIELDS = {
    figure.name: _correction_field(figure) for figure in (*CORRECTABLE, *CORRECTABLE_IF_JOINT)
}


@cache
def _active_reasons_sql() -> str:
    return written_out(DenialReason.objects.filter(active=True).values_list("code", "text"))


class CommandForm(forms.Form):
    """One form for every action. Only the fields of the action that was chosen are read.

    An argument needs no field here unless it has a control of its own: see `PLAIN_ARGUMENTS`.
    """

    use_required_attribute = False

    command_id = forms.CharField(widget=forms.HiddenInput)
    review_id = forms.CharField(widget=forms.HiddenInput)
    proposal_id = forms.CharField(widget=forms.HiddenInput, required=False)
    unreviewed = forms.NullBooleanField(widget=forms.HiddenInput, required=False)
    action = forms.ChoiceField(
        choices=lambda: [(name, name) for name, it in ACTIONS.items() if not it.has_own_page],
        error_messages={
            "required": "Choose what to do.",
            "invalid_choice": "Choose one of the actions offered.",
        },
    )
    rationale = forms.CharField(
        widget=forms.Textarea({"rows": 3, "placeholder": "Why, for whoever reads this file later"}),
        error_messages={"required": "Give your reason."},
    )
    reasons = forms.MultipleChoiceField(
        label="Principal reasons",
        required=False,
        error_messages={
            "required": "Choose at least one.",
            "invalid_choice": "One of them has been retired. Choose another.",
        },
    )
    amount = _terms_field("amount", required=False)
    term_months = _terms_field("term_months")
    refresh = forms.MultipleChoiceField(
        label="Run again",
        required=False,
        choices=[(tool.value, tool.label) for tool in EVIDENCE],
        widget=forms.CheckboxSelectMultiple,
    )
    pay_off = forms.MultipleChoiceField(
        label="Accounts in the credit report",
        required=False,
        show_hidden_initial=True,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"invalid_choice": "The credit report has changed. Tick them again."},
    )
    payoffs = Payoffs(
        label="Debts that this loan pays off",
        required=False,
        show_hidden_initial=True,
        help_text="One a line, as “Visa: 220, balance 4800”, the monthly payment first.",
    )
    try_amount = _terms_field("amount", required=False)
    try_term_months = _terms_field("term_months")
    annual_rate = ColumnField(
        "annual_rate",
        label="Annual rate (%)",
        help_text="Empty it to take back a rate that was set.",
    )
    met = Ticked(label="Met", required=False)
    waived = Ticked(label="Waived", required=False)
    close = forms.BooleanField(
        label="If this leaves none open, close the case as approved", required=False
    )

    request: CommandRequest  # once it is valid

    def __init__(self, *args: Any, dossier: Dossier, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["rationale"].widget.attrs["maxlength"] = LONGEST_RATIONALE
        active = execute(_active_reasons_sql())
        self.reason_choices = active
        self.fields["reasons"].choices = lambda: active  # type: ignore[attr-defined]
        for name, argument in PLAIN_ARGUMENTS.items():
            self.fields[name] = _plain_field(argument)
        self._corrections: dict[str, Figure] = {}
        action = ACTIONS.get(self.data.get("action", ""))
        if action and action.takes("adjustments"):
            self.add_adjustments(dossier)

    def add_adjustments(self, dossier: Dossier) -> None:
        """The case's own figures and accounts. Reading most actions needs none of them."""
        if self._corrections:
            return
        self._payable = (
            payable_accounts(dossier) if dossier.credit_view and dossier.pays_off_debts else {}
        )
        if self._payable:
            self.fields["payoffs"].label = "Debts that are not in the report"
        self.fields["pay_off"].choices = [(key, str(it)) for key, it in self._payable.items()]  # type: ignore[attr-defined]
        of_second = CORRECTABLE_IF_JOINT if dossier.case.is_joint else ()
        figures = (*CORRECTABLE, *of_second, *dossier.own_figures)
        self._corrections = {f"correct_{figure.name}": figure for figure in figures}
        for name, figure in self._corrections.items():
            self.fields[name] = _CORRECTION_FIELDS.get(figure.name) or _correction_field(figure)

    def full_clean(self) -> None:
        """Validates only the chosen action's fields. The rest are put back to be shown."""
        action = ACTIONS.get(self.data.get("action", ""))
        arguments = action.arguments.model_fields if action and not action.has_own_page else {}
        adjustments = (*self._corrections, *ADJUSTMENTS)
        read = (*ENVELOPE, *arguments, *(adjustments if "adjustments" in arguments else ()))
        for name, argument in arguments.items():
            if argument.is_required():
                self.fields[name].required = True
        every_field = self.fields
        self.fields = {name: every_field[name] for name in read if name in every_field}
        super().full_clean()
        self.fields = every_field

    def clean_reasons(self) -> list[str]:
        reasons: list[str] = self.cleaned_data["reasons"]
        if len(reasons) > MOST_REASONS:
            raise forms.ValidationError(f"Choose no more than {MOST_REASONS}.")
        return reasons

    def clean_payoffs(self) -> list[Payoff] | None:
        """None if they were left alone. An emptied list is a change too."""
        if not {"payoffs", "pay_off"} & {*self.changed_data}:
            return None
        try:
            ticked = [self._payable[key] for key in self.cleaned_data.get("pay_off", ())]
            return [*ticked, *read_payoffs(self.cleaned_data["payoffs"])]
        except InvalidValue as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        action = ACTIONS[given["action"]]
        if action.takes("adjustments"):
            given["adjustments"] = self._adjustments()
        arguments = _filled({name: given[name] for name in action.arguments.model_fields})
        try:
            self.request = CommandRequest.model_validate(
                {name: given[name] for name in ENVELOPE} | {"arguments": arguments}
            )
        except ValidationError as error:
            for fault in error.errors():
                # A list with one bad line is also reported as too short; the first fault will do.
                if (name := self._field_at(fault["loc"])) not in self.errors:
                    self.add_error(name, in_plain_words(fault))

    def _adjustments(self) -> dict[str, Any]:
        given = self.cleaned_data
        corrections: dict[str, Any] = {"fields": {}}
        for name, figure in self._corrections.items():
            into = corrections["fields"] if figure.origin is Origin.OWN_FIELD else corrections
            into |= _filled({figure.name: given[name]})
        adjustments = _filled(
            {
                "corrections": _filled(corrections),
                "amount": given["try_amount"],
                "term_months": given["try_term_months"],
            }
        )
        if given["payoffs"] is not None:
            adjustments["payoffs"] = given["payoffs"]
        return adjustments

    def _field_at(self, path: Sequence[int | str]) -> str | None:
        names = (f"{prefix}{part}" for part in path for prefix in ("", "correct_", "try_"))
        return next((name for name in names if name in self.fields), None)

    def refuse_id(self, why: str) -> None:
        self.add_error(None, f"{why} Check the timeline, then reload the page to send this one.")


def _plain_field(argument: FieldInfo) -> forms.Field:
    kinds: dict[Any, type[forms.Field]] = {date: DayField, str: forms.CharField}
    kind = kinds.get(argument.annotation, Lines)
    return kind(label=argument.title, help_text=argument.description or "", required=False)


def _plain_arguments() -> dict[str, FieldInfo]:
    plain = {
        name: argument
        for action in ACTIONS.values()
        for name, argument in action.arguments.model_fields.items()
        if not action.has_own_page and name not in (*CommandForm.base_fields, "adjustments")
    }
    return dict(sorted(plain.items(), key=lambda entry: entry[1].annotation is date))


# Lines of text, and then dates. Each gets its field from its type, title and description.
PLAIN_ARGUMENTS = _plain_arguments()


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    """Zero is a figure; only what was left empty is dropped."""
    return {name: value for name, value in values.items() if value not in (None, "", [], {})}


class TermsForm(forms.Form):
    amount = _terms_field("amount")
    term_months = _terms_field("term_months", required=True)

    def trial(self, record: CaseRecord, user: User) -> Trial | None:
        return try_terms(record, user, **self.cleaned_data) if self.is_valid() else None


class NoteForm(forms.Form):
    note = TypedTextField(error_messages={"required": "Write the note first."})


class ReassignForm(forms.Form):
    owner = forms.ModelChoiceField(User.objects.all(), to_field_name="username", required=False)


class NameForm(forms.Form):
    name = ColumnField("applicant_name", label="Correct name")
    reason = TypedTextField(
        max_length=LONGEST_LINE, error_messages={"required": "Say how you know."}
    )
