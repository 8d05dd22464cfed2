"""Whose document it is, and who issued it: by a label, or as the first line of an address."""

import re
from collections.abc import Callable, Iterable, Iterator

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.found import Found
from underwriting.evidence.documents.layout import Cell, Layout, money_after, phrase_cells

Name = list[Cell]

_PERSON = re.compile(r"(?:[^\W\d_]|['’.-])+,?(?: ?(?<=[ ,])(?:[^\W\d_]|['’.-])+,?){1,4}")
_STREET = re.compile(r"\d+[a-z]? \w*\.? ?[a-z]{2}.*|p\.? ?o\.? box \d.*", re.IGNORECASE)


def stub_names(layout: Layout) -> dict[str, Found]:
    addressed = list(_addressees(layout))
    employer = _first(_labelled(layout, words.EMPLOYER, _is_firm))
    # A cheque names its bank too, so the first firm on the page is the likeliest.
    top = [[cell] for row in layout.rows[:4] for cell in row if cell.is_text and cell.starts_phrase]
    firms = [
        name for name in top + addressed if _is_firm(name) and words.FIRM.search(_text(name), 2)
    ]
    # Of two addresses, one at the very top is the letterhead.
    letterhead = [
        name
        for name in addressed[:1]
        if len(addressed) > 1
        and name[0].row is layout.rows[0]
        and addressed[1][0].row is not layout.rows[0]
    ]
    employer = employer or _first(firms + letterhead)
    people = [name for name in addressed if _is_person(name) and not _same(name, employer)]
    employee = _first(_labelled(layout, words.EMPLOYEE, _is_person))
    # "Blue Heron Bakery" looks like a person until the employer is known to be someone else.
    if not employee and employer and len({_text(name).lower() for name in people}) == 1:
        employee = people[0]
    if not employer and employee:
        employer = _first(
            name for name in addressed + top[:1] if not _same(name, employee) and _is_firm(name)
        )
    return _figures(layout, employer=employer, employee_name=employee)


def w2_names(layout: Layout) -> dict[str, Found]:
    employer = _first(_in_box(layout, words.W2_EMPLOYER, _is_firm))
    employee = _first(_in_box(layout, words.W2_EMPLOYEE, _is_person))
    return _figures(
        layout,
        employer=employer or _first(_labelled(layout, words.EMPLOYER, _is_firm)),
        employee_name=employee or _first(_labelled(layout, words.EMPLOYEE, _is_person)),
    )


def _figures(layout: Layout, **names: Name) -> dict[str, Found]:
    return {figure: layout.found(_text(name), *name) for figure, name in names.items() if name}


def _first(names: Iterable[Name]) -> Name:
    return next(iter(names), [])


def _text(name: Name) -> str:
    return " ".join(cell.text for cell in name).strip(" ,-–(#")


def _same(one: Name, other: Name) -> bool:
    return set(_text(one).lower().split()) <= set(_text(other).lower().split())


def _is_firm(name: Name) -> bool:
    text = _text(name)
    is_label = words.NOT_A_NAME.search(text) and not words.FIRM.search(text)
    is_label = is_label or text.endswith(":") or name[0].says(words.EMPLOYER)
    return (
        name[0].is_text
        and 2 < len(text) < 70
        and not is_label
        and not _STREET.match(name[0].phrase)
    )


def _is_person(name: Name) -> bool:
    text = _text(name)
    is_other = words.NOT_A_NAME.search(text) or words.FIRM.search(text)
    return len(text) < 60 and bool(_PERSON.fullmatch(text)) and not is_other and _is_firm(name)


def _labelled(
    layout: Layout, label: re.Pattern[str], fits: Callable[[Name], bool]
) -> Iterator[Name]:
    labels = [cell for cell in layout.texts if cell.says(label)]
    # A bare "Name" may be the employer's.
    for cell in sorted(labels, key=lambda cell: cell.key == "name"):
        beside, under = cell.to_the_right()[:1], layout.below(cell, within=4)
        places = [[under] if under and under.starts_phrase else [], beside]
        # A colon points along the row. So does a label in a list, with the next label under it.
        if cell.text.endswith(":") or (under and money_after(under)):
            places.reverse()
        yield from (name for name in places if name and fits(name))


def _addressees(layout: Layout) -> Iterator[Name]:
    for cell in layout.cells:
        if cell.starts_phrase and _STREET.match(cell.phrase):
            over = (layout.above(each, within=2.5) for each in phrase_cells(cell))
            if upper := next(filter(None, over), None):
                yield [upper]


def _in_box(layout: Layout, label: re.Pattern[str], fits: Callable[[Name], bool]) -> Iterator[Name]:
    """The first line under a W-2's label. First and last names may be far apart on it."""
    for cell in layout.texts:
        if not cell.says(label):
            continue
        height = cell.level.height
        last_name = [each for each in cell.to_the_right()[:1] if each.key.startswith("lastname")]
        left = cell.level.left - 3 * height
        right = max([cell.level.right, *(each.level.right + 4 * height for each in last_name)])
        lines = (
            [each for each in row if left < each.level.left < right]
            for row in layout.rows_below(cell)
            if row[0].level.y - cell.level.y < 8 * height
        )
        name = next(filter(None, lines), None)
        if name and fits(name):
            yield name
