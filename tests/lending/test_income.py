from datetime import date
from decimal import Decimal

import pytest

from underwriting.lending import income, income_checks
from underwriting.lending.income import W2, Frequency, PayStub

STUB = PayStub(
    employee_name="Dana Whitfield",
    pay_date=date(2026, 6, 26),
    frequency="biweekly",
    gross_pay="2000",
    ytd_gross="26000",
    net_pay="1454.65",
    deductions="545.35",
    pre_tax_benefits="100",
    social_security_tax="117.80",
    medicare_tax="27.55",
)


def stub(**changes):
    return PayStub(**STUB.model_dump() | changes)


def failures(checks):
    return {check.name: check.text for check in checks if not check.agrees}


@pytest.mark.parametrize(
    ("a_year", "a_month"),
    [
        (income.yearly(Decimal(2000), Frequency.BIWEEKLY), "4333.33"),
        (income.yearly(Decimal(2000), Frequency.SEMIMONTHLY), "4000.00"),
        (income.yearly_from_total(Decimal(24_700), 13, Frequency.BIWEEKLY), "4116.67"),
    ],
)
def test_yearly_income(a_year, a_month):
    assert income.to_cents(a_year / 12) == Decimal(a_month)


@pytest.mark.parametrize(
    ("start", "end", "frequency"),
    [
        ("2026-03-02", "2026-03-08", "weekly"),
        ("2026-03-01", "2026-03-14", "biweekly"),
        ("2026-03-01", "2026-03-15", "semimonthly"),
        ("2028-02-16", "2028-02-29", "semimonthly"),
        ("2026-02-01", "2026-02-28", "monthly"),
        ("2026-03-06", "2026-03-20", None),
        ("2026-03-02", "2026-03-04", None),
    ],
)
def test_frequency_follows_from_the_period_when_it_is_not_printed(start, end, frequency):
    assert income.pay_frequency(PayStub(period_start=start, period_end=end)) == frequency


def test_a_true_stub_passes_each_check():
    checks = income_checks.document_checks(STUB)

    assert [(each.name, each.agrees, each.ask_for) for each in checks] == [
        (name, True, None) for name in ("net_pay", "social_security", "medicare", "year_to_date")
    ]


def test_a_raised_gross_fails_each_check():
    failed = failures(income_checks.document_checks(stub(gross_pay=3000)))

    assert "$179.80" in failed["social_security"]
    assert "$42.05" in failed["medicare"]
    assert "leaves $2,454.65" in failed["net_pay"]
    assert "33.3% below" in failed["year_to_date"]


def test_unknown_figures_neither_agree_nor_disagree():
    today = date(2026, 7, 1)

    assert income_checks.document_checks(PayStub()) == income_checks.document_checks(W2()) == []
    assert income_checks.applicant_checks(PayStub(), "Dana Whitfield", today, today) == []
    assert income_checks.income_checks([STUB, PayStub()], [], Decimal(52_000)) == []


@pytest.mark.parametrize(
    ("ytd", "agrees", "says"),
    [
        (24_700, True, "5.0% below"),
        (23_400, True, "10.0%"),
        (23_000, False, "11.5%"),
        (1500, False, "less than"),
    ],
)
def test_the_year_to_date_may_be_a_tenth_out(ytd, agrees, says):
    check = income_checks.year_to_date(stub(ytd_gross=ytd))

    assert check.agrees is agrees
    assert says in check.text


def test_high_earners_stop_paying_social_security_and_pay_more_medicare():
    taxes = {"gross_pay": 20_000, "social_security_tax": 0, "medicare_tax": "467.65"}

    late, early = (
        failures(income_checks.document_checks(stub(ytd_gross=ytd, **taxes)))
        for ytd in (260_000, 100_000)
    )

    assert early.keys() - late.keys() >= {"social_security", "medicare"}


def test_a_w2s_taxes_are_held_against_its_wages():
    boxes = {"social_security_wages": 50_000, "social_security_tax": 3100, "medicare_tax": 725}

    assert not failures(income_checks.document_checks(W2(medicare_wages=50_000, **boxes)))
    assert list(failures(income_checks.document_checks(W2(medicare_wages=80_000, **boxes)))) == [
        "medicare"
    ]


@pytest.mark.parametrize(
    ("printed", "applicant", "same"),
    [
        ("WHITFIELD, DANA M", "Dana Marie Whitfield", True),
        ("Jose Nunez-Ortiz", "José Núñez", True),
        ("SEAN OROURKE JR", "Sean O’Rourke", True),
        ("DanaWhitfield", "Dana Whitfield", True),
        ("Dan Whitfield", "Dana Whitfield", False),
        ("Dana A Whitfield", "Dana B Whitfield", False),
        ("Mary Ann Smith", "Mary Ann Jones", False),
        ("Sam Lee Sr", "Sam Lee Jr", False),
        ("Whitfield", "Dana Whitfield", False),
    ],
)
def test_names_are_matched_as_a_person_would(printed, applicant, same):
    check = income_checks.employee_name(stub(employee_name=printed), applicant)

    assert check.agrees is same
    assert printed not in check.text


@pytest.mark.parametrize(
    ("applied_on", "agrees"),
    [
        (date(2026, 7, 26), True),
        (date(2026, 7, 27), False),
        (date(2026, 6, 24), True),
        (date(2026, 6, 1), False),
    ],
)
def test_a_stub_is_at_most_thirty_days_old_and_not_from_the_future(applied_on, agrees):
    assert income_checks.stub_age(STUB, applied_on, today=applied_on).agrees is agrees


def test_jobs_add_up_and_box_five_is_preferred():
    forms = [W2(wages=45_000, medicare_wages=51_000), W2(wages=12_000)]
    stubs = [STUB, PayStub(gross_pay=1000, frequency="monthly")]

    true, inflated = (
        income_checks.income_checks(stubs, forms, Decimal(each)) for each in (65_000, 90_000)
    )

    assert [check.agrees for check in true] == [True] * 3
    assert failures(inflated) == {
        "stub_against_stated": (
            "Yearly pay by the stubs is $64,000: 28.9% below stated income of $90,000."
        ),
        "w2_against_stated": "W-2 pay is $63,000: 30.0% below stated income of $90,000.",
    }
