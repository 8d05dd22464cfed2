"""A column for each figure of an application. Files and forms read every value through these.

>>> COLUMNS["amount"].parse("$25,000")
Decimal('25000.00')
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_UP, Decimal
from typing import Any

from django.utils import timezone

from underwriting.intake import values
from underwriting.intake.cells import NumberCell, quoted
from underwriting.intake.payoffs import read_payoffs
from underwriting.intake.values import Notation
from underwriting.lending.figures import APPLICATION_FIGURES, CO
from underwriting.lending.key_factors import LONGEST_KEY_FACTOR, MOST_KEY_FACTORS, split_factors
from underwriting.lending.kinds import LARGEST_NUMBER, Figure, Kind, Origin
from underwriting.plumbing.text import InvalidValue
from underwriting.policy.versions import published_in_force

Parser = Callable[[str, Notation], Any]

EARLIEST_DAY = date(1990, 1, 1)
EARLIEST_BIRTH = date(1900, 1, 1)
DTI_DOUBT_BELOW = 2  # Debts can exceed income, so 1.2 may still be a fraction.
DTI_COLUMNS = ("current_dti", "co_current_dti", "joint_dti")
UNKNOWN_NOTATION = Notation()

_BLANKS = frozenset({"", "-", "--", "–", "—", "n/a", "#n/a", "n.a.", "\\n"})
# These could be somebody's name or reference, so only the other columns take them as blank.
_BLANK_WORDS = _BLANKS | {"na", "nan", "null", "none", "unknown", "<na>", "not available"}


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    label: str
    parser: Parser
    figure: Figure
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
        return self.figure.kind is Kind.MONEY

    def is_blank(self, text: str) -> bool:
        return text.strip().lower() in (_BLANKS if self.is_text else _BLANK_WORDS)

    def parse(self, text: str, notation: Notation = UNKNOWN_NOTATION) -> Any:
        """The value for `Application`, or InvalidValue. Blank gives None ("" for text)."""
        if not isinstance(text, NumberCell):
            text = text.strip("\u200b\ufeff").strip().replace("\r\n", "\n")
        if self.is_blank(text):
            if self.required:
                why = f", and {quoted(text)} counts as none" if text else ""
                raise InvalidValue(f"A value is required{why}.")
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


def _past_day(text: str, notation: Notation) -> date:
    day = values.day(text, notation.date_order)
    if day > timezone.localdate():
        raise InvalidValue(f"{quoted(text)} is in the future.")
    if day < EARLIEST_DAY:
        raise InvalidValue(f"{quoted(text)} is before {EARLIEST_DAY.year}.")
    return day


def _key_factors(text: str, notation: Notation) -> str:
    factors = split_factors(values.lines(text))
    if len(factors) > MOST_KEY_FACTORS + 1:
        raise InvalidValue(f"Has {len(factors)} factors; a bureau gives five at most.")
    for factor in factors:
        if not re.search(r"[^\W\d_]{3}", factor):
            raise InvalidValue(f"{quoted(factor)} is a code. Give the words that it stands for.")
        if len(factor) > LONGEST_KEY_FACTOR:
            raise InvalidValue(f"{quoted(factor)} is too long. Put semicolons between factors.")
    return "; ".join(factors)


def _ssn(text: str, notation: Notation) -> str:
    """Any nine digits, since the bureaus' test files use 000 and 666. An error quotes none."""
    if not re.fullmatch(r"[0-9]{3}[ .–-]?[0-9]{2}[ .–-]?[0-9]{4}", text):
        hint = " Format the column as text, or leading zeros are lost." * isinstance(
            text, NumberCell
        )
        raise InvalidValue(f"It is not nine digits, like 123-45-6789.{hint}")
    return re.sub(r"\D", "", text)


def _date_of_birth(text: str, notation: Notation) -> date:
    try:
        day = values.day(text, notation.date_order)
    except InvalidValue as error:
        raise InvalidValue(str(error).replace(quoted(text), "It"), error.option) from None
    if not EARLIEST_BIRTH <= day < timezone.localdate():
        raise InvalidValue(
            f"Is not between {EARLIEST_BIRTH.year} and today. Write it as YYYY-MM-DD."
        )
    return day


