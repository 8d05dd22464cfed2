from datetime import date
from typing import Any

from django import forms
from django.utils import timezone

from underwriting.lending.evidence import USUAL_SCALE, Bureau
from underwriting.lending.key_factors import factors_to_disclose
from underwriting.models import CreditBureau, Notice, SendingMethod
from underwriting.notices import envelope
from underwriting.notices.draft import Draft, address_problem, owed_key
from underwriting.notices.facts import Creditor, Entered, Fact, ScoreBasis
from underwriting.notices.fields import PrintedField
from underwriting.notices.owed import FIRST
from underwriting.notices.sense import is_placeholder, list_items, score_date_problem
from underwriting.plumbing.fields import DayField

ANOTHER = "another"
STATED = "stated"
TYPED_BUREAU = ("bureau_name", "bureau_address", "bureau_phone")
SUGGESTED = {Fact.BUREAU: "bureau", Fact.SCORE_BASIS: "date and range"}
FIELDS_FOR = {
    Fact.ADDRESSEE: ("addressee",),
    Fact.LENDER: tuple(f"lender_{name}" for name in Creditor.model_fields),
    Fact.BUREAU: ("bureau", *TYPED_BUREAU),
    Fact.SCORE_BASIS: ("score_dated", "score_lowest", "score_highest"),
    Fact.PERCENTILE: ("percentile",),
    Fact.KEY_FACTORS: ("key_factors",),
    Fact.INCOME_AGENCY: tuple(f"income_agency_{name}" for name in Bureau.model_fields),
    Fact.ITEMS: ("items",),
}


def _lines(text: str) -> tuple[str, ...]:
    lines = list_items(text.split("\n"))
    for line in filter(is_placeholder, lines):
        raise forms.ValidationError(f"“{line}” would be printed in the letter as it stands.")
    return lines


