"""What each amount on a stub is: its label, its stretch of time, and its part of the stub."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.layout import Cell, Layout, label_before, money_after
from underwriting.evidence.documents.tables import Column, Part, column_named, columns_of, part_of

_TOTALS = words.GROSS, words.NET, words.PAID_OUT, words.DEDUCTION_TOTAL
_TAXES = words.SOCIAL_SECURITY, words.MEDICARE, words.FICA, words.INCOME_TAX


@dataclass(frozen=True)
class Amount:
    cell: Cell
    label: str  # Spelled as the vocabulary is, without any words for the stretch of time.
    column: Column
    part: Part | None
    sure: bool = True  # If not, the column is a guess that the other figures must bear out.

    @property
    def value(self) -> Decimal:
        return self.cell.amount

    @property
    def is_tax(self) -> bool:
        return self.says(*_TAXES)

    def says(self, *patterns: re.Pattern[str]) -> bool:
        return _fits(self.label, *patterns)


def amounts_on(layout: Layout) -> list[Amount]:
    """An amount is listed once for each way in which it can be read."""
    return [
        *(amount for label in layout.texts for amount in _beside(layout, label)),
        *(amount for label in layout.texts for amount in _under(layout, label)),
        *(amount for label in layout.texts for amount in _under_its_columns(layout, label)),
        *_unlabelled_totals(layout),
    ]


def _fits(wording: str, *patterns: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(wording) for pattern in patterns)


def _without_time(wording: str) -> tuple[str, Column | None]:
    for column, pattern in (Column.YTD, words.YEAR_TO_DATE), (Column.CURRENT, words.THIS_PERIOD):
        if pattern.search(wording):
            return pattern.sub("", wording, count=1), column
    return wording, None


def _meaning(layout: Layout, label: Cell, as_heading: bool = False) -> tuple[str, Column | None]:
    """The label without its words for a stretch of time, and the stretch that they name."""
    *wrapped, alone = map(_without_time, layout.wordings(label))
    # Above a row's label is as likely its table's heading as the first half of the label.
    if as_heading or not _fits(alone[0], *_TOTALS, *_TAXES, words.TOTAL, words.PAY_LINE):
        for wording, column in wrapped:
            is_heading = as_heading and (
                "taxable" in wording or (column and _fits(wording, words.TOTAL))
            )
            if is_heading or _fits(wording, *_TOTALS, *_TAXES):
                return wording, column
    return alone


def _beside(layout: Layout, label: Cell) -> Iterator[Amount]:
    cells = money_after(label)
    if not cells or label_before(cells[0]) is not label:
        return
    meaning, said = _meaning(layout, label)
    if said and not meaning:
        # "Gross pay 2,000.00 YTD 8,000.00". Otherwise a summary's row, which its headings name.
        if said is Column.YTD and len(cells) == 1 and (earlier := label_before(label)):
            yield Amount(cells[0], _meaning(layout, earlier)[0], said, part_of(layout, earlier))
        return
    part, columns = part_of(layout, label), columns_of(layout, label, cells)
    if len(cells) == 4 and columns[:2] == [Column.CURRENT, Column.YTD]:  # Then the employer's.
        cells, columns = cells[:2], columns[:2]
    first, last = cells[0], cells[-1]
    if first is last and said:
        yield Amount(first, meaning, said, part)
    elif first is last:
        column = Column.YTD if part is Part.YTD else columns[0] or Column.CURRENT
        # A lone total is often set under whichever column of another table is at the margin.
        doubtful = column is not Column.CURRENT and _fits(meaning, *_TOTALS)
        yield Amount(first, meaning, column, part, sure=part is Part.YTD or not doubtful)
        if doubtful:
            yield Amount(first, meaning, Column.CURRENT, part, sure=False)
    elif columns.count(Column.CURRENT) == 1 and columns.count(Column.YTD) <= 1:
        for cell, headed in zip(cells, columns, strict=True):
            if headed and not (said and said is not headed):
                yield Amount(cell, meaning, headed, part)
    elif cells[-2].amount <= last.amount and columns[-2] is not Column.NOT_PAY:
        yield Amount(cells[-2], meaning, Column.CURRENT, part, sure=False)
        yield Amount(last, meaning, Column.YTD, part, sure=False)
    elif _fits(meaning, *_TOTALS):
        yield from (Amount(cell, meaning, Column.CURRENT, part, sure=False) for cell in cells)


def _under(layout: Layout, label: Cell) -> Iterator[Amount]:
    """A label above its amount, or above a row for this period and one for the year."""
    meaning, said = _meaning(layout, label, as_heading=True)
    is_deducted = _is_between_gross_and_net(layout, label) and not column_named(meaning)
    known = is_deducted or _fits(meaning, *_TOTALS, *_TAXES, words.MAYBE_GROSS)
    part = Part.DEDUCTIONS if is_deducted else Part.SUMMARY
    if money_after(label) or not (known or (said and _fits(meaning, words.TOTAL))):
        return
    cells = []
    for cell in layout.column_below(label, within=9):
        if not cell.is_money:
            break
        cells.append(cell)
    for cell in cells:
        row_label = label_before(cell)
        by_row = column_named(row_label.key) if row_label else None
        if by_row and by_row is not Column.NOT_PAY:
            yield Amount(cell, meaning, said or by_row, part)
        elif cell is cells[0] and _belongs_under(cell, label, row_label):
            in_year = part_of(layout, label) is Part.YTD
            column = said or (Column.YTD if in_year else Column.CURRENT)
            # With more amounts below, this may be one of several pay days or kinds of pay.
            yield Amount(cell, meaning, column, part, sure=len(cells) == 1)


def _is_between_gross_and_net(layout: Layout, heading: Cell) -> bool:
    def has(label: re.Pattern[str], cells: list[Cell]) -> bool:
        return any(_fits(each, label) for cell in cells for each in layout.wordings(cell))

    if any(cell.is_money for cell in heading.row):
        return False
    before, after = heading.to_the_left(), heading.to_the_right()
    return has(words.GROSS, before) and not has(words.NET, before) and has(words.NET, after)


def _under_its_columns(layout: Layout, label: Cell) -> Iterator[Amount]:
    """A table of one row, whose only label is among its headings: "Net pay  Current  YTD"."""
    if not (label.says(words.GROSS) or label.says(words.NET)):
        return
    for heading in label.to_the_right():
        if not (column := column_named(heading.key)):
            return
        cell = layout.below(heading, within=3)
        if (
            cell
            and cell.is_money
            and all(
                each.level.right < label.level.left for each in cell.to_the_left() if each.is_text
            )
        ):
            yield Amount(cell, label.key, column, Part.SUMMARY)


def _belongs_under(cell: Cell, heading: Cell, row_label: Cell | None) -> bool:
    """Whether an amount is the heading's alone, and not a line of a table."""
    if cell.level.y - heading.level.y > 4 * max(heading.level.height, cell.level.height):
        return False
    lines = (*_TOTALS, *_TAXES, words.BENEFIT, words.PAY_LINE)
    return not row_label or not _fits(_without_time(row_label.key)[0], *lines)


def _unlabelled_totals(layout: Layout) -> Iterator[Amount]:
    """Some tables end in a row of totals that has no label."""
    for first in layout.cells:
        if not first.is_money or not (upper := layout.above(first, within=3)):
            continue
        label = label_before(upper) if upper.is_money else None
        if not label or any(cell.level.right > label.level.left for cell in first.to_the_left()):
            continue
        cells = [first, *money_after(first)]
        for cell, column in zip(cells, columns_of(layout, label, cells), strict=True):
            if column:
                yield Amount(cell, "total", column, part_of(layout, label), sure=False)
