"""Reading a list of debts to pay off, in a file's cell, a form or the API.

>>> str(read_payoffs("Visa: 220, balance 4,800; Store card: $35 / 610.50"))
'Visa: $220 a month, balance $4,800; Store card: $35 a month, balance $610.50'
"""

import re

from pydantic import ValidationError

from underwriting.intake import values
from underwriting.intake.cells import quoted
from underwriting.intake.values import DecimalMark
from underwriting.lending.payoffs import LONGEST_CREDITOR, MOST_PAYOFFS, Payoff
from underwriting.plumbing.text import InvalidValue

HOW = "Write each debt as “Visa: 220, balance 4800”, with its monthly payment first."
_BEFORE_BALANCE = re.compile(r"balance:?|/", re.IGNORECASE)


class PayoffList(tuple[Payoff, ...]):
    __slots__ = ()

    def __str__(self) -> str:
        return "; ".join(map(str, self))


def read_payoffs(text: str, mark: DecimalMark | None = None) -> PayoffList:
    """One a line, or with semicolons between them. Raises InvalidValue."""
    entries = [entry.strip() for entry in re.split(r"[;\r\n]", text) if entry.strip()]
    if len(entries) > MOST_PAYOFFS:
        raise InvalidValue(f"List at most {MOST_PAYOFFS} debts.")
    payoffs = PayoffList(_payoff(entry, mark) for entry in entries)
    if len(set(payoffs)) < len(payoffs):
        raise InvalidValue("A debt is listed twice. If they are two, name them apart.")
    return payoffs


def _payoff(entry: str, mark: DecimalMark | None) -> Payoff:
    creditor, _, figures = re.sub(r"(?i)(balance):", r"\1", entry).rpartition(":")
    parts = [part.strip(" ,").removesuffix(" a month") for part in _BEFORE_BALANCE.split(figures)]
    if not creditor.strip() or len(parts) != 2 or not all(parts):
        raise InvalidValue(f"{quoted(entry)} needs a creditor, a payment and a balance. {HOW}")
    if len(creditor.strip()) > LONGEST_CREDITOR:
        raise InvalidValue(f"Name a creditor in at most {LONGEST_CREDITOR} characters.")
    payment, balance = (values.money(part, mark) for part in parts)
    if payment > balance:
        raise InvalidValue(f"In {quoted(entry)} the payment is more than the balance. {HOW}")
    try:
        return Payoff(
            creditor=values.line(creditor.strip()), monthly_payment=payment, balance=balance
        )
    except ValidationError:
        raise InvalidValue(
            f"{quoted(entry)} needs amounts above zero, in dollars and cents."
        ) from None
