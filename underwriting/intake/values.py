"""Values as people write them: `$25,000.00`, `11,5 %`, `36 months`, `4 March 2026`.

Each parser takes trimmed text that is not blank. Where a spelling has two readings and the
notation does not choose one, it refuses: a misread figure is a wrong credit decision.
"""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Context, Decimal
from functools import lru_cache
from typing import Literal, TypeVar

from django.utils import timezone

from underwriting.intake.cells import UNCALCULATED, NumberCell, quoted
from underwriting.plumbing.text import InvalidValue, printable

T = TypeVar("T")
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["mdy", "dmy"]
Scale = Literal["percent", "fraction"]


@dataclass(frozen=True, slots=True)
class Notation:
    """What is known about how the writer spells values. None means "not known"."""

    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    rate_as: Scale | None = None
    dti_as: Scale | None = None

    def in_words(self) -> str:
        mark = "comma (1.234,50)" if self.decimal_mark == "comma" else "point (1,234.50)"
        dates = {"mdy": "month first", "dmy": "day first", None: "only where they have one reading"}
        rates, dtis = (
            "as fractions" if scale == "fraction" else "in percent"
            for scale in (self.rate_as, self.dti_as)
        )
        return f"decimal {mark}; dates {dates[self.date_order]}; rates {rates}; DTIs {dtis}"


# Text

