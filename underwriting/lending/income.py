"""What pay stubs and W-2s say, and the yearly income that follows from it."""

import calendar
from datetime import date
from decimal import Decimal
from enum import StrEnum

from underwriting.lending.money import dollars, to_cents
from underwriting.lending.values import Value


class Frequency(StrEnum):
    WEEKLY = "weekly"
    BIWEEKLY = "biweekly"
    SEMIMONTHLY = "semimonthly"
    MONTHLY = "monthly"


PAY_DAYS_A_YEAR = {
    Frequency.WEEKLY: 52,
    Frequency.BIWEEKLY: 26,
    Frequency.SEMIMONTHLY: 24,
    Frequency.MONTHLY: 12,
}


class PayStub(Value):
    """Any figure may be unknown. Amounts are for one pay period, except `ytd_gross`."""

    employer: str | None = None
    employee_name: str | None = None
    pay_date: date | None = None
    period_start: date | None = None
    period_end: date | None = None
    frequency: Frequency | None = None  # As printed. `pay_frequency` also looks at the dates.
    gross_pay: Decimal | None = None
    ytd_gross: Decimal | None = None
    net_pay: Decimal | None = None
    deductions: Decimal | None = None  # Taxes and all else taken out, less what is paid back.
    pre_tax_benefits: Decimal | None = None  # Health premiums and the like, but not retirement.
    social_security_tax: Decimal | None = None
    medicare_tax: Decimal | None = None


class W2(Value):
    employer: str | None = None
    employee_name: str | None = None
    tax_year: int | None = None
    wages: Decimal | None = None  # Box 1.
    social_security_wages: Decimal | None = None  # Box 3.
    social_security_tax: Decimal | None = None  # Box 4.
    medicare_wages: Decimal | None = None  # Box 5.
    medicare_tax: Decimal | None = None  # Box 6.
    social_security_tips: Decimal | None = None  # Box 7.


FIGURE_LABELS = {
    "employer": "Employer",
    "employee_name": "Employee",
    "pay_date": "Pay date",
    "period_start": "Period from",
    "period_end": "Period to",
    "frequency": "Pay frequency",
    "gross_pay": "Gross pay",
    "ytd_gross": "Gross, year to date",
    "net_pay": "Net pay",
    "deductions": "Deductions",
    "pre_tax_benefits": "Benefits before tax",
    "social_security_tax": "Social Security",
    "medicare_tax": "Medicare",
    "tax_year": "Tax year",
    "wages": "Wages (box 1)",
    "social_security_wages": "Social Security wages",
    "medicare_wages": "Medicare wages (box 5)",
    "social_security_tips": "Social Security tips",
}


def show_figure(value: object) -> str:
    if isinstance(value, date):
        return f"{value:%b %-d, %Y}"
    return dollars(value) if isinstance(value, Decimal) else str(value or "nothing")


def yearly(pay: Decimal, frequency: Frequency) -> Decimal:
    return pay * PAY_DAYS_A_YEAR[frequency]


def yearly_from_total(total: Decimal, periods: int, frequency: Frequency) -> Decimal:
    """The pace of pay that came to `total` over some periods, such as the year to date."""
    return to_cents(yearly(total, frequency) / periods)


def pay_frequency(stub: PayStub) -> Frequency | None:
    """As printed, or else as the length of the pay period shows."""
    start, end = stub.period_start, stub.period_end
    if stub.frequency or not (start and end):
        return stub.frequency
    days = (end - start).days + 1
    rest_of_month = start.day == 16 and days == calendar.monthrange(start.year, start.month)[1] - 15
    # Some payrolls print a fortnight from one Friday to the same Friday, which is 15 days too.
    if rest_of_month or days == 16 or (days == 15 and start.day == 1):
        return Frequency.SEMIMONTHLY
    if 28 <= days <= 31:
        return Frequency.MONTHLY
    return {7: Frequency.WEEKLY, 14: Frequency.BIWEEKLY}.get(days)


def stub_income(stub: PayStub) -> Decimal | None:
    """A year of pay at this stub's rate."""
    frequency = pay_frequency(stub)
    return yearly(stub.gross_pay, frequency) if frequency and stub.gross_pay is not None else None


def w2_income(w2: W2) -> Decimal | None:
    """Box 5 if it is filled in, because box 1 leaves out what was saved for retirement."""
    return w2.medicare_wages or w2.wages


def pay_days_so_far(pay_date: date, frequency: Frequency) -> tuple[int, ...]:
    """Which pay day of the year this may be. The 15th can be a month's first or its second."""
    if frequency is Frequency.MONTHLY:
        return (pay_date.month,)
    if frequency is Frequency.SEMIMONTHLY:
        in_month = (1,) if pay_date.day < 12 else (1, 2) if pay_date.day < 18 else (2,)
        return tuple(2 * (pay_date.month - 1) + each for each in in_month)
    days_apart = 7 if frequency is Frequency.WEEKLY else 14
    return ((pay_date.timetuple().tm_yday - 1) // days_apart + 1,)