class FactsForm(forms.Form):
    """Asks only for what the record lacks, and for the address, which may be wrong."""

    owed = forms.CharField(widget=forms.HiddenInput)
    addressee = PrintedField(label="Name as it should be printed", max_length=200)
    address = PrintedField(label="Applicant's address", rows=3, max_length=500)
    items = PrintedField(label="Items asked for", rows=4, max_length=6100, help_text="One a line.")
    key_factors = PrintedField(
        rows=4,
        max_length=1500,
        help_text="From the credit report, in its order, one a line. "
        "Up to four, and a fifth only if it is inquiries and they are not among the four.",
    )
    bureau = forms.ChoiceField(label="Credit bureau")
    bureau_name = PrintedField(label="Bureau's name", max_length=200, required=False)
    bureau_address = PrintedField(label="Bureau's address", max_length=300, required=False)
    bureau_phone = PrintedField(label="Bureau's phone", max_length=40, required=False)
    score_dated = DayField(label="Date of the score")
    score_lowest = forms.IntegerField(label="Lowest possible", min_value=1, max_value=999)
    score_highest = forms.IntegerField(label="Highest possible", min_value=1, max_value=999)
    percentile = forms.IntegerField(
        label="Percent of consumers with a lower score",
        min_value=0,
        max_value=100,
        help_text="From the credit report, or the bureau's table for the same scoring model.",
    )
    checked = forms.BooleanField(
        error_messages={"required": "They are only suggestions until you have compared them."}
    )
    income_agency_name = PrintedField(label="Agency that reported income", max_length=200)
    income_agency_address = PrintedField(label="That agency's address", max_length=300)
    income_agency_phone = PrintedField(label="That agency's phone", max_length=40)
    lender_name = PrintedField(label="Lender's name", max_length=100)
    lender_address = PrintedField(label="Lender's address", max_length=200)
    lender_phone = PrintedField(label="Lender's phone", max_length=40)
    lender_agency_name = PrintedField(label="Supervising agency", max_length=200)
    lender_agency_address = PrintedField(label="Agency's address", max_length=300)

    def __init__(self, draft: Draft, data: Any = None) -> None:
        super().__init__(data, auto_id="notice_%s" if draft.position == FIRST else "second_%s")
        self.draft = draft
        for fact in FIELDS_FOR.keys() - set(draft.to_enter):
            for name in FIELDS_FOR[fact]:
                del self.fields[name]
        self.initial = self._known()
        self._ask_to_check_suggestions()
        if Fact.BUREAU in draft.to_enter:
            self._offer_bureaus()
        if draft.credit and Fact.KEY_FACTORS in draft.to_enter:
            score = f"{'corrected ' if draft.credit.corrected else ''}score of {draft.credit.score}"
            self.fields["key_factors"].label = f"Key factors behind the {score}"
        if draft.credit and draft.credit.corrected and not draft.entered.score_basis:
            del self.initial["score_dated"]  # it did not come with the application

    def _known(self) -> dict[str, Any]:
        draft, entered = self.draft, self.draft.entered
        lowest, highest = draft.credit.scale if draft.credit else USUAL_SCALE
        basis = entered.score_basis or ScoreBasis(
            dated=draft.case.received_on, lowest=lowest, highest=highest
        )
        return {
            "owed": owed_key(draft.case, draft.position),
            "addressee": draft.addressee,
            "address": draft.applicant.address,
            "items": "\n".join(entered.items or draft.items_as_typed),
            "percentile": entered.percentile,
            "key_factors": "\n".join(entered.key_factors or ()),
            **{f"score_{name}": value for name, value in basis},
            **{f"income_agency_{name}": value for name, value in entered.income_agency or ()},
            **{f"lender_{name}": value for name, value in entered.lender or ()},
        }

    @property
    def _asks_about_debt(self) -> bool:
        return bool(self.draft.credit and self.draft.credit.only_debt)

    def _ask_to_check_suggestions(self) -> None:
        """The bureau, date and range begin as guesses, and the law wants the real ones."""
        guessed = [
            name
            for fact, name in SUGGESTED.items()
            if fact in self.draft.to_enter and not getattr(self.draft.entered, fact.name.lower())
        ]
        if guessed and not self._asks_about_debt:
            self.fields["checked"].label = f"I checked the {', '.join(guessed)} against the report"
        else:
            del self.fields["checked"]

    def _offer_bureaus(self) -> None:
        """The report's own bureau first, then compliance's list from the last one used."""
        credit, chosen = self.draft.credit, self.draft.entered.bureau
        listed = CreditBureau.objects.filter(active=True).values(*Bureau.model_fields)
        offered = [credit.bureau if credit else None, *map(Bureau.model_validate, listed)]
        self.bureaus: dict[str, Bureau] = {}
        for bureau in filter(None, offered):
            self.bureaus.setdefault(f"named:{bureau.name}", bureau)
        choices = [(key, bureau.name) for key, bureau in self.bureaus.items()]
        if self._asks_about_debt:
            self.fields["bureau"].label = "Where the monthly debt came from"
            choices = [("", "Choose…"), (STATED, "The applicant, and no credit report"), *choices]
        self.fields["bureau"].choices = [*choices, (ANOTHER, "Another bureau")]  # type: ignore[attr-defined]
        if self.draft.debt_was_stated:
            self.initial["bureau"] = STATED
        elif chosen and f"named:{chosen.name}" in self.bureaus:
            self.initial["bureau"] = f"named:{chosen.name}"
        elif chosen or not choices:
            self.initial["bureau"] = ANOTHER
            self.initial.update({f"bureau_{name}": value for name, value in chosen or ()})

    @property
    def types_a_bureau(self) -> bool:
        return self["bureau"].value() == ANOTHER or any(self[name].value() for name in TYPED_BUREAU)

    def clean_addressee(self) -> str:
        name: str = self.cleaned_data["addressee"]
        if not envelope.fits(name, within=2):
            raise forms.ValidationError("Shorten it to fit the envelope's window.")
        return name

    def clean_address(self) -> str:
        address: str = self.cleaned_data["address"]
        if "addressee" not in self.errors:
            addressee = self.cleaned_data.get("addressee", self.draft.addressee)
            if problem := address_problem(addressee, address):
                raise forms.ValidationError(problem)
        return address

    def clean_items(self) -> tuple[str, ...]:
        return _lines(self.cleaned_data["items"])

    def clean_key_factors(self) -> tuple[str, ...]:
        factors = _lines(self.cleaned_data["key_factors"])
        if factors_to_disclose(factors) != factors:
            raise forms.ValidationError("Give four at most, and a fifth only for inquiries.")
        return factors

    def clean_score_dated(self) -> date:
        dated: date = self.cleaned_data["score_dated"]
        if problem := score_date_problem(dated, self.draft.case.received_on):
            raise forms.ValidationError(problem)
        return dated

    def clean(self) -> None:
        data, credit = self.cleaned_data, self.draft.credit
        for name in TYPED_BUREAU if "bureau" in data else ():
            if data["bureau"] == ANOTHER and data.get(name) == "":
                self.add_error(name, "This is needed for a bureau that is not listed.")
            elif data["bureau"] != ANOTHER and data.get(name):
                self.add_error(name, "Choose “Another bureau”, or empty this.")
        if data.get("score_lowest", 0) == data.get("score_highest"):
            self.add_error("score_highest", "Give the range of all possible scores.")
        if credit and credit.score is not None:
            for name, wrong in (("score_lowest", int.__gt__), ("score_highest", int.__lt__)):
                if name in data and wrong(data[name], credit.score):
                    self.add_error(name, f"The range must take in the score of {credit.score}.")

    def facts(self) -> Entered:
        data = self.cleaned_data
        is_stated = data.get("bureau") == STATED
        bureau = None if is_stated else data.get("bureau")
        as_typed = ("addressee", "address", "items", "percentile", "key_factors")
        return Entered.model_validate(
            {name: data.get(name) for name in as_typed}
            | {
                "lender": self._group("lender_"),
                "income_agency": self._group("income_agency_"),
                "score_basis": self._group("score_"),
                "bureau": bureau and (self.bureaus.get(bureau) or self._group("bureau_")),
                "debt_was_stated": is_stated if self._asks_about_debt else None,
            }
        )

    def _group(self, prefix: str) -> dict[str, Any] | None:
        data = self.cleaned_data
        return {k.removeprefix(prefix): data[k] for k in data if k.startswith(prefix)} or None


class SentForm(forms.Form):
    method = forms.ChoiceField(label="Method", choices=SendingMethod.choices)
    sent_on = DayField(label="Sent on")

    def __init__(self, notice: Notice, data: Any = None) -> None:
        today = timezone.localdate()
        initial = {"method": SendingMethod.MAIL, "sent_on": today}
        super().__init__(data, auto_id=f"notice_{notice.number}_%s", initial=initial)
        self.fields["sent_on"].widget.attrs |= {"min": str(notice.issued_on), "max": str(today)}
