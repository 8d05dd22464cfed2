"""The rows of the price grid."""

from typing import Any

from django import forms
from django.http import QueryDict

from underwriting.compliance.admin.policy_editor.parts import (
    FractionField,
    Part,
    PercentField,
    RevisionForm,
    Where,
    whole_field,
    without_repeats,
)
from underwriting.lending.money import interest_rate
from underwriting.lending.policy import Policy, Price

MOST_PRICES = 300


class PriceForm(forms.Form):
    min_credit_score = whole_field(label="Score from", required=False)
    max_term_months = whole_field(label="Term up to (months)", required=False)
    annual_rate = PercentField(label="Rate")
    fee = FractionField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, if_empty in (
            ("min_credit_score", "Any"),
            ("max_term_months", "Any"),
            ("fee", "None"),
        ):
            self.fields[name].widget.attrs["placeholder"] = if_empty

    def clean_fee(self) -> Any:
        if (fee := self.cleaned_data["fee"]) == 1:
            raise forms.ValidationError("That would leave the borrower nothing.")
        return fee or 0

    @property
    def title(self) -> str:
        number = str(self.prefix).removeprefix("prices-")
        return f"Row {int(number) + 1}" if self.initial else "New row"


class PricesPart(Part):
    template = "compliance/editor/prices.html"
    start: Policy

    def __init__(self, posted: QueryDict | None, start: Policy, **initial: Any) -> None:
        super().__init__(posted, start)
        self.form = RevisionForm(posted, initial=initial)
        self.rows = self.rows_of(
            PriceForm, "prices", list(map(dict, start.prices)), most=MOST_PRICES
        )

    def changes(self) -> dict[str, Any]:
        bands = without_repeats(
            self.rows,
            lambda row: (row["min_credit_score"], row["max_term_months"]),
            "min_credit_score",
            "Another row has this score and term.",
        )
        self._kept = list(bands.values())
        return {
            "prices": [
                {name: row.cleaned_data[name] for name in Price.model_fields} for row in self._kept
            ]
        }

    def blame(self, where: Where, cause: str) -> None:
        match where:
            case ("prices", number, name):
                self._kept[number].add_error(name, cause)
            case ("prices", number):
                highest = interest_rate(self.start.max_apr)
                self._kept[number].add_error("annual_rate", f"The highest APR is {highest}.")
            case ("max_term_months",):
                longest = self.start.longest_term
                for row in self._kept:
                    if (row.cleaned_data["max_term_months"] or 0) > longest:
                        row.add_error("max_term_months", f"The longest term is {longest} months.")
            case _:
                super().blame(where, cause)
