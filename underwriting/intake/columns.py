"""The columns of an application. Files and forms read every value through this one table.

>>> COLUMNS["amount"].parse("$25,000")
Decimal('25000.00')
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_UP, Decimal
from typing import Any

from django.utils import timezone

from underwriting.intake import values
from underwriting.intake.values import Notation, quoted
from underwriting.lending.application import Employment, Verification
from underwriting.lending.money import CENT
from underwriting.plumbing.text import InvalidValue

Parser = Callable[[str, Notation], Any]

MAX_MONEY = Decimal("999999999999.99")
EARLIEST_DAY = date(1990, 1, 1)
DTI_DOUBT_BELOW = 2  # Debts can exceed income, so 1.2 may still be a fraction.
UNKNOWN_NOTATION = Notation()

_BLANKS = frozenset({"", "-", "--", "–", "—", "n/a", "#n/a", "n.a.", "\\n"})
# These could be somebody's name or reference, so only the other columns take them as blank.
_BLANK_WORDS = _BLANKS | {"na", "nan", "null", "none", "unknown", "<na>", "not available"}


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    label: str
    parser: Parser
    help: str = ""
    required: bool = False
    max_length: int = 64
    is_text: bool = False
    # A number's range, and the digits that it may have after the point.
    minimum: Decimal | int = 0
    maximum: Decimal | int | None = None
    places: int = 0

    @property
    def is_number(self) -> bool:
        return self.maximum is not None

    @property
    def is_money(self) -> bool:
        return self.maximum == MAX_MONEY

    def parse(self, text: str, notation: Notation = UNKNOWN_NOTATION) -> Any:
        """The value for `Application`, or InvalidValue. Blank gives None ("" for text)."""
        if not isinstance(text, values.Figure):
            text = text.strip("\u200b\ufeff").strip()
        if text.lower() in (_BLANKS if self.is_text else _BLANK_WORDS):
            if self.required:
                raise InvalidValue("A value is required.")
            return "" if self.is_text else None
        self._check_length(text)
        values.refuse_spreadsheet_error(text)
        value = self.parser(text, notation)
        if isinstance(value, Decimal):
            return self._fitted(value, text)
        if isinstance(value, str):
            self._check_length(value)  # Normalising can lengthen it.
        return value

    def _check_length(self, text: str) -> None:
        if len(text) > self.max_length:
            raise InvalidValue(f"Has {len(text):,} characters; the limit is {self.max_length}.")

    def _fitted(self, value: Decimal, text: str) -> Decimal | int:
        if value < self.minimum:
            raise InvalidValue(f"{quoted(text)} is too small; the least is {self.minimum}.")
        if self.maximum is not None and value > self.maximum:
            raise InvalidValue(f"{quoted(text)} is too large; the most is {self.maximum:,}.")
        exact = round(value, self.places)
        if exact != value:
            fault = f"has more than {self.places} decimal places"
            raise InvalidValue(
                f"{quoted(text)} {fault if self.places else 'is not a whole number'}."
            )
        return exact if self.places else int(exact)


def _text(name: str, label: str, parser: Callable[[str], str], help: str, **more: Any) -> Column:
    return Column(name, label, lambda text, _: parser(text), help, is_text=True, **more)


def _money(name: str, label: str, help: str, **more: Any) -> Column:
    def parser(text: str, notation: Notation) -> Decimal:
        return values.money(text, notation.decimal_mark)

    return Column(name, label, parser, help, maximum=MAX_MONEY, places=2, **more)


def _count(name: str, label: str, help: str, maximum: int = 999) -> Column:
    def parser(text: str, notation: Notation) -> Decimal:
        return values.count(text, notation.decimal_mark)

    return Column(name, label, parser, help, maximum=maximum)


def _choice(name: str, label: str, help: str, words: Mapping[Any, str]) -> Column:
    spellings = {word: member for member, known in words.items() for word in known.split()}
    return Column(name, label, lambda text, _: values.choice(text, spellings), help)


def _received_on(text: str, notation: Notation) -> date:
    day = values.day(text, notation.date_order)
    if day > timezone.localdate():
        raise InvalidValue(f"{quoted(text)} is in the future.")
    if day < EARLIEST_DAY:
        raise InvalidValue(f"{quoted(text)} is before {EARLIEST_DAY.year}.")
    return day


def _term(text: str, notation: Notation) -> Decimal:
    return values.months(text, notation.decimal_mark)


def _rate(text: str, notation: Notation) -> Decimal:
    mark, scale = notation.decimal_mark, notation.rate_as
    return values.percent(text, mark, scale, doubt_below=1, option="rate_as")


def _dti(text: str, notation: Notation) -> Decimal:
    mark, scale = notation.decimal_mark, notation.dti_as
    dti = values.percent(text, mark, scale, doubt_below=DTI_DOUBT_BELOW, option="dti_as")
    # A computed ratio has endless digits. Rounding up never turns a fail into a pass.
    return dti.scaleb(4).to_integral_value(ROUND_UP).scaleb(-4)


_VERIFICATION = {
    Verification.VERIFIED: "verified fullyverified full yes y true",
    Verification.PARTIAL: "partial partiallyverified partlyverified partly sourceverified",
    Verification.UNVERIFIED: "unverified notverified stated no n false",
}
_EMPLOYMENT = {
    Employment.EMPLOYED: "employed employee fulltime employedfulltime fulltimeemployed ft w2 "
    "w2employee salaried permanent yes",
    Employment.PART_TIME: "parttime employedparttime parttimeemployed pt",
    Employment.SELF_EMPLOYED: "selfemployed contractor independentcontractor freelance freelancer "
    "1099 businessowner soleproprietor",
    Employment.RETIRED: "retired retiree pensioner pension",
    Employment.UNEMPLOYED: "unemployed notemployed no",
    Employment.OTHER: "other student homemaker",
}

_TABLE = (
    _text(
        "reference",
        "Reference",
        values.reference,
        "Your number for this application: letters, digits, '.', '_' and '-'.",
        required=True,
    ),
    _text("applicant_name", "Applicant name", values.line, "", required=True, max_length=200),
    _money("amount", "Amount", "The loan asked for, in dollars.", required=True, minimum=CENT),
    _text("purpose", "Purpose", values.purpose, "One of the policy's purposes.", required=True),
    _money("stated_annual_income", "Stated annual income", "Before tax.", required=True),
    _text("applicant_id", "Applicant ID", values.line, "Your own number for this person."),
    _text("applicant_address", "Address", values.lines, "Where notices go.", max_length=500),
    Column("received_on", "Received on", _received_on, "YYYY-MM-DD. Today if left empty."),
    Column(
        "term_months", "Term", _term, "Months. The policy's if left empty.", minimum=1, maximum=480
    ),
    Column(
        "annual_rate",
        "Annual rate",
        _rate,
        "Percent. The policy's if left empty.",
        maximum=100,
        places=4,
    ),
    _count("credit_score", "Credit score", "Outside 300–850 it counts as no score.", 9999),
    _count("open_trade_lines", "Open trade lines", "Open credit accounts."),
    _count("late_payments", "Late payments", "30–89 days late."),
    _count("serious_delinquencies", "Serious delinquencies", "90 days or more, or charged off."),
    _count("bankruptcies", "Bankruptcies", ""),
    _money("monthly_debt", "Monthly debt", "Housing included, this loan left out."),
    Column(
        "current_dti",
        "Current DTI",
        _dti,
        "Percent, before this loan. Used when monthly debt is empty.",
        maximum=9999,
        places=4,
    ),
    _money("verified_annual_income", "Verified annual income", "What the documents show."),
    _choice("income_verification", "Income verification", "", _VERIFICATION),
    _choice("employment", "Employment", "", _EMPLOYMENT),
)
COLUMNS: Mapping[str, Column] = {column.name: column for column in _TABLE}
