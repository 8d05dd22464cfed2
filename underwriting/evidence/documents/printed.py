"""Dates, amounts and other numbers, as documents print them."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_TO = r" ?(?:[-–—]|to|thru|through) ?"

# At each place, the first of these that fits is taken.
_FORMS = {
    "iso": rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?(?!\d)",
    "numeric": rf"\d\d? ?/ ?\d\d? ?/ ?(?:{_YEAR}|\d\d(?!\d))"
    rf"|(?:\d\d?-\d\d?-|\d\d?\.\d\d?\.)(?:{_YEAR}|\d\d)(?!\d)",
    "days_of_month": rf"{_MONTH}\.? ?{_DAY}{_TO}{_DAY},? ?{_YEAR}",
    "month_first": rf"{_MONTH}[-. /]{{0,2}}{_DAY}[-,. /]{{1,2}}{_YEAR}",
    "day_first": rf"{_DAY}(?:[- /]?{_MONTH}[-,. /]{{0,2}}{_YEAR}|-{_MONTH}-\d\d(?!\d))",
    "yearless": rf"(?:{_MONTH}\.? ?{_DAY}|\d\d?/\d\d?)(?={_TO}(?:{_MONTH}|\d\d?/))",
    "percent": r"\(?\d+(?:\.\d+)? ?%\)?",
    "money": r"(?:[-−+(] ?)?(?:\$[ *]*-?|(?<![a-z])S(?=\d))?"
    r"(?:(?:\d{1,3}(?:(?:, ?|\.)\d{3}){1,2}|\d{1,8})?\.\d\d|\d{1,3}(?:,\d{3}){1,2}(?:,\d\d)?"
    r"|(?<=\$)\d{1,8}|(?<=\$ )\d{1,8})(?![\d/]|[.,:]\d| ?%)(?:\)|-(?![\d$]))?",
    "number": r"(?<![^\s:#])\d[\d,.:]*(?!\S)",
}
_VALUE = re.compile(
    r"(?<!\d)(?<!\d[.,/])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _FORMS.items()) + ")",
    re.IGNORECASE | re.ASCII,
)
# Some payroll systems draw the comma and the point, and so their text has "2 500 00".
_SPACED_MONEY = re.compile(r"-?\$?\d{1,3}(?: \d{3})? \d\d\*?", re.ASCII)
_DAY_BEFORE_MONTH = re.compile(r"(?<![\d/.-])(1[3-9]|2\d|3[01])[/.](0[1-9]|1[0-2])[/.]20\d\d")


class Printed(NamedTuple):
    start: int
    end: int
    value: date | Decimal | None  # None for a number that is not money, such as a rate or an id.


def puts_day_first(text: str) -> bool:
    return bool(_DAY_BEFORE_MONTH.search(text))


def values_in(text: str, day_first: bool = False) -> list[Printed]:
    if _SPACED_MONEY.fullmatch(text):
        return [Printed(0, len(text), Decimal(re.sub(r"\D", "", text)).scaleb(-2))]
    found: list[Printed] = []
    # Backwards, because the start of a period may take its year from the end.
    for match in reversed(list(_VALUE.finditer(text))):
        following = found[0].value if found and isinstance(found[0].value, date) else None
        try:
            found[:0] = list(_read(match, day_first, following))
        except ValueError:  # No such day.
            found.insert(0, Printed(*match.span(), None))
    return found


def _read(match: re.Match[str], day_first: bool, following: date | None) -> Iterator[Printed]:
    text, form, (start, end) = match[0].lower(), match.lastgroup, match.span()
    numbers = [int(digits) for digits in re.findall(r"\d{1,9}", text)]
    month = next((number for number, name in enumerate(_MONTHS, 1) if name in text), 0)
    if form == "money":
        cents = re.search(r"[.,]\d\d(?!\d)", text)
        amount = Decimal(re.sub(r"\D", "", text) + ("" if cents else "00")).scaleb(-2)
        yield Printed(start, end, amount)
    elif form == "iso":
        yield Printed(start, end, date(*numbers))
    elif form == "days_of_month":
        middle = (start + end) // 2
        yield Printed(start, middle, date(numbers[2], month, numbers[0]))
        yield Printed(middle, end, date(numbers[2], month, numbers[1]))
    elif form in ("percent", "number") or (form == "yearless" and not following):
        yield Printed(start, end, None)
    else:
        if not month:
            month = numbers.pop(1 if day_first else 0)
        if form == "yearless" and following:
            earlier = following - timedelta(365 * (month > following.month))
            numbers.append(earlier.year)
        day, year = numbers
        yield Printed(start, end, date(year + 2000 * (year < 100), month, day))
