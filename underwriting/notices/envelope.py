"""Fitting an address to the window of a #10 envelope."""

import re
from collections.abc import Sequence

from reportlab.lib.units import inch
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth

from underwriting.notices import typeface

# The standard window is 4½ by 1⅛ inches, ⅞ from the left and ½ from the bottom. A sheet folded in
# three can slide an inch sideways, so this is the part of it that shows wherever it lies.
LEFT, WIDTH, BELOW_TOP = 1 * inch, 3.3 * inch, 2.15 * inch
FONT_SIZE, LEADING, MOST_LINES = 10, 13, 5

_STREET_THEN_CITY = re.compile(r"(.+), ([^,]+,? [A-Z]{2},? \d{5}(?:-\d{4})?)")


def address_lines(address: str) -> list[str]:
    """An address that came in one line gets its city on a line of its own."""
    lines = [line for line in typeface.tidy(address).split("\n") if line]
    if len(lines) == 1 and (parts := _STREET_THEN_CITY.fullmatch(lines[0])):
        return list(parts.groups())
    return lines


def wrapped(*lines: str) -> list[str]:
    typeface.load()
    return [
        part for line in lines for part in simpleSplit(line, typeface.REGULAR, FONT_SIZE, WIDTH)
    ]


def fits(*lines: str, within: int = MOST_LINES) -> bool:
    def fit_as_they_are(parts: Sequence[str]) -> bool:
        widths = (stringWidth(part, typeface.REGULAR, FONT_SIZE) for part in parts)
        return len(parts) <= within and all(width <= WIDTH for width in widths)

    typeface.load()
    # Wrapping measures every word, which is slow, and few addresses need it.
    return fit_as_they_are("\n".join(lines).split("\n")) or fit_as_they_are(wrapped(*lines))
