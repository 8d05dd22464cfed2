from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lending.test_rules import GOOD
from tests.support.policies import GRID, policy_with
from underwriting.lending.apr import annual_percentage_rate, apr_of
from underwriting.lending.facts import Facts
from underwriting.lending.loans import price_and_assess
from underwriting.lending.money import Rounding, Terms, monthly_payment

POLICY = policy_with(GRID)


def priced(months=36, rate=None, policy=POLICY, **changes):
    return price_and_assess(Facts(**GOOD | changes), policy, Decimal(10_000), months, rate)


@pytest.mark.parametrize(
    ("financed", "payment", "months", "irregular", "published"),
    [
        (5_000, 230, 24, {}, "9.69"),
        (6_000, 200, 36, {"odd_days": 19}, "11.82"),
        (5_000, 230, 24, {"last_payment": Decimal(280)}, "10.50"),
    ],
)
def test_the_examples_in_appendix_j(financed, payment, months, irregular, published):
    apr = annual_percentage_rate(Decimal(financed), Decimal(payment), months, **irregular)
    assert round(apr, 2) == Decimal(published)


@pytest.mark.parametrize(
    ("amount", "rate", "fee", "payment", "apr"),
    [
        (10_000, "13.94", "0.05", "341.48", "17.59"),  # Upgrade
        (10_000, "8", "0.04", "313.36", "10.79"),  # RocketLoans, which prints 10.796
        (6_000, "7.99", "0.05", "187.99", "11.51"),  # LendingClub
    ],
)
def test_lenders_published_aprs(amount, rate, fee, payment, apr):
    terms = Terms(amount=amount, term_months=36, annual_rate=rate, fee=fee)
    assert monthly_payment(terms, Rounding.HALF_UP) == Decimal(payment)
    assert round(apr_of(terms, Decimal(payment)), 2) == Decimal(apr)


@given(st.integers(1, 10**9), st.integers(0, 100), st.integers(1, 9_999), st.integers(1, 480))
def test_at_the_apr_the_payments_are_worth_the_proceeds(cents, rate, fee, months):
    terms = Terms(
        amount=Decimal(cents) / 100, term_months=months, annual_rate=rate, fee=Decimal(fee) / 10_000
    )
    payment = monthly_payment(terms, Rounding.UP)
    apr = apr_of(terms, payment)

    def worth(percent):
        return sum(payment * (1 + percent / 1200) ** -month for month in range(1, months + 1))

    assert worth(apr + Decimal("0.0001")) <= terms.proceeds <= worth(apr - Decimal("0.0001"))


@pytest.mark.parametrize(
    ("score", "months", "rate", "fee"),
    [(740, 36, "8.99", "0.02"), (739, 36, "13.94", "0.05"), (820, 37, "13.94", "0.05")],
)
def test_of_the_rows_that_fit_the_lowest_rate_wins(score, months, rate, fee):
    terms = priced(months, credit_score=score).terms
    assert (terms.annual_rate, terms.fee) == (Decimal(rate), Decimal(fee))


def test_dti_is_worked_out_on_the_grids_rate():
    loan = priced(credit_score=700)
    assert (loan.monthly_payment, round(loan.dti * 6_000, 2)) == (
        Decimal("341.48"),
        Decimal("841.48"),
    )


@pytest.mark.parametrize("score", [659, None])
def test_with_no_row_that_fits_the_case_is_referred(score):
    loan = priced(credit_score=score, policy=policy_with(f"[rules.credit_score]\noff = true{GRID}"))
    assert (loan.recommendation, [rule.name for rule in loan.missed]) == ("refer", ["price"])


def test_other_terms_are_priced_afresh_but_a_given_rate_stands():
    assert priced().on_terms(Decimal(9_000), 60).terms.annual_rate == Decimal("13.94")
    assert priced().grid_rate is None
    given = priced(rate=Decimal(7))
    assert (given.recommendation, given.grid_rate) == ("approve", Decimal("8.99"))
    assert given.on_terms(Decimal(9_000), 60).terms.annual_rate == 7


def test_a_rate_at_the_ceiling_passes_unless_a_fee_takes_it_over():
    assert not priced(rate=Decimal(36), policy=policy_with()).missed
    assert priced(rate=Decimal("36.0001"), policy=policy_with()).results["apr"] == "prohibit"
    assert priced(rate=Decimal(35)).results["apr"] == "prohibit"


@pytest.mark.parametrize(
    ("military", "rate", "prohibited"), [(True, 30, True), (True, 29, False), (None, 30, False)]
)
def test_a_covered_borrower_is_capped_at_36_percent(military, rate, prohibited):
    policy = policy_with(f"[[prices]]\nannual_rate = {rate}\nfee = 0.08", "max_apr = 60")
    assert bool(priced(policy=policy, military=military).prohibitions) is prohibited
