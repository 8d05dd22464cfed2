"""Payments and debt-to-income ratios, and how figures are shown."""

from decimal import ROUND_HALF_UP, ROUND_UP, Context, Decimal
from enum import StrEnum

from underwriting.lending.values import Value

CENT = Decimal("0.01")

# Ratios are worked out to fewer digits than Decimal's usual 28. Otherwise the rounding error from
# dividing a yearly figure by 12 could push a ratio that equals its limit just over it.
_RATIO = Context(prec=22)


class Rounding(StrEnum):
    HALF_UP = "half_up"
    UP = "up"


class Terms(Value):
    amount: Decimal
    term_months: int
    annual_rate: Decimal  # percent
    fee: Decimal | None = None  # a fraction of the amount, taken from the proceeds

    @property
    def fee_amount(self) -> Decimal:
        fee = to_cents(self.amount * (self.fee or 0))
        return min(fee, self.amount - CENT)

    @property
    def proceeds(self) -> Decimal:
        """What the borrower receives, which Regulation Z calls the amount financed."""
        return self.amount - self.fee_amount

    def __str__(self) -> str:
        rate = interest_rate(self.annual_rate)
        fee = f" with a fee of {percent_limit(self.fee)}" if self.fee else ""
        return f"{dollars(self.amount)} over {self.term_months} months at {rate}{fee}"


def to_cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)


def monthly_payment(terms: Terms, rounding: Rounding) -> Decimal:
    rate = terms.annual_rate / 1200
    if rate:
        exact = _RATIO.divide(terms.amount * rate, 1 - (1 + rate) ** -terms.term_months)
    else:
        exact = terms.amount / terms.term_months
    return exact.quantize(CENT, ROUND_UP if rounding is Rounding.UP else ROUND_HALF_UP)


def debt_to_income(
    monthly_debt: Decimal | None, payment: Decimal, annual_income: Decimal
) -> Decimal | None:
    """Unrounded, and undefined without income or with unknown debts."""
    if monthly_debt is None or not annual_income:
        return None
    return _RATIO.divide((monthly_debt + payment) * 12, annual_income)


def dollars(amount: Decimal) -> str:
    """$25,000 or $824.40."""
    return f"${to_cents(amount):,}".removesuffix(".00")


def interest_rate(annual_rate: Decimal) -> str:
    """11.5%, from a rate that is already in percent."""
    return f"{annual_rate.normalize():f}%"


def percent(ratio: Decimal, *limits: Decimal) -> str:
    """A ratio as a percentage, with two decimals.

    More are added if rounding would make it look equal to one of the limits when it is not.
    """
    places = 2
    while True:
        shown = ratio.quantize(Decimal(1).scaleb(-2 - places), ROUND_HALF_UP)
        if shown == ratio or shown not in limits:
            return f"{shown.scaleb(2):,}%"
        places += 1


def percent_limit(ratio: Decimal) -> str:
    return f"{ratio.scaleb(2).normalize():f}%"
