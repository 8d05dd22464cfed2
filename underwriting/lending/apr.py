"""The annual percentage rate, by the actuarial method of Regulation Z's Appendix J."""

from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from underwriting.lending.money import Terms

PLACES = Decimal("0.0001")
_CLOSE_ENOUGH = Decimal("1e-10")  # of the monthly rate


def apr_of(terms: Terms, payment: Decimal) -> Decimal:
    """In percent. With no fee it is the note rate, so rounding a payment never breaks a ceiling."""
    if not terms.fee:
        return terms.annual_rate
    return max(
        annual_percentage_rate(terms.proceeds, payment, terms.term_months), terms.annual_rate
    )


@lru_cache(maxsize=4096)
def annual_percentage_rate(
    financed: Decimal,
    payment: Decimal,
    months: int,
    last_payment: Decimal | None = None,
    odd_days: int = 0,
) -> Decimal:
    """The rate, in percent, at which the payments are worth the amount financed.

    `odd_days` is how much longer than a month the first period is.
    """
    extra = 0 if last_payment is None else last_payment - payment
    total, odd = payment * months + extra, Decimal(odd_days) / 30
    if total <= financed:
        return Decimal(0)

    def surplus(rate: Decimal) -> Decimal:
        discount = (1 + rate) ** -months
        return (payment * (1 - discount) / rate + extra * discount) / (1 + odd * rate) - financed

    # The secant method. Both first guesses are too low, and from there it cannot overshoot.
    rate = (total - financed) / (total * (months + 1 + odd))
    previous = rate / 2
    previous_surplus = surplus(previous)
    while abs(rate - previous) > _CLOSE_ENOUGH:
        now = surplus(rate)
        step = now * (rate - previous) / (previous_surplus - now)
        previous, previous_surplus, rate = rate, now, rate + step
    return (rate * 1200).quantize(PLACES, ROUND_HALF_UP)