_SPREADSHEET_ERROR = re.compile(r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|##+)")
_ROUNDED_ID = re.compile(r"[0-9]([.,][0-9]+E\+?|E\+)[0-9]{2,3}", re.IGNORECASE)
_REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
RESERVED_REFERENCES = {"new", "next", "upload"}  # Pages that sit beside /cases/<reference>/.


def refuse_spreadsheet_error(text: str) -> None:
    if text == UNCALCULATED:
        raise InvalidValue("Is a formula with no saved result. Open the workbook and save it.")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InvalidValue(f"{quoted(text)} is a spreadsheet error, not a value.")


def lines(text: str) -> str:
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    if "\ufffd" in text:
        raise InvalidValue(
            f"{quoted(text)} has a damaged character, or one whose encoding is in doubt. "
            "Type it again, and save a file as CSV UTF-8."
        )
    text = printable(text)
    tidy = (" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines())
    return "\n".join(filter(None, tidy))


def _refuse_rounded_id(text: str) -> None:
    if _ROUNDED_ID.fullmatch(text):
        raise InvalidValue(
            f"{quoted(text)} is a long number that a spreadsheet has rounded. "
            "Export the file again, with this column as text."
        )


def line(text: str) -> str:
    _refuse_rounded_id(text)
    return lines(text).replace("\n", " ")


def reference(text: str) -> str:
    _refuse_rounded_id(text)
    if not _REFERENCE.fullmatch(text):
        raise InvalidValue(
            f"{quoted(text)} is not a reference. Use letters, digits, '.', '_' and '-', "
            "starting with a letter or digit."
        )
    if text.lower() in RESERVED_REFERENCES:
        raise InvalidValue(f"{quoted(text)} is reserved. Choose another reference.")
    return str(text)


def snake_case(text: str) -> str:
    """`Debt Consolidation`, `debt-consolidation` and `DebtConsolidation` are one name."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def purpose(text: str) -> str:
    if name := snake_case(line(text)):
        return name
    raise InvalidValue(f"{quoted(text)} is not a purpose.")


def choice(text: str, spellings: Mapping[str, T]) -> T:
    """Look `text` up among `spellings`, which are lower case without spaces or punctuation."""
    found = spellings.get(re.sub(r"[\s._-]", "", text.lower()))
    if found is None:
        accepted = ", ".join(dict.fromkeys(map(str, spellings.values())))
        raise InvalidValue(f"{quoted(text)} is not one of: {accepted}.")
    return found


# Numbers

_DOLLARS = re.compile(r"^([-+−]?)\s*(?:US\s?\$|USD|\$)\s*|\s*(?:USD|\$)$", re.IGNORECASE)
_TERM = re.compile(r"(.+?)[\s-]*(?:(months?|mos?|mths?|m)|(years?|yrs?|y))\.?", re.IGNORECASE)
_NEGATIVE = re.compile(r"[-−–]\s*\$?[0-9.,]+|\(\s*\$?\s*[0-9.,]+\s*%?\)|[0-9.,]+-")
_GROUPED = r"[1-9][0-9]{0,2}(?:[%s\s'’][0-9]{3})+"
_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(rf"\+?(?=\.?[0-9])([0-9]*|{_GROUPED % ','})(?:\.([0-9]*))?"),
    "comma": re.compile(rf"\+?(?=,?[0-9])([0-9]*|{_GROUPED % '.'})(?:,([0-9]*))?"),
}
_TWO_READINGS = re.compile(r"\+?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_THOUSANDS = re.compile(r"\+?[1-9][0-9]{0,2}(,[0-9]{3})+")
_DIGIT_SHORT = re.compile(r"[1-9][0-9]{0,2},[0-9]{2}")
_MISPLACED_COMMA = re.compile(r"\+?[0-9]{0,3},[0-9]*|.*,[0-9]{3,}")
# A typing slip in an American number cannot produce these, so one is enough to show a decimal
# comma.
_PLAINLY_COMMA_MONEY = re.compile(rf"{_GROUPED % '.'},[0-9]{{2}}")
_PLAINLY_COMMA_PERCENT = re.compile(r"[0-9]{1,2},[0-9]{1,2}")
_EXPONENT = re.compile(r"[0-9](\.[0-9]+)?e[-+]?[0-9]{1,2}", re.IGNORECASE)
_NOT_DIGITS = re.compile(r"[^0-9]")
# Spreadsheets keep 15 digits. What follows them, as in 1100.0000000000002, is binary noise.
_SPREADSHEET_DIGITS = Context(prec=15)


def decimal_mark_shown(text: str) -> DecimalMark | None:
    """The decimal mark that this value proves its writer to use, if it proves one."""
    if isinstance(text, NumberCell) or ("." not in text and "," not in text):
        return None
    digits = _DOLLARS.sub("", text.strip()).removesuffix("%").rstrip()
    if digits.endswith((".", ",")):
        return None
    fitting = [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(digits)]
    return fitting[0] if len(fitting) == 1 else None


def decimal_mark_shown_by_money(text: str, *, comma_likely: bool) -> DecimalMark | None:
    """Cents have two digits, so `25,000` shows a point. `25,00` and `25,0000` may be slips."""
    if "," not in text:
        return decimal_mark_shown(text)
    digits = _DOLLARS.sub("", text.strip())
    if _THOUSANDS.fullmatch(digits):
        return "point"
    if _MISPLACED_COMMA.fullmatch(digits) and not (comma_likely and _DIGIT_SHORT.fullmatch(digits)):
        return None
    return decimal_mark_shown(text)


def _number(digits: str, text: str, mark: DecimalMark | None) -> Decimal:
    """Read `digits`, which is `text` without its unit."""
    if isinstance(text, NumberCell):
        mark = "point"
    if found := _SPELLINGS[mark or "point"].fullmatch(digits):
        whole, places = _NOT_DIGITS.sub("", found[1]) or "0", found[2] or ""
        return _SPREADSHEET_DIGITS.create_decimal(f"{whole}.{places}")
    if _EXPONENT.fullmatch(digits):
        # Programs write 1e+05 for exactly that. A spreadsheet writes 1.23E+05 for 123,456.
        if "E" in digits and int(Decimal(digits).as_tuple().exponent) > 0:
            raise InvalidValue(f"{quoted(text)} may have been rounded. Write all of its digits.")
        return _SPREADSHEET_DIGITS.create_decimal(digits)
    if _NEGATIVE.fullmatch(digits):
        raise InvalidValue(f"{quoted(text)} is negative.")
    if shown := decimal_mark_shown(digits):
        fault = (
            "does not fit the decimal comma that this file is read with."
            if shown == "point"
            else "has a decimal comma, has a digit too many, or is missing a digit. "
            "Write it like 1,234.50."
        )
        raise InvalidValue(f"{quoted(text)} {fault}", "decimal_mark")
    raise InvalidValue(f"{quoted(text)} is not a number.")


def _refuse_two_readings(
    digits: str, text: str, mark: DecimalMark | None, *, three_places: bool
) -> None:
    """Refuses `1.234` or `1,234` unless the file's notation reads it as the column expects.

    A percentage may have three decimals, and any other number may have a thousands separator.
    """
    found = _TWO_READINGS.fullmatch(digits)
    if not found or isinstance(text, NumberCell):
        return
    is_decimal_mark = found[1] == ("," if mark == "comma" else ".")
    if is_decimal_mark != three_places:
        whole, rest = digits.split(found[1])
        small = f"{whole}.{rest}".rstrip("0").rstrip(".")
        raise InvalidValue(
            f"{quoted(text)} could mean {whole}{rest} or {small}. "
            "Write it without a thousands separator.",
            "decimal_mark",
        )


def money(text: str, mark: DecimalMark | None) -> Decimal:
    if text.isascii() and text.isdigit():  # Most values, and they have one reading.
        return Decimal(text)
    digits = _DOLLARS.sub(r"\1", text)
    _refuse_two_readings(digits, text, mark, three_places=False)
    if mark is None and _PLAINLY_COMMA_MONEY.fullmatch(digits):
        mark = "comma"
    return _number(digits, text, mark)


def count(text: str, mark: DecimalMark | None) -> Decimal:
    _refuse_two_readings(text, text, mark, three_places=False)
    return _number(text, text, mark)


def months(text: str, mark: DecimalMark | None) -> Decimal:
    if found := _TERM.fullmatch(text):
        return _number(found[1], text, mark) * (12 if found[3] else 1)
    return count(text, mark)


def percent(
    text: str, mark: DecimalMark | None, scale: Scale | None, *, doubt_below: int, option: str
) -> Decimal:
    """A percentage. With no % sign and no known scale, a small one may be a fraction."""
    digits = text.removesuffix("%").rstrip()
    _refuse_two_readings(digits, text, mark, three_places=True)
    if mark is None and _PLAINLY_COMMA_PERCENT.fullmatch(digits):
        mark = "comma"
    value = _number(digits, text, mark)
    if text.endswith("%"):
        return value
    if scale is None and 0 < value < doubt_below:
        raise InvalidValue(
            f"{quoted(text)} could mean {value:f}% or {value.scaleb(2):f}%. "
            "Write it with a % sign.",
            option,
        )
    return value.scaleb(2) if scale == "fraction" else value


# Dates

_CLOCK = re.compile(r",?\s+\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?$", re.IGNORECASE)
_YEAR_LAST = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|(?<!-)\d\d)")  # Not 26-03-04.
_DATE_FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b"
)
_DATE_FORMATS = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")


def date_order_shown(text: str) -> DateOrder | Literal["either"] | None:
    """The order of day and month that this value fits. None if the order makes no difference."""
    if found := _YEAR_LAST.fullmatch(_CLOCK.sub("", text.strip())):
        first, second = int(found[1]), int(found[3])
        if first <= 12 < second <= 31:
            return "mdy"
        if second <= 12 < first <= 31:
            return "dmy"
        if first != second and first <= 12 and second <= 12:
            return "either"
    return None


def day(text: str, order: DateOrder | None) -> date:
    """A calendar day. A time with an offset gives the day that it was for the lender."""
    with suppress(ValueError, OverflowError):
        if "W" not in text:  # 2026-W10 is a week.
            moment = datetime.fromisoformat(text)
            return timezone.localdate(moment) if moment.tzinfo else moment.date()
    return _written_day(text, order)


@lru_cache(maxsize=4096)
def _written_day(text: str, order: DateOrder | None) -> date:
    written = _CLOCK.sub("", text)
    if re.fullmatch(r"[34]\d{4}(\.\d+)?", written):
        raise InvalidValue(
            f"{quoted(text)} is not a date, but may be a spreadsheet's number for one. "
            "Format the column as dates, or write it as YYYY-MM-DD."
        )
    formats: tuple[str, ...] = _DATE_FORMATS
    if found := _YEAR_LAST.fullmatch(written):
        shown = date_order_shown(written)
        if shown == "either" and not order:
            raise InvalidValue(
                f"{quoted(text)} could have the day or the month first. Write it as YYYY-MM-DD.",
                "date_order",
            )
        # Americans write no points in dates, so 14.03.2026 is no slip for another day.
        order = order or ("dmy" if shown == "dmy" and found[2] == "." else "mdy")
        if shown not in (order, "either", None):
            first, expected = ("day", "month") if shown == "dmy" else ("month", "day")
            raise InvalidValue(
                f"{quoted(text)} has the {first} first, where the {expected} is expected. "
                "Write it as YYYY-MM-DD.",
                "date_order",
            )
        year = "%Y" if len(found[4]) == 4 else "%y"
        formats = (f"%d %m {year}" if order == "dmy" else f"%m %d {year}",)
    words = " ".join(re.findall(r"[^\s,./-]+", _DATE_FILLER.sub("", written.lower())))
    for layout in formats:
        with suppress(ValueError):
            return datetime.strptime(words, layout).date()  # noqa: DTZ007 (a day has no zone)
    raise InvalidValue(f"{quoted(text)} is not a date. Write it as YYYY-MM-DD.")
