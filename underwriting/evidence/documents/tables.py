"""The headings that say what a row of amounts is: those of its columns, and that of its table."""

from enum import Enum, auto

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.layout import Cell, Layout, misalignment, money_after


class Column(Enum):
    CURRENT = auto()
    YTD = auto()
    NOT_PAY = auto()  # Hours, rates, the quarter, the employer's share.


class Part(Enum):
    OTHER = words.OTHER_PART
    SUMMARY = words.SUMMARY_PART
    EARNINGS = words.EARNINGS_PART
    DEDUCTIONS = words.DEDUCTIONS_PART
    YTD = words.YTD_HEADING


def column_named(wording: str) -> Column | None:
    if words.NOT_PAY_HEADING.fullmatch(wording):
        return Column.NOT_PAY
    if words.YTD_HEADING.fullmatch(wording):
        return Column.YTD
    return Column.CURRENT if words.CURRENT_HEADING.fullmatch(wording) else None


def columns_of(layout: Layout, label: Cell, cells: list[Cell]) -> list[Column | None]:
    """By the nearest row above that has headings over these amounts."""
    reach = 3 * label.level.height
    for row in layout.rows_above(label):
        headings = {
            each: column
            for each in row
            if each.is_text
            and each.level.left > label.level.left + label.level.height
            and any(each.level.shared_width(cell.level) > -reach for cell in cells)
            and not money_after(each)
            and (column := _column_headed(layout, each))
        }
        if headings:
            nearest = [_best_fit(list(headings), cell) for cell in cells]
            if len(set(nearest)) < len(cells) == len(headings):
                nearest = list(headings)  # Set askew, but there is one for each.
            return [
                headings[each] if each.level.shared_width(cell.level) > -2 * reach else None
                for each, cell in zip(nearest, cells, strict=True)
            ]
    return [None] * len(cells)


def part_of(layout: Layout, label: Cell) -> Part | None:
    """By the nearest heading above the label, or in the margin to its left."""
    height = label.level.height
    end = max(cell.level.right for cell in (label, *money_after(label)))
    # Amounts to the left are another table's, and so are any headings beyond them.
    edge = max(_edge(label, row) for row in [label.row, *layout.rows_below(label)[:3]])
    passed = None
    for row in [label.to_the_left(), *layout.rows_above(label)]:
        edge = max(edge, _edge(label, row))
        near = [cell for cell in row if cell.is_text and edge < cell.level.left < end]
        before = [cell for cell in near if cell.level.left < label.level.right + height]
        # A heading may also be centred over its table, but then it has no column headings by it.
        for cell in before[::-1] or (near if len(near) == 1 else []):
            if money_after(cell):
                if not passed and (cell.says(words.GROSS) or cell.says(words.NET)):
                    passed = cell
            elif part := next((part for part in Part if cell.says(part.value)), None):
                if part is Part.YTD and _heads_a_column(layout, cell):
                    continue
                return part if part is Part.YTD or not passed else _part_after(passed)
    return _part_after(passed) if passed else None


def _edge(label: Cell, row: list[Cell]) -> float:
    beside = (cell.level.x for cell in row if cell.is_money and cell.level.x < label.level.left)
    return max(beside, default=-float("inf"))


def _heads_a_column(layout: Layout, heading: Cell) -> bool:
    under = layout.below(heading, within=5)
    return len(heading.row) > 1 and (
        under is None or not under.is_text or bool(column_named(under.key))
    )


def _part_after(total: Cell) -> Part | None:
    """With no heading between them, what follows gross pay is deducted, until net pay."""
    return Part.DEDUCTIONS if total.says(words.GROSS) else None


def _best_fit(headings: list[Cell], cell: Cell) -> Cell:
    return max(
        headings, key=lambda each: each.level.shared_width(cell.level) - misalignment(each, cell)
    )


def _column_headed(layout: Layout, heading: Cell) -> Column | None:
    if column := next(filter(None, map(column_named, layout.wordings(heading))), None):
        return column
    if not heading.says(words.AMOUNT_HEADING):
        return None
    # "Amount" may be one of several columns under a wider "Current" or "Year to date". It is
    # usually the last of them, so the wider heading starts no further right than it ends.
    height = heading.level.height
    wider = [
        each
        for row in layout.rows_above(heading)[:2]
        for each in row
        if column_named(each.key) in (Column.CURRENT, Column.YTD)
        and heading.level.y - each.level.y < 3 * height
        and each.level.left < heading.level.right
        and not money_after(each)
        and each.level.shared_width(heading.level) > -15 * height
    ]
    if not wider:
        return Column.CURRENT
    return column_named(max(wider, key=lambda each: each.level.left).key)
