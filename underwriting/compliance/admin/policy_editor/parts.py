"""What the editor's pages share. `Policy` alone decides what makes a policy nonsense."""

import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict
from django.utils.text import slugify
from pydantic import ValidationError

from underwriting.lending.codes import in_sentence
from underwriting.lending.figures import WEIGHABLE
from underwriting.lending.money import percent_limit
from underwriting.lending.policy import Policy, Unworkable
from underwriting.plumbing.text import as_sentence
from underwriting.policy.labels import SETTING_LABELS
from underwriting.policy.limit_text import read_percent
from underwriting.policy.rule_sentences import rule_in_words

Where = tuple[Any, ...]

# Pydantic's complaints, by their type, as a person would put them.
PLAIN_CAUSES = {
    "greater_than": "It must be more than {gt}",
    "greater_than_equal": "It must be at least {ge}",
    "less_than_equal": "It must be at most {le}",
    "decimal_max_places": "Give at most {decimal_places} decimal places",
    "decimal_max_digits": "That number is too large",
    "decimal_whole_digits": "That number is too large",
    "too_long": "There may be at most {max_length}",
    "value_error": "{error}",
}


def number_field(help_text: str = "", **options: Any) -> forms.DecimalField:
    return forms.DecimalField(max_digits=14, help_text=help_text, widget=forms.TextInput, **options)


def whole_field(help_text: str = "", **options: Any) -> forms.IntegerField:
    return forms.IntegerField(help_text=help_text, widget=forms.TextInput, **options)


class PercentField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return f"{value.normalize():f}%" if isinstance(value, Decimal) else value

    def clean(self, value: Any) -> Decimal | None:
        if not (typed := super().clean(value)):
            return None
        try:
            percent = read_percent(typed)
        except ValueError as fault:
            raise forms.ValidationError(as_sentence(str(fault))) from fault
        return percent


class FractionField(PercentField):
    """Typed as 43%, and held as 0.43."""

    def prepare_value(self, value: Any) -> Any:
        return percent_limit(value) if isinstance(value, Decimal) else value

    def clean(self, value: Any) -> Decimal | None:
        if (percent := super().clean(value)) is None:
            return None
        if not 0 <= percent <= 100 or percent != round(percent, 2):
            raise forms.ValidationError("Give 0% to 100%, with at most 2 decimal places.")
        return percent / 100


class WordsField(forms.CharField):
    def __init__(self, max_length: int = 200, **options: Any) -> None:
        super().__init__(max_length=max_length, **options)

    def to_python(self, value: Any) -> str | None:
        """What is pasted may hold tabs and other characters that cannot be seen."""
        return super().to_python(re.sub(r"[\x00-\x1f]+", " ", value or ""))


class RevisionForm(forms.Form):
    revision = forms.IntegerField(required=False, widget=forms.HiddenInput)


class Part:
    """One page's forms. A subclass says what they change, and where each fault belongs."""

    template: ClassVar[str]
    form: forms.Form

    def __init__(self, posted: QueryDict | None, start: Policy | None) -> None:
        self.posted, self.start = posted, start
        self.formsets: list[Any] = []

    def changes(self) -> dict[str, Any]:
        """The policy's new values, by key. It is called once every form is valid."""
        raise NotImplementedError

    def blame(self, where: Where, cause: str) -> None:
        """Shows a cause that belongs to no field of this page above them all."""
        if where[:1] == ("rules",) and self.start and where[1:] and where[1] in self.start.rules:
            broken = rule_in_words(self.start, where[1]).sentence
            cause = f"Change this rule first: “{broken}” {cause}"
        self.form.add_error(None, cause)

    def policy(self) -> Policy | None:
        """None if anything is wrong, with each cause put beside its field."""
        if not self._is_valid():
            return None
        # Rules go in as objects. As plain data they would be merged with the standard ones again.
        kept = {key: getattr(self.start, key) for key in Policy.model_fields} if self.start else {}
        content = kept | self.changes()
        if not self._is_valid():
            return None
        try:
            return Policy.model_validate(content)
        except ValidationError as error:
            for where, cause in _causes(error):
                self.blame(where, as_sentence(self._without_codes(cause)))
            return None

    def rows_of(
        self, form: type[forms.Form], prefix: str, initial: list[Any], *, most: int, **options: Any
    ) -> Any:
        """A formset that is validated with the page."""
        extra = options.pop("extra", 1)
        factory = forms.formset_factory(
            form, extra=extra, can_delete=True, max_num=most, absolute_max=most, validate_max=True
        )
        rows = factory(self.posted, initial=initial, prefix=prefix, form_kwargs=options)
        self.formsets.append(rows)
        return rows

    def _is_valid(self) -> bool:
        every_form = [self.form, *self.formsets]
        return all([form.is_valid() for form in every_form])  # noqa: C419 (each shows its errors)

    def _without_codes(self, cause: str) -> str:
        """A cause is worded for a policy file, which calls things by their codes."""
        figures = self.start.figures if self.start else WEIGHABLE
        labels = {name: in_sentence(figure.label) for name, figure in figures.items()}
        labels |= {name: f"“{text}”" for name, text in SETTING_LABELS.items() if name not in labels}
        first_or_code = r"^[a-z]\w*|\b[a-z]\w*_\w+"
        return re.sub(first_or_code, lambda code: labels.get(code[0], code[0]), cause)


def filled(rows: Any) -> list[forms.Form]:
    """The rows of a valid formset that are neither empty nor to be removed."""
    return [row for row in rows if row.cleaned_data and not row.cleaned_data.get("DELETE")]


def without_repeats(
    rows: Any, key: Callable[[dict[str, Any]], Any], field: str, cause: str
) -> dict[Any, forms.Form]:
    """The filled rows by their keys. A row that repeats a key gets the error."""
    kept: dict[Any, forms.Form] = {}
    for row in filled(rows):
        if kept.setdefault(key(row.cleaned_data), row) is not row:
            row.add_error(field, cause)
    return kept


def code_for(label: str, otherwise: str, taken: Collection[str] = ()) -> str:
    """ "Inquiries in 6 months" gives `inquiries_in_6_months`."""
    words = re.findall(r"[a-z0-9]+", slugify(label)[:50])
    stem = "_".join(words if words and words[0][0].isalpha() else [otherwise, *words])
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 2))
    return next(code for code in (stem, *numbered) if code not in taken)


def _causes(error: ValidationError) -> Iterator[tuple[Where, str]]:
    for problem in error.errors():
        context = problem.get("ctx", {})
        if isinstance(unworkable := context.get("error"), Unworkable):
            yield from unworkable.faults
        else:
            cause = PLAIN_CAUSES.get(problem["type"], "That value cannot be used")
            yield problem["loc"], cause.format(**context)
