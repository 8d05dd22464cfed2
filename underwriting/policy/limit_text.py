"""A rule's limit as a person reads and types it: "$10,000", "45%", "Yes" or "Highest APR"."""

import csv
import io
import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from underwriting.lending.codes import in_words
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.requirements import Requirement, read_limit
from underwriting.lending.values import as_scalar
from underwriting.policy.labels import LIMIT_LABELS, SETTING_LABELS

_SETTINGS = SETTING_LABELS | LIMIT_LABELS
_NUMBER = r"-?(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,14}|(?=\.\d))(?:\.\d{1,8})?"
_WITH_UNIT = {
    Kind.MONEY: rf"\$? ?({_NUMBER})",
    Kind.MONTHS: rf"({_NUMBER})(?: ?months?)?",
    Kind.PERCENT: rf"({_NUMBER}) ?%?",
    Kind.RATIO: rf"({_NUMBER}) ?%?",
}
_EXPECTED = {
    Kind.COUNT: "a whole number, such as 3",
    Kind.MONTHS: "whole months, such as 36",
    Kind.NUMBER: "a number, such as 2.5",
    Kind.MONEY: "dollars, such as $10,000",
    Kind.PERCENT: "a percentage, such as 18%",
    Kind.RATIO: "a percentage, such as 45%",
    Kind.YES_NO: "yes or no",
    Kind.TEXT: "text, with commas between alternatives",
    Kind.DATE: "a date, such as 2027-01-31",
}


def setting_named(figure: Figure, limit: Any) -> str | None:
    """The label of the setting that a bound names, if it names one."""
    return _SETTINGS.get(limit) if figure.kind.is_number else None


def shown_limit(figure: Figure, limit: Any) -> str:
    if figure.name == "purpose":
        return in_words(str(limit))
    value = read_limit(figure, limit)
    if figure.kind is Kind.MONEY and value.as_tuple().exponent < -2:
        return f"${value:,f}"
    return Requirement(figure).show_limit(value)


def as_typed(figure: Figure, limit: Any) -> str:
    """What `read_bound` or `read_list` would read as this limit."""
    if not isinstance(limit, tuple):
        return setting_named(figure, limit) or shown_limit(figure, limit)
    shown = [shown_limit(figure, each) for each in limit]
    if figure.kind.is_number:
        return ", ".join(each.replace(",", "") for each in shown)
    return ", ".join(map(_quoted, shown))


def _quoted(text: str) -> str:
    needs_quotes = re.search(r'[,"]', text)
    return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text


def options(figure: Figure, purposes: Collection[str]) -> list[str]:
    """The values that a figure may have, if they can be listed."""
    return sorted(purposes) if figure.name == "purpose" else list(figure.choices or ())


def expected(figure: Figure, purposes: Collection[str]) -> str:
    if figure.name == "applicant_state":
        return "states, such as NY, NJ"
    listed = ", ".join(each.replace("_", " ") for each in options(figure, purposes))
    return f"one or more of: {listed}" if listed else _EXPECTED[figure.kind]


def read_bound(figure: Figure, typed: str) -> Any:
    """Raises ValueError, with a cause fit to show."""
    if not (figure.kind.is_number or figure.kind is Kind.DATE):
        raise ValueError(f"{figure.label} has no higher or lower, so choose “is” or “is not”")
    named = {label.casefold(): name for name, label in _SETTINGS.items()}
    setting = named.get(typed.strip('"“”').casefold())
    return setting if setting and figure.kind.is_number else _read(figure, typed, ())


def read_list(figure: Figure, typed: str, purposes: Collection[str]) -> tuple[Any, ...]:
    """Raises ValueError, with a cause fit to show."""
    if figure.kind is Kind.MONEY:
        items = re.split(r",(?!\d{3}\b)", typed)  # the comma in $10,000 divides nothing
    else:
        items = [
            item
            for line in csv.reader(io.StringIO(typed, newline=""), skipinitialspace=True)
            for item in line
        ]
    values = dict.fromkeys(_read(figure, item.strip(), purposes) for item in items if item.strip())
    if not values or (figure.kind is Kind.YES_NO and len(values) > 1):
        raise ValueError(f"give {expected(figure, purposes)}")
    return tuple(values)


def read_percent(typed: str) -> Decimal:
    """Raises ValueError. A bare 0.45 could be meant as a fraction, so it is not guessed at."""
    if not (found := re.fullmatch(_WITH_UNIT[Kind.PERCENT], typed)):
        raise ValueError(f"give {_EXPECTED[Kind.RATIO]}")
    number = Decimal(found[1].replace(",", ""))
    if 0 < number < 1 and not typed.endswith("%"):
        raise ValueError(
            f"this is a percentage, so write {number:%}, or {number}% if you mean that"
        )
    return number


def _read(figure: Figure, typed: str, purposes: Collection[str]) -> Any:
    listed, value = options(figure, purposes), _parsed(figure, typed)
    if listed:
        value = _option(figure, typed, listed)
    if value is None or figure.read(as_scalar(value)) is None:
        raise ValueError(
            f"{figure.label} can never be “{typed}”. Give {expected(figure, purposes)}"
        )
    return as_scalar(value)


def _parsed(figure: Figure, typed: str) -> Any:
    if figure.kind in (Kind.PERCENT, Kind.RATIO):
        return read_percent(typed) / (100 if figure.kind is Kind.RATIO else 1)
    if figure.kind.is_number:
        found = re.fullmatch(_WITH_UNIT.get(figure.kind, f"({_NUMBER})"), typed)
        return found and Decimal(found[1].replace(",", ""))
    return {"yes": True, "no": False}.get(typed.lower()) if figure.kind is Kind.YES_NO else typed


def _option(figure: Figure, typed: str, listed: list[str]) -> str | None:
    def bare(text: str) -> str:
        return re.sub(r"[\W_]", "", text.lower())

    for option in listed:
        if bare(typed) in (bare(option), *figure.spellings.get(option, "").split()):
            return option
    return None
