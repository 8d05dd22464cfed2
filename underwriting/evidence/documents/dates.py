"""A stub's pay date, pay period and frequency."""

import re
from collections.abc import Iterator

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.found import Found
from underwriting.evidence.documents.layout import Cell, Layout, label_before, values_after

_LABELS = {
    "period_start": words.PERIOD_START,
    "period_end": words.PERIOD_END,
    "pay_date": words.PAY_DATE,
}
_ABOUT_PAY = re.compile("pay|paid|period|pp|week|cycle|check|cheque|chk|advice|deposit")


def labelled_dates(layout: Layout) -> dict[str, list[Cell]]:
    """Every date that is called a pay date, a period's start or a period's end."""
    dates: dict[str, list[Cell]] = {name: [] for name in _LABELS}
    vague: dict[str, list[Cell]] = {name: [] for name in _LABELS}
    for label in layout.texts:
        if not (cells := _dates_of(layout, label)):
            continue
        wordings = layout.wordings(label)
        if _is_range(cells) and (
            _says(wordings, words.PERIOD, words.PERIOD_START) or label.key == "for"
        ):
            dates["period_start"].append(cells[0])
            dates["period_end"].append(cells[1])
        elif _says([label.key], words.ANOTHER_DATE):
            continue
        elif name := _name(wordings):
            # By itself, "Start date" may be the job's. Such dates must be near the others.
            (dates if _ABOUT_PAY.search("".join(wordings)) else vague)[name].append(cells[0])
        elif label.key == "date" and not _says(wordings, words.ANOTHER_DATE):
            vague["pay_date"].append(cells[0])
    for name, cells in vague.items():
        others = [
            cell for other in _LABELS if other != name for cell in dates[other] + vague[other]
        ]
        near = [cell for cell in cells if any(abs(_days(cell, each)) <= 31 for each in others)]
        dates[name] = dates[name] or near
    return {
        name: [cell for cell in cells if not cell.in_sentence] or cells
        for name, cells in dates.items()
    }


def date_figures(layout: Layout) -> dict[str, Found]:
    figures = {}
    for name, cells in labelled_dates(layout).items():
        cells = [cell for cell in cells if cell.is_legible]
        if len({cell.value for cell in cells}) == 1:
            figures[name] = layout.found(cells[0].value, cells[0])
    frequencies = dict(_frequencies(layout))
    if len(frequencies) == 1:
        [(frequency, cell)] = frequencies.items()
        figures["frequency"] = layout.found(frequency, cell)
    return figures


def _says(wordings: list[str], *patterns: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(each) for pattern in patterns for each in wordings)


def _name(wordings: list[str]) -> str | None:
    for wording in reversed(wordings):
        for name, pattern in _LABELS.items():
            if pattern.fullmatch(wording):
                return name
    return None


def _days(start: Cell, end: Cell) -> int:
    return (end.day - start.day).days


def _is_range(cells: list[Cell]) -> bool:
    return len(cells) > 1 and 0 < _days(cells[0], cells[1]) <= 35


def _dates_of(layout: Layout, label: Cell) -> list[Cell]:
    """Those after a label, or else those under it."""
    if beside := [cell for cell in values_after(label) if cell.is_date]:
        upper = layout.above(beside[0], within=2.5)
        is_headed = (
            upper and upper.is_text and not values_after(upper) and _name(layout.wordings(upper))
        )
        if not is_headed or not beside[0].starts_phrase or label.text.endswith(":"):
            return beside
    under = layout.below(label, within=4)
    if not under:
        return []
    cells = [cell for cell in under.row if cell.is_date and cell.phrase is under.phrase]
    if not cells or _has_own_label(cells[0]):
        return []
    # Dates in narrow columns can run together. Then each has its own heading.
    headings = {layout.above(cell, within=4) for cell in cells} - {None}
    if len(headings) > 1:
        cells = [cell for cell in cells if layout.above(cell, within=4) is label]
    if len(cells) == 1 and label.says(words.PERIOD):
        cells += [
            cell
            for cell in values_after(cells[0])[:1]
            if cell.is_date and layout.above(cell, within=4) in (label, None)
        ]
    return cells


def _has_own_label(cell: Cell) -> bool:
    label = label_before(cell)
    return bool(
        label and (_name([label.key]) or label.says(words.PERIOD) or label.key.endswith("date"))
    )


def _frequencies(layout: Layout) -> Iterator[tuple[str, Cell]]:
    for cell in layout.texts:
        # "Monthly" may also say how a salary or hours are quoted, or how often leave is earned.
        before = cell.to_the_left()[:1]
        of_other = any(
            each.is_money or re.search("rate|salary$|accru", each.key) for each in before
        )
        label = next((each.key for each in cell.to_the_left() if each.key), "")
        of_other = of_other or bool(re.search("(hours|hrs)(basis)?$", label))
        if (match := words.FREQUENCY.fullmatch(cell.key)) and match.lastgroup and not of_other:
            yield match.lastgroup, cell
