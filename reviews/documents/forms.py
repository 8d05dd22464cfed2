"""The worksheet's form: a small form for each stub or W-2, and one around them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import uuid4

from django import forms
from django.http import QueryDict
from django.utils.functional import cached_property
from pydantic import ValidationError

from reviews.fields import ColumnField, TypedTextField
from underwriting.cases.actions.arguments import LONGEST_LINE
from underwriting.cases.actions.income import CONFIRM_INCOME
from underwriting.cases.commands.request import CommandRequest, in_plain_words
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.cases.documents.worksheet import KIND_LABELS, Filed, Part
from underwriting.evidence.documents.words import Box
from underwriting.lending.income import FIGURE_LABELS, PAY_DAYS_A_YEAR, show_figure
from underwriting.lending.income_checks import Check
from underwriting.lending.worksheet import TYPED_FIGURES, Entry, income_lines, yearly_income
from underwriting.plumbing.fields import DayField

FREQUENCIES = {
    "": "Choose…",
    "weekly": "Weekly",
    "biweekly": "Every two weeks",
    "semimonthly": "Twice a month",
    "monthly": "Monthly",
}
MARGIN = 0.004  # around a highlighted figure, as a share of the page


@dataclass(frozen=True)
class PageImage:
    number: int
    quarter_turns: int
    highlights: list[tuple[str, Box]]  # by figure


def _pay_field() -> ColumnField:
    return ColumnField("verified_annual_income", help_text="", required=False)


class PartForm(forms.Form):
    use_required_attribute = False

    shown = forms.BooleanField(widget=forms.HiddenInput, initial=True)
    counted = forms.BooleanField(label="Count it toward income", required=False)
    kind = forms.ChoiceField(
        label="It is a", choices=[(kind, KIND_LABELS[kind]) for kind in TYPED_FIGURES]
    )
    applicant = forms.TypedChoiceField(coerce=int)
    job = forms.CharField(required=False, widget=forms.Select)

    gross_pay = _pay_field()
    frequency = forms.TypedChoiceField(choices=FREQUENCIES, required=False, empty_value=None)
    ytd_gross = _pay_field()
    net_pay = _pay_field()
    pay_date = DayField(required=False)
    medicare_wages = _pay_field()
    wages = _pay_field()
    tax_year = forms.IntegerField(required=False, widget=forms.TextInput({"inputmode": "numeric"}))

    entry: Entry | None = None  # once it is valid, if it counts

    def __init__(self, sheet: CheckedWorksheet, part: Part, sent: QueryDict | None) -> None:
        self.sheet, self.part = sheet, part
        counted = next((entry for entry in sheet.entries if entry.part == part.key), None)
        entry = counted or sheet.as_read.get(part.key)
        initial = {"applicant": 1} | (entry.as_json() if entry else {})
        if initial.get("job") == self._usual_job():
            del initial["job"]
        super().__init__(
            sent if was_sent(part, sent) else None,
            prefix=_prefix(part),
            initial=initial | {"counted": bool(counted)},
        )
        for name in self.fields.keys() & FIGURE_LABELS.keys():
            self.fields[name].label = FIGURE_LABELS[name]
            self.fields[name].widget.attrs["data-figure"] = name
        people = [(each.position, each.name) for each in sheet.record.applicants]
        self._offer("applicant", people)
        self._offer("job", list(self._jobs().items()))
        if part.values:
            self._offer("kind", [(part.found.kind.value, part.kind_label)])

    def _offer(self, name: str, choices: list[tuple[Any, str]]) -> None:
        field: Any = self.fields[name]
        field.choices = field.widget.choices = choices
        if len(choices) == 1:
            field.widget = forms.HiddenInput()

    def _usual_job(self) -> str:
        """The job that this part belongs to unless the person chooses another.

        The form sends it as a blank, because a later reading may change it. Typed figures start in
        an existing job, so that income is not added up unless the person asks for that.
        """
        read = self.sheet.as_read
        known = [read[self.part.key]] if self.part.key in read else [*read.values()]
        return known[0].job if known else self.sheet.files[0].blank.key

    def _jobs(self) -> dict[str, str]:
        parts, usual = self.sheet.parts, self._usual_job()
        keys = [entry.job for entry in (*self.sheet.as_read.values(), *self.sheet.entries)]
        jobs = {
            key: parts[key].employer or f"The job in {parts[key].label.lower()}"
            for key in (usual, *keys)
        }
        if self.part.filed.parts[1:] or self.sheet.files[1:]:
            jobs.setdefault(self.part.key, "Another job")
        return {"": jobs.pop(usual), **jobs}

    def clean_job(self) -> str:
        return self.cleaned_data["job"] or self._usual_job()

    def full_clean(self) -> None:
        """A slip in a part that does not count, or in the other kind's fields, is no error."""
        every_field = self.fields
        figures = TYPED_FIGURES.get(self["kind"].data, ())
        read = ("kind", "applicant", "job", *figures) if self["counted"].data else ()
        self.fields = {name: every_field[name] for name in read}
        super().full_clean()
        self.fields = every_field

    def clean(self) -> None:
        if self.errors or not self.fields:
            return
        try:
            entry = Entry(part=self.part.key, **self.cleaned_data)
        except ValidationError as error:
            for fault in error.errors():
                self.add_error(str(fault["loc"][0]), in_plain_words(fault))
            return
        if entry.yearly is not None:
            self.entry = entry
        elif entry.kind == "w2":
            self.add_error("medicare_wages", "Type the wages in box 5 or box 1.")
        elif entry.gross_pay is None:
            self.add_error("gross_pay", "Type the gross pay for this period.")
        else:
            self.add_error("frequency", "The stub does not say. Choose how often it is paid.")

    @property
    def figure_fields(self) -> dict[str, list[forms.BoundField]]:
        kinds = [self.part.found.kind.value] if self.part.values else TYPED_FIGURES
        return {kind: [self[name] for name in TYPED_FIGURES[kind]] for kind in kinds}

    @property
    def other_figures(self) -> list[tuple[str, str, str]]:
        """What was read and cannot be typed over: its name, label and value."""
        values = self.part.values.model_dump(exclude_none=True) if self.part.values else {}
        return [
            (name, FIGURE_LABELS[name], show_figure(value))
            for name, value in values.items()
            if name not in self.fields
        ]

    @property
    def checks(self) -> list[Check]:
        return sorted(self.sheet.checks.get(self.part.key, ()), key=lambda check: check.agrees)

    @property
    def pointed_out(self) -> list[str]:
        """The labels of the figures that a model had a hand in."""
        figures = self.part.found.figures
        return [FIGURE_LABELS[name].lower() for name in figures if figures[name].by_model]

    @property
    def other_cases(self) -> list[str]:
        return self.sheet.other_cases(self.part)

    @property
    def pages(self) -> Iterator[PageImage]:
        reading, figures = self.part.filed.reading, self.part.found.figures
        for number in self.part.found.pages:
            turns = reading.turns_of(number) if reading else 0
            here = [(name, each.box) for name, each in figures.items() if each.page == number]
            boxes = [(name, _with_margin(box.turned(turns))) for name, box in here]
            yield PageImage(number, turns, boxes)


