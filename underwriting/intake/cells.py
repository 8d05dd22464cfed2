"""A file's cells, as text. The capped process imports this module, so it imports little."""

import re
from decimal import ROUND_HALF_UP, Decimal

UNCALCULATED = "#UNCALCULATED!"  # Stands for a formula that was saved without its result.

_NOT_A_NAME = re.compile(r"[\W_]+")
# A number format's parts: quoted or escaped text, padding, a colour or condition, or a symbol.
_FORMAT_PARTS = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]|(General|.)', re.IGNORECASE)
_DIGIT_PLACES = ("0", "#", "?", "@", "general")


class NumberCell(str):
    """The text of a spreadsheet's number: its point is a decimal point in any notation."""

    __slots__ = ()


class FormattedNumber(NumberCell):
    """A number that its cell shows in another way: 2 as `LN-0002`, or 36999.999996 as $37,000."""

    __slots__ = ("number_format",)
    number_format: str

    def rounded(self) -> NumberCell:
        """With as many decimal places as the cell shows."""
        symbols = format_symbols(self.number_format)
        if "0" not in symbols and "#" not in symbols:
            return self
        places = sum(map(symbols.partition(".")[2].count, "0#"))
        digits = self.removesuffix("%")
        shown = Decimal(digits).quantize(Decimal(1).scaleb(-min(places, 10)), ROUND_HALF_UP)
        return NumberCell(f"{shown:f}{self[len(digits) :]}")

    def as_text(self) -> NumberCell:
        """A whole number's digits, set among the format's own characters."""
        if not self.isdigit() or set(format_symbols(self.number_format)) & set(".,E"):
            return self
        digits, backwards, first_place = list(self), [], None
        for text, symbol in reversed(_format_parts(self.number_format)):
            if symbol.lower() in _DIGIT_PLACES:
                backwards.append(digits.pop() if digits else "0" * (symbol == "0"))
                first_place = len(backwards)
            else:
                backwards.append(text or symbol)
        if first_place is None:
            return self
        backwards.insert(first_place, "".join(digits))  # Those for which there was no place.
        return NumberCell("".join(reversed(backwards)).strip())


def as_shown(cell: str) -> str:
    return cell.as_text() if isinstance(cell, FormattedNumber) else cell


def as_typed(cell: str) -> str:
    """Without any text that its format adds. A format that only adds leading zeros still counts."""
    if isinstance(cell, FormattedNumber) and set(cell.number_format) != {"0"}:
        return NumberCell(cell)
    return cell


def format_symbols(number_format: str) -> str:
    """What a format does to a positive number, without the text that it adds."""
    return "".join(symbol for _, symbol in _format_parts(number_format))


def _format_parts(number_format: str) -> list[tuple[str, str]]:
    parts = []
    for text, escaped, symbol in _FORMAT_PARTS.findall(number_format):
        if symbol == ";":  # The formats for negative numbers and for zero follow.
            break
        parts.append((text or escaped, symbol))
    return parts


def header_key(header: str) -> str:
    """Headers match whatever their case, spacing and punctuation."""
    return _NOT_A_NAME.sub("", header.casefold())


def quoted(text: str) -> str:
    """Someone's text, made short and safe to print in a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


class Difference(str):
    """One cell minus another. It is worked out later, once the file's notation is known."""

    whole: str
    part: str

    def __new__(cls, whole: str, part: str) -> "Difference":
        self = super().__new__(cls, f"{whole} less {part}")
        self.whole, self.part = whole, part
        return self

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.whole, self.part
