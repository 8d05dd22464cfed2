"""Guessing a stub's missing figures from its sums and dates alone.

A sum can come right by chance. So a guess is used only if a model, which reads the labels, picks
the same value. Where two values would fit, no guess is made.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from itertools import accumulate, permutations, takewhile
from typing import Any, TypeVar

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.layout import Cell, Layout, label_before, money_after
from underwriting.evidence.documents.pay import Pay
from underwriting.lending.income import PayStub, pay_frequency
from underwriting.lending.income_checks import MEDICARE_RATE, SOCIAL_SECURITY_RATE, year_to_date

T = TypeVar("T")

LEAST_TAXED_SHARE = Decimal("0.8")  # Of gross pay. The rest may go on benefits before tax.
MOST_DAYS_TO_PAY = 14
_ROUNDING = Decimal("0.05")


def borne_out(layout: Layout, read: PayStub) -> dict[str, Decimal | date]:
    """By name, for the figures that `read` lacks."""
    stub = read
    for step in _period, _pay_date, _gross_and_net, _ytd_gross:
        stub = stub.model_copy(update=step(layout, stub))
    return {name: value for name, value in stub if value != getattr(read, name)}


def _period(layout: Layout, stub: PayStub) -> dict[str, Any]:
    """Two dates that are a pay period apart."""

    def is_period(start: date, end: date) -> bool:
        length = pay_frequency(PayStub(period_start=start, period_end=end))
        as_read = stub.period_start in (None, start) and stub.period_end in (None, end)
        return bool(length and stub.frequency in (None, length) and as_read)

    days = _days(layout) - {stub.pay_date}
    period = _only(pair for pair in permutations(days, 2) if is_period(*pair))
    return {"period_start": period[0], "period_end": period[1]} if period else {}


def _pay_date(layout: Layout, stub: PayStub) -> dict[str, Any]:
    """A date soon after the period's end."""
    if stub.pay_date or not (end := stub.period_end):
        return {}
    soon = (day for day in _days(layout) if 0 < (day - end).days <= MOST_DAYS_TO_PAY)
    return {"pay_date": _only(soon)}


def _gross_and_net(layout: Layout, stub: PayStub) -> dict[str, Any]:
    """An amount that the payroll taxes fit, and what is left of it after some printed sum."""
    pay = Pay(layout)
    amounts = {cell.amount for cell in layout.cells if cell.is_money and cell.amount}
    taken_out = {*pay.sums, *_runs(layout)}
    maybe = amounts - {each.value for each in pay.current if "taxable" in each.label}
    pay_lines = {each.value for each in pay.current if each.says(words.PAY_LINE)}
    grosses = [stub.gross_pay] if stub.gross_pay else _taxed(layout, amounts) & maybe
    nets = [stub.net_pay] if stub.net_pay else maybe - pay_lines
    most_kept = 1 - (SOCIAL_SECURITY_RATE + MEDICARE_RATE) * LEAST_TAXED_SHARE
    pair = _only(
        (gross, net)
        for gross in grosses
        for net in nets
        if gross / 2 < net < gross * most_kept and gross - net in taken_out
    )
    return {"gross_pay": pair[0], "net_pay": pair[1]} if pair else {}


def _ytd_gross(layout: Layout, stub: PayStub) -> dict[str, Any]:
    """An amount beside or under gross pay, or a multiple of it, that keeps the year's pace."""
    if stub.ytd_gross or not (gross := stub.gross_pay):
        return {}

    def keeps_pace(amount: Decimal) -> bool:
        check = year_to_date(stub.model_copy(update={"ytd_gross": amount}))
        return bool(check and check.agrees)

    money = [cell for cell in layout.cells if cell.is_money]
    near = [each for cell in money if cell.amount == gross for each in _next_to(layout, cell)]
    amounts = {cell.amount for cell in money if cell in near or not cell.amount % gross}
    return {"ytd_gross": _only(each for each in amounts if each > gross and keeps_pace(each))}


def _taxed(layout: Layout, amounts: set[Decimal]) -> set[Decimal]:
    """The amounts that Social Security and Medicare could have been withheld from.

    The year's totals add up too, so only the smallest such taxes count, and no amount that has a
    smaller one of the same kind just before it.
    """
    ratio = SOCIAL_SECURITY_RATE / MEDICARE_RATE
    pairs = permutations((each for each in amounts if each > 1), 2)
    withheld = [more for more, less in pairs if abs(more - less * ratio) <= _ROUNDING]
    if not withheld:
        return set()
    taxed = (min(withheld) - _ROUNDING) / SOCIAL_SECURITY_RATE
    return {
        cell.amount
        for cell in layout.cells
        if cell.is_money
        and taxed <= cell.amount <= taxed / LEAST_TAXED_SHARE
        and not _follows_its_period(cell)
    }


def _follows_its_period(cell: Cell) -> bool:
    """An amount of 250 or less may be a number of hours."""
    return any(each.is_money and 250 < each.amount < cell.amount for each in cell.to_the_left()[:1])


def _runs(layout: Layout) -> Iterator[Decimal]:
    """Each amount, and its sum with any number of those that follow it, down or across."""
    for cell in layout.cells:
        if cell.is_money:
            down = takewhile(lambda each: each.is_money, layout.column_below(cell, within=40))
            for run in down, money_after(cell):
                yield from accumulate((each.amount for each in run), initial=cell.amount)


def _next_to(layout: Layout, cell: Cell) -> list[Cell | None]:
    return [*money_after(cell), layout.below(cell, within=3)]


def _days(layout: Layout) -> set[date]:
    def is_of_something_else(cell: Cell) -> bool:
        label = label_before(cell) or layout.above(cell, within=3)
        return bool(label and label.says(words.ANOTHER_DATE))

    return {cell.day for cell in layout.cells if cell.is_date and not is_of_something_else(cell)}


def _only(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