def _with_margin(box: Box) -> Box:
    return Box(box.left - MARGIN, box.top - MARGIN, box.right + MARGIN, box.bottom + MARGIN)


def _prefix(part: Part) -> str:
    return f"d{part.filed.number}-{part.index}"


def was_sent(part: Part, sent: QueryDict | None) -> bool:
    return sent is not None and f"{_prefix(part)}-shown" in sent


@dataclass(frozen=True)
class Line:
    """One job's share of the total."""

    part: Part
    entry: Entry

    @property
    def pay_days(self) -> int | None:
        return PAY_DAYS_A_YEAR[self.entry.frequency] if self.entry.frequency else None


class WorksheetForm(forms.Form):
    use_required_attribute = False

    command_id = forms.CharField(widget=forms.HiddenInput)
    review_id = forms.CharField(widget=forms.HiddenInput)
    replaces = forms.CharField(widget=forms.HiddenInput, required=False)
    close = forms.BooleanField(required=False)  # the button that was pressed
    rationale = TypedTextField(
        label="Note",
        max_length=LONGEST_LINE,
        required=False,
        widget=forms.TextInput({"placeholder": "Needed only if you raise the income by hand"}),
    )

    request: CommandRequest  # once it is valid

    def __init__(self, sheet: CheckedWorksheet, sent: QueryDict | None = None) -> None:
        initial = {
            "command_id": uuid4(),
            "review_id": sheet.case.review_id,
            "replaces": sheet.confirmed.as_of.isoformat() if sheet.confirmed else "",
        }
        super().__init__(sent, initial=initial)
        self.sheet = sheet
        self.by_file = [
            (filed, [PartForm(sheet, part, sent) for part in self._parts_of(filed, sent)])
            for filed in sheet.files
        ]
        self.parts = [form for _, parts in self.by_file for form in parts]

    def _parts_of(self, filed: Filed, sent: QueryDict | None) -> list[Part]:
        """What was typed before a file was read stays on the page."""
        blank = filed.blank
        is_typed = any(entry.part == blank.key for entry in self.sheet.entries) or (
            sent is not None and f"{_prefix(blank)}-counted" in sent
        )
        return [blank, *filed.parts] if is_typed or not filed.parts else filed.parts

    @cached_property
    def entries(self) -> list[Entry]:
        if not self.is_bound:
            return self.sheet.entries
        return [form.entry for form in self.parts if form.is_valid() and form.entry]

    @property
    def lines(self) -> list[Line]:
        return [Line(self.sheet.parts[entry.part], entry) for entry in income_lines(self.entries)]

    @property
    def total(self) -> Decimal:
        return yearly_income(self.entries)

    @property
    def is_raised(self) -> bool:
        return self.sheet.is_raised(self.entries)

    @property
    def slips(self) -> list[tuple[Part, forms.BoundField]]:
        return [(form.part, field) for form in self.parts for field in form if field.errors]

    @property
    def lacks_a_figure(self) -> bool:
        return bool(self.slips) or any(entry.yearly is None for entry in self.entries)

    def clean(self) -> None:
        if self.errors:
            return
        on_page = {f"{form.prefix}-counted" for form in self.parts}
        if any(name.endswith("-counted") and name not in on_page for name in self.data):
            raise forms.ValidationError("A document that you counted has been withdrawn since.")
        if self.slips:
            raise forms.ValidationError("Mend the figures that are marked.")
        if not self.entries:
            raise forms.ValidationError("Count at least one pay stub or W-2.")
        given = self.cleaned_data
        if self.is_raised and not given["rationale"]:
            self.add_error("rationale", "This is more than was read. Say how you know.")
            return
        left_out = [form.part for form in self.parts if form.is_bound and not form.entry]
        arguments = {
            "entries": self.entries,
            "left_out": [part.key for part in left_out if part.values],
            "replaces": given["replaces"] or None,
            "close": given["close"],
        }
        try:
            self.request = CommandRequest.model_validate(
                {
                    "command_id": given["command_id"],
                    "review_id": given["review_id"],
                    "action": CONFIRM_INCOME.name,
                    "rationale": given["rationale"] or "Checked against the documents.",
                    "arguments": arguments,
                }
            )
        except ValidationError as error:
            raise forms.ValidationError(in_plain_words(error.errors()[0])) from error


class WithdrawalForm(forms.Form):
    reason = TypedTextField(max_length=LONGEST_LINE, error_messages={"required": "Say why."})