def _rate(text: str, notation: Notation) -> Decimal:
    mark, scale = notation.decimal_mark, notation.rate_as
    return values.percent(text, mark, scale, doubt_below=1, option="rate_as")


def _dti(text: str, notation: Notation) -> Decimal:
    mark, scale = notation.decimal_mark, notation.dti_as
    dti = values.percent(text, mark, scale, doubt_below=DTI_DOUBT_BELOW, option="dti_as")
    # A computed ratio has endless digits. Rounding up never turns a fail into a pass.
    return dti.scaleb(4).to_integral_value(ROUND_UP).scaleb(-4)


def _number(text: str, notation: Notation) -> Decimal:
    """Of the kinds of figure, only this one may be negative."""
    is_negative = text[0] in "-−" and len(text) > 1
    digits = type(text)(text[1:].strip()) if is_negative else text
    # Like a percentage, it may well have three decimal places.
    size = values.percent(digits, notation.decimal_mark, "percent", doubt_below=0, option="")
    return -size if is_negative else size


_YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False),
}


def _yes_or_no(text: str, notation: Notation) -> bool:
    if (answer := _YES_OR_NO.get(text.lower())) is None:
        raise InvalidValue(f"{quoted(text)} is not yes or no.")
    return answer


def _choice(figure: Figure) -> Parser:
    spellings = {
        word: choice
        for choice in figure.choices or ()
        for word in (choice.lower().replace("_", ""), *figure.spellings.get(choice, "").split())
    }
    return lambda text, _: values.choice(text, spellings)


_PARSERS_BY_KIND: dict[Kind, Parser] = {
    Kind.COUNT: lambda text, notation: values.count(text, notation.decimal_mark),
    Kind.MONEY: lambda text, notation: values.money(text, notation.decimal_mark),
    Kind.MONTHS: lambda text, notation: values.months(text, notation.decimal_mark),
    Kind.DATE: lambda text, notation: values.day(text, notation.date_order),
    Kind.TEXT: lambda text, _: values.line(text),
    Kind.NUMBER: _number,
    Kind.PERCENT: _rate,
    Kind.YES_NO: _yes_or_no,
}
# The columns that are read differently from others of their kind.
_PARSERS_BY_NAME: dict[str, Parser] = {
    "reference": lambda text, _: values.reference(text),
    "purpose": lambda text, _: values.purpose(text),
    "applicant_address": lambda text, _: values.lines(text),
    "received_on": _past_day,
    "score_date": _past_day,
    "key_factors": _key_factors,
    **dict.fromkeys(DTI_COLUMNS, _dti),
    "payoffs": lambda text, notation: read_payoffs(text, notation.decimal_mark),
    "ssn": _ssn,
    "date_of_birth": _date_of_birth,
}
_DECIMAL_PLACES = {Kind.MONEY: 2, Kind.PERCENT: 4, Kind.NUMBER: 15}


def column_for(figure: Figure) -> Column:
    kind, name = figure.kind, figure.name
    read_like = name if figure.origin is Origin.OWN_FIELD else name.removeprefix(CO)
    return Column(
        figure.name,
        figure.column_label or figure.label,
        _PARSERS_BY_NAME.get(read_like) or _PARSERS_BY_KIND.get(kind) or _choice(figure),
        figure,
        help=figure.help,
        required=figure.required,
        max_length=figure.longest,
        is_text=kind is Kind.TEXT,
        minimum=figure.least or 0,
        maximum=(figure.most_typed or figure.most or LARGEST_NUMBER) if kind.is_number else None,
        places=_DECIMAL_PLACES.get(kind, 0),
    )


Columns = Mapping[str, Column]
COLUMNS: Columns = {figure.name: column_for(figure) for figure in APPLICATION_FIGURES}


def columns_in_force() -> Columns:
    """With those for the lender's own fields, as the policy now has them."""
    version = published_in_force()
    own = version.policy.own_figures if version else []
    return {**COLUMNS, **{figure.name: column_for(figure) for figure in own}}
