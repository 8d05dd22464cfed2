from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from underwriting.lending import deadlines
from underwriting.lending.money import (
    Rounding,
    Terms,
    debt_to_income,
    dollars,
    monthly_payment,
    percent,
)

loans = st.builds(
    Terms,
    amount=st.decimals("0.01", 1_000_000, places=2),
    term_months=st.integers(1, 480),
    annual_rate=st.decimals(0, 100, places=4),
)


@pytest.mark.parametrize(
    ("amount", "rate", "months", "rounding", "payment"),
    [
        (5_000, "12.61", 36, "up", "167.54"),
        (28_000, "14.07", 60, "up", "652.53"),
        (10_000, "13.94", 36, "half_up", "341.48"),
        (12_000, "12", 36, "up", "398.58"),
        (3_600, "0", 36, "up", "100.00"),
        (1_000, "12", 1, "up", "1010.00"),
    ],
)
def test_payments_match_published_ones(amount, rate, months, rounding, payment):
    terms = Terms(amount=amount, term_months=months, annual_rate=rate)
    assert str(monthly_payment(terms, Rounding(rounding))) == payment


@given(loans)
def test_a_payment_is_the_exact_annuity_to_the_cent(terms):
    rate, months = Fraction(terms.annual_rate) / 1200, terms.term_months
    exact = Fraction(terms.amount) * (rate / (1 - (1 + rate) ** -months) if rate else 1)
    exact /= 1 if rate else months
    noise = Fraction(1, 10**12)
    assert -noise < Fraction(monthly_payment(terms, Rounding.UP)) - exact < Fraction(1, 100)
    assert abs(Fraction(monthly_payment(terms, Rounding.HALF_UP)) - exact) <= Fraction(1, 200)


def test_dti_is_undefined_without_income_or_known_debts():
    assert debt_to_income(Decimal(100), Decimal(100), Decimal(0)) is None
    assert debt_to_income(None, Decimal(100), Decimal(50_000)) is None


@given(st.decimals("1e-18", "0.001"))
def test_a_ratio_over_its_limit_is_never_shown_as_the_limit(excess):
    limit = Decimal("0.43")
    ratio = limit + excess.quantize(Decimal("1e-18"))
    assert Decimal(percent(ratio, limit).rstrip("%")) > 43
    assert percent(limit, limit) == "43.00%"


def test_dollars_keep_their_cents():
    assert [dollars(Decimal(x)) for x in ("25000", "824.4", "0")] == ["$25,000", "$824.40", "$0"]


def test_legal_clocks():
    assert deadlines.notice_due(date(2027, 1, 4)) == date(2027, 2, 3)
    assert deadlines.notice_due(date(2027, 1, 31)) == date(2027, 3, 2)
    assert deadlines.notice_due_after_counteroffer(date(2027, 1, 4)) == date(2027, 4, 4)
    assert deadlines.keep_through(date(2027, 2, 3), 25) == date(2029, 3, 3)
    assert deadlines.keep_through(date(2027, 1, 31), 25) == date(2029, 2, 28)
