"""One rule, as a sentence with blanks to fill in."""

from typing import Any, ClassVar

from django import forms
from django.db.models import Q
from django.http import QueryDict
from pydantic import ValidationError

from underwriting.compliance.admin.policy_editor.parts import (
    Part,
    RevisionForm,
    Where,
    WordsField,
    code_for,
    filled,
)
from underwriting.lending.codes import in_words
from underwriting.lending.kinds import Figure, Kind, Origin
from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import BOUNDS, LISTS, STANDARD_RULES, Otherwise, RuleRow
from underwriting.models import DenialReason
from underwriting.plumbing.text import as_sentence
from underwriting.policy import limit_text
from underwriting.policy.rule_sentences import FAILS, FOR_DATES, HOLDS, VERBS, clauses, turned_round

MOST_CASES = 40
MOST_LISTED = 200
GROUPS = {
    Origin.OWN_FIELD: "Your own fields",
    Origin.APPLICATION: "The application",
    Origin.CREDIT: "Credit",
    Origin.INCOME: "Income",
    Origin.CALCULATED: "Calculated",
}
CONSEQUENCES = {
    Otherwise.CONDITION: "The advice is to approve once this is put right.",
    Otherwise.REFER: "An underwriter judges, and may lend as an exception.",
    Otherwise.DECLINE: "The advice is to decline. Lending anyway takes two signatures.",
    Otherwise.PROHIBIT: "Nobody can lend, whoever signs, nor while a figure is unknown.",
}


def _figure_choices(policy: Policy) -> list[Any]:
    figures = sorted(policy.figures.values(), key=lambda figure: figure.label.casefold())
    groups = {
        title: [(figure.name, figure.label) for figure in figures if figure.origin is origin]
        for origin, title in GROUPS.items()
    }
    return [("", "Choose a figure…"), *((title, group) for title, group in groups.items() if group)]


