"""Reading a W-2. A page often has several copies of it, which must mostly agree."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from statistics import median

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.found import Found
from underwriting.evidence.documents.layout import Cell, Layout
from underwriting.evidence.documents.names import w2_names

_TITLE = re.compile(r"\bW ?[-–]? ?2\b|wage ?(and|&) ?tax", re.IGNORECASE)
_NEAR_YEAR = re.compile(f"{_TITLE.pattern}|year|statement", re.IGNORECASE)
_BARE_AMOUNT = re.compile(r"\d{3,7}(\.\d)?", re.ASCII)
_LABEL_ENDINGS = ("compensation", "withheld", "andtips", "tips")  # Where a label has wrapped.


def read_w2(layout: Layout) -> tuple[dict[str, Found], list[str]] | None:
    """Figures and warnings, or None if the page is not a filled-in W-2."""
    labels = {name: list(_labels(layout, each)) for name, each in words.W2_BOXES.items()}
    boxes = sum(map(bool, labels.values()))
    is_titled = any(_TITLE.search(cell.phrase) for cell in layout.cells)
    is_w2 = (is_titled or boxes >= 4) if labels["wages"] else (is_titled and boxes >= 4)
    if not is_w2 or any(cell.says(words.NOT_A_W2) for cell in layout.texts):
        return None
    figures, warnings = {}, []
    for name, cells in labels.items():
        entries = [entry for cell in cells if (entry := _entry(layout, cell)) and entry.is_legible]
        if entry := _by_majority(entries):
            figures[name] = layout.found(f"{_amount(entry):.2f}", entry)
        if name == "wages" and len(set(map(_amount, entries))) > 1:
            warnings.append("This page gives different amounts for box 1.")
    if not (figures or warnings):
        return None
    if year := _tax_year(layout):
        figures["tax_year"] = layout.found(year.text, year)
    return figures | w2_names(layout), warnings


def _labels(layout: Layout, pattern: re.Pattern[str]) -> Iterator[Cell]:
    for cell in layout.texts:
        # A payroll's own workings, beside the form, are headed "… Box 1 of W-2".
        under = layout.below(cell, within=2.5)
        is_workings = under and re.search(r"of ?w-?2", under.phrase, re.IGNORECASE)
        if not is_workings and any(map(pattern.fullmatch, layout.wordings(cell))):
            yield cell


def _amount(cell: Cell) -> Decimal | None:
    if cell.is_money:
        return cell.amount
    return (
        Decimal(cell.text)
        if _BARE_AMOUNT.fullmatch(cell.text) and cell.text == cell.phrase
        else None
    )


def _entry(layout: Layout, label: Cell) -> Cell | None:
    """The amount in a label's box, which reaches to the next label across and down."""
    height, right = label.level.height, label.level.right + 10 * label.level.height
    for cell in label.to_the_right():
        if cell.is_money:
            return cell
        right = min(right, cell.level.left)
        if cell.is_text:
            break
    for row in layout.rows_below(label):
        inside = [
            cell
            for cell in row
            if label.level.left - height < cell.level.x < right
            and cell.level.y - label.level.y < 5 * height
        ]
        amounts = [cell for cell in inside if _amount(cell) is not None]
        if any(len(cell.key) > 3 and cell.key not in _LABEL_ENDINGS for cell in inside):
            return None
        if amounts:
            # Dollars and cents that a rule or a space divides would be two numbers.
            return amounts[0] if len(inside) == 1 or amounts[0].is_money else None
    return None


def _by_majority(entries: list[Cell]) -> Cell | None:
    counts = Counter(map(_amount, entries))
    return next((each for each in entries if 2 * counts[_amount(each)] > len(entries)), None)


def _tax_year(layout: Layout) -> Cell | None:
    """The year in large type, or else the one that is printed with the form's name."""
    usual = median(cell.level.height for cell in layout.cells)
    years = [cell for cell in layout.cells if re.fullmatch(r"20[0-4][0-9]", cell.text)]
    large = [cell for cell in years if cell.level.height > 1.4 * usual and cell.phrase == cell.text]
    titled = [
        cell
        for cell in years
        if _NEAR_YEAR.search(cell.phrase)
        or (
            cell.phrase == cell.text
            and any(_NEAR_YEAR.search(each.phrase) for each in cell.to_the_left()[:1])
        )
    ]
    for some in large, titled:
        if len({cell.text for cell in some}) == 1:
            return some[0]
    return None
