"""The debts that a consolidation loan pays off directly."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field

from underwriting.lending.masking import Mask
from underwriting.lending.money import dollars
from underwriting.lending.values import Value

LONGEST_CREDITOR = 200
MOST_PAYOFFS = 50
LEEWAY = Decimal("1.1")  # a statement and a credit report are seldom of the same day

Dollars = Annotated[Decimal, Field(gt=0, max_digits=14, decimal_places=2)]


class Payoff(Value):
    creditor: Annotated[str, Field(min_length=1, max_length=LONGEST_CREDITOR)]
    monthly_payment: Dollars
    balance: Dollars | None = None  # the first release did not ask for it
    account: Annotated[str, Field(max_length=20)] | None = None  # its id in the credit report

    def masked(self, mask: Mask) -> Self:
        """A report's creditors were masked when it was read."""
        if self.account:
            return self
        return self.model_copy(update={"creditor": mask(self.creditor)[:LONGEST_CREDITOR]})

    def __str__(self) -> str:
        balance = f", balance {dollars(self.balance)}" if self.balance else ""
        return f"{self.creditor}: {dollars(self.monthly_payment)} a month{balance}"


Payoffs = Annotated[tuple[Payoff, ...], Field(max_length=MOST_PAYOFFS)]


def total_payments(payoffs: Iterable[Payoff]) -> Decimal:
    return sum((payoff.monthly_payment for payoff in payoffs), Decimal(0))


def total_balance(payoffs: Iterable[Payoff]) -> Decimal:
    return sum((payoff.balance for payoff in payoffs if payoff.balance), Decimal(0))


def not_borne_out(named: Iterable[Payoff], accounts: Iterable[Payoff]) -> list[Payoff]:
    """The named payoffs that the credit report does not support.

    Each needs an account of its own, whose payment is about as high or higher and whose balance is
    about as low or lower. Otherwise it would lower DTI by more than it should.
    """
    spare, doubtful = sorted(accounts, key=lambda account: account.monthly_payment), []
    for payoff in named:
        fitting = (
            account
            for account in spare
            if payoff.monthly_payment <= account.monthly_payment * LEEWAY
            and (account.balance or 0) <= (payoff.balance or 0) * LEEWAY
        )
        if account := next(fitting, None):
            spare.remove(account)
        else:
            doubtful.append(payoff)
    return doubtful


def beyond_proceeds(balance: Decimal, proceeds: Decimal) -> str:
    return (
        f"the debts to be paid off come to {dollars(balance)}, "
        f"and the loan pays out only {dollars(proceeds)}"
    )
