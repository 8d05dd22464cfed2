"""A page as a model may see it: its amounts, and only such words as a payroll's labels are made of.

Listing what may be sent, and not what may not, keeps out names, addresses, identifiers, marital and
filing status and instructions, however they are spelled and wherever they are printed.
"""

import re
from collections.abc import Iterable

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.layout import Cell, Layout, values_after
from underwriting.evidence.documents.words import Box
from underwriting.lending.people import name_words

LEFT_OUT = "…"
_LABEL_WORDS = """
    accrued accumulated advice after aggregate all amount amt and annual balance banked base basic
    before began begin beginning begins benefit benefits bonus calendar cheque check close closed
    closes closing commence commenced commences commencing commission comp compensation
    contribution contributions covered covering covers credit credited cum cumulative curr current
    cycle date dated dates day days ded deducted deduction deductions deds deposit deposited direct
    disbursed disbursement due earn earned earning earnings emoluments employee employer end ended
    ending ends entitlement far fed federal fica final finish first for fortnight from grand gross
    grs holiday home hourly hours hrs in income interval issue issued last less local medicare month
    monthly net next now oasdi of on open opened opening opens other out overtime paid pay payable
    paycheck payday payment payments payout payroll period post pre previous print printed prior
    proceeds qtd quarter rate receive received reg regular reimbursement released remainder
    remaining remittance remitted remuneration run running salary sec security settled settlement
    since so soc social start started starting starts state statement subtotal sum summary take
    taken tax taxable taxes the this through thru till tips to total totals transfer transferred
    units until value wage wages week weekly withheld withholding withholdings work worked year
    yearly you your yr ytd
"""
LABEL_WORDS = frozenset(_LABEL_WORDS.split())


def tagged_values(layout: Layout) -> dict[Cell, str]:
    """A tag for each amount and date, by which a model can point at it."""
    values = [cell for cell in layout.cells if cell.value is not None and cell.is_legible]
    return {cell: f"v{number}" for number, cell in enumerate(values, 1)}


def masked_text(layout: Layout, tags: dict[Cell, str], names: Iterable[Box]) -> str:
    """`names` are where names were read, since a Mr Gross is made of a label's words."""
    hidden = list(names)

    def show(cell: Cell) -> str:
        if tag := tags.get(cell):
            return f"[{tag}] {cell.amount:,.2f}" if cell.is_money else f"[{tag}] date"
        is_name = any(_holds(box, cell.box) for box in hidden) or _is_called_a_name(cell)
        return "" if is_name or not _is_label(layout, cell) else _label_words(cell.text)

    lines = (" | ".join(filter(None, map(show, row))) for row in layout.rows)
    return "\n".join(filter(None, lines))


def without_names(text: str, names: Iterable[str]) -> str:
    """Nothing tells Ms Gross from gross pay for certain, so her pages lose that word everywhere."""
    hidden = {word for name in names for word in name_words(name)} & LABEL_WORDS
    return _gaps_joined(re.sub(r"\w+", lambda it: LEFT_OUT if it[0] in hidden else it[0], text))


def _is_called_a_name(cell: Cell) -> bool:
    return any(label.says(words.EMPLOYEE) for label in cell.to_the_left()[:1])


def _is_label(layout: Layout, cell: Cell) -> bool:
    """Text, not in a sentence, that has an amount or a date beside it or under it."""
    if not cell.is_text or cell.in_sentence:
        return False
    under = layout.column_below(cell, within=4)
    return bool(values_after(cell)) or any(each.value is not None for each in under)


def _label_words(text: str) -> str:
    kept = [word if word in LABEL_WORDS else LEFT_OUT for word in re.findall(r"\w+", text.lower())]
    return _gaps_joined(" ".join(kept))


def _gaps_joined(text: str) -> str:
    return re.sub(f"{LEFT_OUT}( {LEFT_OUT})+", LEFT_OUT, text)


def _holds(box: Box, other: Box) -> bool:
    return box.left <= other.x <= box.right and box.top <= other.y <= box.bottom