class ClauseForm(forms.Form):
    """A comparison of the rule's figure, such as "is above 3". Any one of them fails the rule."""

    verbs: ClassVar[dict[str, str]] = FAILS
    key = forms.ChoiceField(label="Comparison")
    limit = WordsField(max_length=5000)

    def __init__(self, *args: Any, policy: Policy, figure: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.policy, self._figure = policy, figure
        self.fields["key"].choices = self.verbs.items()  # type: ignore[attr-defined]

    def has_changed(self) -> bool:
        """A comparison is always selected, so by itself it is no sign that the row is wanted."""
        return any(name != "key" for name in self.changed_data)

    def clean(self) -> None:
        data = self.cleaned_data
        figure = self.policy.figures.get(data.get("figure", self._figure))
        if figure and not self.errors:
            try:
                data["key"], data["limit"] = self._read(figure, data["key"], data["limit"])
            except ValueError as fault:
                self.add_error("limit", as_sentence(str(fault)))

    def _read(self, figure: Figure, key: str, typed: str) -> tuple[str, Any]:
        if key not in LISTS:
            return key, limit_text.read_bound(figure, typed)
        listed = limit_text.read_list(figure, typed, self.policy.limits)
        if len(listed) > MOST_LISTED:
            raise ValueError(f"list at most {MOST_LISTED} values")
        is_negative = figure.kind is Kind.YES_NO and key == "none_of"
        return turned_round(key, listed) if is_negative else (key, listed)


class CaseForm(ClauseForm):
    """A part of the rule's `when`, such as "Loan amount is at least $10,000". All must hold."""

    verbs = HOLDS
    figure = forms.ChoiceField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["figure"].choices = _figure_choices(self.policy)  # type: ignore[attr-defined]


class RuleForm(RevisionForm):
    otherwise = forms.ChoiceField(
        label="What happens",
        choices=[(way.value, verb) for way, verb in VERBS.items()],
        initial=Otherwise.REFER.value,
    )
    figure = forms.ChoiceField()
    reason = forms.ChoiceField(label="Reason to give in a denial", required=False)
    label = WordsField(
        label="Name", required=False, help_text="Underwriters see it. If empty, the figure's."
    )
    decline_beyond = WordsField(
        label="Decline outright beyond",
        required=False,
        help_text="A second limit, further out than the first.",
    )
    next_step = WordsField(
        required=False, help_text="What the memo suggests when it does not pass."
    )
    ask_for = WordsField(
        label="As a condition, ask the applicant for",
        required=False,
        help_text="The letter says this.",
    )
    optional = forms.BooleanField(label="Skip the rule while a figure is unknown", required=False)
    two_signatures = forms.BooleanField(label="Lending anyway takes two signatures", required=False)
    quiet = forms.BooleanField(label="List it on a case only when it does not pass", required=False)

    MORE = ("decline_beyond", "next_step", "ask_for", "optional", "two_signatures", "quiet")

    def __init__(self, *args: Any, policy: Policy, is_standard: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.policy = policy
        reasons = DenialReason.objects.filter(Q(active=True) | Q(code=self.initial.get("reason")))
        self.fields["reason"].choices = [("", "None"), *reasons.values_list("code", "text")]  # type: ignore[attr-defined]
        self.fields["figure"].choices = _figure_choices(policy)  # type: ignore[attr-defined]
        self.fields["figure"].disabled = is_standard
        self.fields["otherwise"].widget.attrs["autofocus"] = not self.is_bound

    def clean_decline_beyond(self) -> Any:
        figure = self.policy.figures.get(self.cleaned_data.get("figure", ""))
        if not (figure and (typed := self.cleaned_data["decline_beyond"])):
            return None
        try:
            return limit_text.read_bound(figure, typed)
        except ValueError as fault:
            raise forms.ValidationError(as_sentence(str(fault))) from fault

    @property
    def uses_more(self) -> bool:
        return any(self[name].value() for name in self.MORE)


class RulePart(Part):
    """`name` is empty for a new rule, which is given one when it is saved."""

    template = "compliance/editor/rules.html"
    start: Policy

    def __init__(self, posted: QueryDict | None, start: Policy, name: str, **initial: Any) -> None:
        super().__init__(posted, start)
        self.name, self._row = name, start.rules.get(name)
        said, tests, cases = _as_typed(start, self._row) if self._row else ({}, [{}], [])
        self.form = RuleForm(
            posted, initial=said | initial, policy=start, is_standard=name in STANDARD_RULES
        )
        figure = self.form["figure"].value() or ""
        self.tests = self.rows_of(
            ClauseForm, "tests", tests, most=20, extra=0, policy=start, figure=figure
        )
        self.cases = self.rows_of(CaseForm, "cases", cases, most=MOST_CASES, policy=start)

    def changes(self) -> dict[str, Any]:
        given = self.form.cleaned_data
        said = {
            key: None if given[key] == "" else given[key] for key in given.keys() - {"revision"}
        }
        when: dict[str, dict[str, Any]] = {}
        for row in filled(self.tests):
            _add_clause(said, row)
        for row in filled(self.cases):
            _add_clause(when.setdefault(row.cleaned_data["figure"], {}), row)
        bounds = said.keys() & {*BOUNDS} - {"decline_beyond"}
        if not filled(self.tests):
            self.form.add_error(None, "Give a limit to compare the figure with.")
        elif said["decline_beyond"] is not None and len(bounds) != 1:
            self.form.add_error("decline_beyond", "This goes with one “is above” or “is below”.")
        try:
            off = bool(self._row and self._row.off)
            rule = RuleRow.model_validate(said | {"when": when, "off": off})
        except ValidationError:
            self.form.add_error(None, "A rule may be limited by at most 20 figures.")
            return {}
        self.name = self.name or code_for(
            rule.label or rule.figure, "rule", self.start.rules.keys() | STANDARD_RULES
        )
        return {"rules": self.start.rules | {self.name: rule}}

    def blame(self, where: Where, cause: str) -> None:
        self.form.add_error(None, f"This rule could never work. {cause}" if where[1:] else cause)

    @property
    def guidance(self) -> dict[str, Any]:
        """For the page's script, which fits the blanks to the figure that is chosen."""
        figures = {name: _guide(self.start, figure) for name, figure in self.start.figures.items()}
        return {"figures": figures, "forDates": FOR_DATES, "consequences": CONSEQUENCES}


def _add_clause(comparison: dict[str, Any], row: forms.Form) -> None:
    key, limit = row.cleaned_data["key"], row.cleaned_data["limit"]
    if key in comparison:
        advice = "List the values in one line, with commas." if key in LISTS else "Keep only one."
        row.add_error("limit", f"Another line makes the same comparison. {advice}")
    comparison[key] = limit


def _as_typed(policy: Policy, row: RuleRow) -> tuple[dict[str, Any], list[Any], list[Any]]:
    """What the rule's form, its clauses and its cases begin with."""

    def lines(name: str, given: Any, verbs: dict[str, str]) -> list[dict[str, str]]:
        figure = policy.figures[name]
        return [
            {"figure": name, "key": key, "limit": limit_text.as_typed(figure, limit)}
            for key, limit in clauses(figure, given, verbs)
        ]

    said = dict(row)
    if row.decline_beyond is not None:
        said["decline_beyond"] = limit_text.as_typed(policy.figures[row.figure], row.decline_beyond)
    cases = [line for name in sorted(row.when) for line in lines(name, row.when[name], HOLDS)]
    return said, lines(row.figure, row, FAILS), cases


def _guide(policy: Policy, figure: Figure) -> dict[str, Any]:
    standard = [row for row in STANDARD_RULES.values() if row.figure == figure.name]
    bounds = (getattr(row, key) for row in standard for key in BOUNDS)
    settings = dict.fromkeys(filter(None, (limit_text.setting_named(figure, it) for it in bounds)))
    listed = (
        ["Yes", "No"] if figure.kind is Kind.YES_NO else limit_text.options(figure, policy.limits)
    )
    hint = limit_text.expected(figure, policy.limits)
    if settings:
        hint += ", or the name of a setting, such as “{}”".format(*settings)
    return {
        "hint": as_sentence(hint),
        "suggestions": [*settings, *map(in_words, listed)],
        "isOrdered": figure.kind.is_number or figure.kind is Kind.DATE,
        "isDate": figure.kind is Kind.DATE,
    }
