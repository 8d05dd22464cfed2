"""A comparison made ready for use: its figure found, and its limits read as that figure's kind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from underwriting.lending.codes import in_sentence
from underwriting.lending.identifiers import is_code, without_identifiers
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.money import percent_limit
from underwriting.lending.rule_rows import Comparison

_YES_OR_NO = {"yes": True, "no": False}
_EXPECTED = {
    Kind.COUNT: "a whole number",
    Kind.MONTHS: "a whole number of months",
    Kind.NUMBER: "a number",
    Kind.MONEY: "an amount in dollars",
    Kind.PERCENT: "a number, in percent",
    Kind.RATIO: "a fraction, such as 0.45",
    Kind.YES_NO: "true or false",
    Kind.TEXT: "text, in quotes",
    Kind.DATE: "a date, such as 2027-01-31",
}


@dataclass(frozen=True, slots=True)
class Requirement:
    figure: Figure
    at_least: Any = None
    at_most: Any = None
    one_of: tuple[Any, ...] | None = None
    none_of: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, figure: Figure, comparison: Comparison, settings: Mapping[Any, Any]) -> Self:
        """Raises ValueError for a limit that the figure could never have."""

        def bound(limit: Any) -> Any:
            return None if limit is None else read_limit(figure, settings.get(limit, limit))

        def listed(limits: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
            return limits and tuple(read_limit(figure, limit) for limit in limits)

        return cls(
            figure,
            bound(comparison.at_least),
            bound(comparison.at_most),
            listed(comparison.one_of),
            listed(comparison.none_of),
        )

    def is_met_by(self, value: Any) -> bool:
        """Equality passes. Text is compared whatever its case."""
        return (
            (self.at_least is None or value >= self.at_least)
            and (self.at_most is None or value <= self.at_most)
            and (self.one_of is None or _is_among(value, self.one_of))
            and (self.none_of is None or not _is_among(value, self.none_of))
        )

    @property
    def bounds(self) -> list[Any]:
        return [bound for bound in (self.at_least, self.at_most) if bound is not None]

    def show_limit(self, limit: Any) -> str:
        return percent_limit(limit) if self.figure.kind is Kind.RATIO else self.figure.show(limit)

    def in_words(self, show: Callable[[Any], str] | None = None) -> str:
        """Such as "690 or more", "$1,000 to $100,000" or "Not unemployed"."""
        show = show or self.show_limit
        more, less = ("later", "earlier") if self.figure.kind is Kind.DATE else ("more", "less")
        parts = []
        if len(self.bounds) == 2:
            parts.append(f"{show(self.at_least)} to {show(self.at_most)}")
        elif self.at_least is not None:
            parts.append(f"{show(self.at_least)} or {more}")
        elif self.at_most == 0 and self.figure.kind is Kind.COUNT:
            parts.append("none")
        elif self.at_most is not None:
            parts.append(f"{show(self.at_most)} or {less}")
        for prefix, listed in (("", self.one_of), ("not ", self.none_of)):
            if listed:
                parts.append(prefix + " or ".join(self._list_item(show(each)) for each in listed))
        text = ", and ".join(parts)
        return text[:1].upper() + text[1:]

    def _list_item(self, shown: str) -> str:
        return f"“{shown}”" if self.figure.kind is Kind.TEXT else in_sentence(shown)


def read_limit(figure: Figure, limit: Any) -> Any:
    if figure.kind is Kind.YES_NO:
        limit = _YES_OR_NO.get(limit, limit)
    if (value := figure.read(limit)) is None:
        expected = _EXPECTED.get(figure.kind) or f"one of {', '.join(figure.choices or ())}"
        raise ValueError(f"{figure.name} can never be {limit}: it is {expected}")
    return value


def check_requirement(needs: Requirement) -> None:
    """Raises ValueError for one that could never be met, or that was surely meant otherwise."""
    name, kind, bounds = needs.figure.name, needs.figure.kind, needs.bounds
    if not (bounds or needs.one_of or needs.none_of):
        raise ValueError(f"compare {name} by at_least, at_most, one_of or none_of")
    if bounds and not (kind.is_number or kind is Kind.DATE):
        raise ValueError(f"{name} has no order, so compare it by one_of or none_of")
    if len(bounds) == 2 and needs.at_least > needs.at_most:
        raise ValueError(f"{name} cannot be at least {needs.at_least} and at most {needs.at_most}")
    possible = needs.one_of or needs.figure.choices or (kind is Kind.YES_NO and (True, False))
    if possible and not any(map(needs.is_met_by, possible)):
        raise ValueError(f"no value of {name} could pass")
    for listed in (*(needs.one_of or ()), *(needs.none_of or ())) if kind is Kind.TEXT else ():
        if not is_code(listed) and without_identifiers(listed) != listed:
            raise ValueError(f"{listed} looks like an identifier, and analysts see what rules list")
    for bound in bounds:
        if kind is Kind.RATIO and bound >= 2:
            raise ValueError(f"{name} is a fraction; for {bound}% write {Decimal(bound) / 100}")
        if kind is Kind.PERCENT and 0 < bound < 1:
            raise ValueError(f"{name} is in percent; for {bound:%} write {bound.scaleb(2):f}")
        if name == "credit_score" and not 250 <= bound <= 900:
            raise ValueError(f"a credit score is from 250 to 900, so never {bound}")


def _is_among(value: Any, listed: tuple[Any, ...]) -> bool:
    if type(value) is str:
        return value.casefold() in map(str.casefold, listed)
    return value in listed
