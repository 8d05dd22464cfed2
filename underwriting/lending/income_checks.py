"""What an underwriter checks on pay stubs and W-2s.

A check that lacks one of its figures gives None: it neither agrees nor disagrees. No check's text
holds a name, so all of them may go into a memo. A disagreement is a reason to look, not a verdict.
"""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from underwriting.lending.income import (
    PAY_DAYS_A_YEAR,
    W2,
    Frequency,
    PayStub,
    pay_days_so_far,
    pay_frequency,
    stub_income,
    w2_income,
    yearly_from_total,
)
from underwriting.lending.money import dollars, to_cents
from underwriting.lending.people import same_person
from underwriting.lending.values import Value

TOLERANCE = Decimal("0.10")
MAX_STUB_AGE_DAYS = 30

SOCIAL_SECURITY_RATE = Decimal("0.062")
MEDICARE_RATE = Decimal("0.0145")
HIGHER_MEDICARE_RATE, HIGHER_MEDICARE_FROM = Decimal("0.0235"), 200_000
# The yearly pay on which Social Security is owed. It has never fallen, so a later year's is at
# least the last one here.
WAGE_BASES = {2023: 160_200, 2024: 168_600, 2025: 176_100, 2026: 184_500}
LOWEST_WAGE_BASE = 100_000  # For earlier years, and stubs without a date.

_ROUNDING = Decimal("0.05")
_TAXED_PERKS = Decimal("1.02")  # Life cover and the like are taxed, but are not in gross pay.
FROM_THE_SOURCE = "A copy straight from the employer or its payroll site"


class Check(Value):
    name: str
    agrees: bool
    text: str
    ask_for: str | None = None  # What would settle a disagreement.


def document_checks(document: PayStub | W2) -> list[Check]:
    """Those that need nothing but the document."""
    if isinstance(document, W2):
        made = [w2_social_security(document), w2_medicare(document)]
    else:
        checks = net_pay, social_security, medicare, year_to_date, dates_in_order, frequency_fits
        made = [check(document) for check in checks]
    return [check for check in made if check]


def applicant_checks(
    document: PayStub | W2, applicant_name: str, applied_on: date, today: date
) -> list[Check]:
    """Those that hold a document against its application."""
    made = [employee_name(document, applicant_name)]
    if isinstance(document, PayStub):
        made.append(stub_age(document, applied_on, today))
    return [check for check in made if check]


def income_checks(
    stubs: Sequence[PayStub], w2s: Sequence[W2], stated_income: Decimal | None
) -> list[Check]:
    """One person's stubs, W-2s and stated income, against each other. Give one of each per job."""
    by_stubs, by_w2s = _total(list(map(stub_income, stubs))), _total(list(map(w2_income, w2s)))
    stub, w2, stated = "Yearly pay by the stubs", "W-2 pay", "stated income"
    made = [
        _compare(
            "stub_against_stated",
            stub,
            by_stubs,
            stated,
            stated_income,
            "Proof of any other income",
        ),
        _compare(
            "w2_against_stated",
            w2,
            by_w2s,
            stated,
            stated_income,
            "Proof of a raise or of other income",
        ),
        _compare(
            "stub_against_w2",
            stub,
            by_stubs,
            w2,
            by_w2s,
            "The employer’s word on the change in pay",
        ),
    ]
    return [check for check in made if check]


def net_pay(stub: PayStub) -> Check | None:
    if stub.gross_pay is None or stub.net_pay is None:
        return None
    gross, net = dollars(stub.gross_pay), dollars(stub.net_pay)
    if stub.deductions is None:
        text = f"Net pay of {net} is more than gross pay of {gross}."
        return _check("net_pay", False, text) if stub.net_pay > stub.gross_pay else None
    left = stub.gross_pay - stub.deductions
    text = (
        f"Gross pay of {gross} less deductions of {dollars(stub.deductions)} "
        f"leaves {dollars(left)}. Net pay is {net}."
    )
    return _check("net_pay", abs(left - stub.net_pay) <= _ROUNDING, text)


def social_security(stub: PayStub) -> Check | None:
    if stub.gross_pay is None or stub.social_security_tax is None:
        return None
    year = min(stub.pay_date.year, max(WAGE_BASES)) if stub.pay_date else 0
    may_have_stopped = _paid_so_far(stub) > WAGE_BASES.get(year, LOWEST_WAGE_BASE)
    withheld, rate = stub.social_security_tax, SOCIAL_SECURITY_RATE
    if may_have_stopped and withheld < _taxed_pay(stub) * rate - _ROUNDING:
        text = "Social Security is under 6.2% of pay, as it is once the year’s limit is reached."
        return _check("social_security", True, text)
    return _withholding("social_security", "Social Security", withheld, stub, rate, rate)


def medicare(stub: PayStub) -> Check | None:
    if stub.gross_pay is None or stub.medicare_tax is None:
        return None
    highest = HIGHER_MEDICARE_RATE if _paid_so_far(stub) > HIGHER_MEDICARE_FROM else MEDICARE_RATE
    return _withholding("medicare", "Medicare", stub.medicare_tax, stub, MEDICARE_RATE, highest)


def year_to_date(stub: PayStub) -> Check | None:
    if stub.gross_pay is None or stub.ytd_gross is None:
        return None
    so_far = f"Pay of {dollars(stub.ytd_gross)} for the year to date"
    if stub.ytd_gross < stub.gross_pay:
        text = f"{so_far} is less than this period’s {dollars(stub.gross_pay)}."
        return _check("year_to_date", False, text)
    frequency, income = pay_frequency(stub), stub_income(stub)
    if not (frequency and income and stub.pay_date):
        return None
    # Some employers count by the period that is paid for, and not by the day it is paid on.
    days = [
        day for day in (stub.pay_date, stub.period_end) if day and day.year == stub.pay_date.year
    ]
    counts = [count for day in days for count in pay_days_so_far(day, frequency)]
    paces = {count: yearly_from_total(stub.ytd_gross, count, frequency) for count in counts}
    count = min(paces, key=lambda each: abs(paces[each] - income))
    return _compare(
        "year_to_date",
        f"{so_far} took {count} pay day{'s' * (count > 1)}, so the yearly pace",
        paces[count],
        "this stub’s yearly rate",
        income,
        "The start date, and any raise, leave or bonus this year",
    )


def frequency_borne_out(stub: PayStub, chosen: Frequency | None) -> Frequency:
    """The pay frequency that the stub itself supports, when it prints none.

    It is the one that the person chose, if the year-to-date pay fits it. Otherwise it is monthly,
    which gives the least income. On the year's first pay day every frequency fits, so the choice
    counts for nothing.
    """

    def fits(frequency: Frequency) -> bool:
        check = year_to_date(stub.model_copy(update={"frequency": frequency}))
        return bool(check and check.agrees)

    if not chosen or not fits(chosen):
        return Frequency.MONTHLY
    much_rarer = [
        each for each in Frequency if 2 * PAY_DAYS_A_YEAR[each] <= PAY_DAYS_A_YEAR[chosen]
    ]
    return min(filter(fits, much_rarer), key=PAY_DAYS_A_YEAR.__getitem__, default=chosen)


def frequency_fits(stub: PayStub) -> Check | None:
    """Fails if the period is longer than the frequency allows, which would overstate pay."""
    by_period = pay_frequency(stub.model_copy(update={"frequency": None}))
    if (
        stub.frequency
        and by_period
        and PAY_DAYS_A_YEAR[stub.frequency] > PAY_DAYS_A_YEAR[by_period]
    ):
        text = f"Pay is given as {stub.frequency}, but the period is that of {by_period} pay."
        return _check("frequency", False, text)
    return None


def dates_in_order(stub: PayStub) -> Check | None:
    """Fails if the dates are out of order. Gives None if they are fine."""
    start, end, paid = stub.period_start, stub.period_end, stub.pay_date
    if start and end and end < start:
        return _check("dates", False, "The pay period ends before it starts.")
    if end and paid and abs(days := (paid - end).days) > 35:
        return _check("dates", False, f"The pay date is {abs(days)} days from the period’s end.")
    return None


def w2_social_security(w2: W2) -> Check | None:
    if w2.social_security_wages is None or w2.social_security_tax is None:
        return None
    due = (w2.social_security_wages + (w2.social_security_tips or 0)) * SOCIAL_SECURITY_RATE
    return _w2_tax("social_security", "Social Security in box 4", w2.social_security_tax, due)


def w2_medicare(w2: W2) -> Check | None:
    if w2.medicare_wages is None or w2.medicare_tax is None:
        return None
    above = max(w2.medicare_wages - HIGHER_MEDICARE_FROM, Decimal(0))
    due = (w2.medicare_wages - above) * MEDICARE_RATE + above * HIGHER_MEDICARE_RATE
    return _w2_tax("medicare", "Medicare in box 6", w2.medicare_tax, due)


def employee_name(document: PayStub | W2, applicant_name: str) -> Check | None:
    if not document.employee_name:
        return None
    same = same_person(document.employee_name, applicant_name)
    text = f"The employee’s name {'matches' if same else 'does not match'} the applicant’s."
    return _check("name", same, text, "The applicant’s own document, or proof of a change of name")


def stub_age(stub: PayStub, applied_on: date, today: date) -> Check | None:
    if not stub.pay_date:
        return None
    # Payroll sites show a stub a few days before its pay day.
    if (ahead := (stub.pay_date - today).days) > 7:
        return _check("age", False, f"The pay date is {ahead} days in the future.")
    days = (applied_on - stub.pay_date).days
    when = f"{days:,} day{'s' * (days != 1)} before" if days > 0 else "no earlier than"
    text = f"The stub is dated {when} the application."
    ask_for = f"A pay stub from the last {MAX_STUB_AGE_DAYS} days"
    return _check("age", days <= MAX_STUB_AGE_DAYS, text, ask_for)


def w2_age(w2: W2, applied_on: date) -> Check | None:
    """Fails if a later W-2 should exist by now. Employers send them by the end of January."""
    latest = applied_on.year - (1 if applied_on.month > 2 else 2)
    if not w2.tax_year or w2.tax_year >= latest:
        return None
    return _check("w2_age", False, f"The latest W-2 is for {w2.tax_year}.", "Last year’s W-2")


def total_against_stated(total: Decimal, stated_income: Decimal) -> Check | None:
    """For two people, of whom one sent only stubs and the other only W-2s."""
    what, ask_for = "Yearly pay by the documents", "Proof of any other income"
    return _compare("total_against_stated", what, total, "stated income", stated_income, ask_for)


def _check(name: str, agrees: bool, text: str, ask_for: str = FROM_THE_SOURCE) -> Check:
    return Check(name=name, agrees=agrees, text=text, ask_for=None if agrees else ask_for)


def _compare(
    name: str, what: str, amount: Decimal | None, against: str, base: Decimal | None, ask_for: str
) -> Check | None:
    if amount is None or not base:
        return None
    gap = (amount - base) / base
    how = f"{abs(gap):.1%} {'above' if gap > 0 else 'below'}" if gap else "the same as"
    text = f"{what} is {dollars(amount)}: {how} {against} of {dollars(base)}."
    return _check(name, abs(gap) <= TOLERANCE, text, ask_for)


def _total(incomes: list[Decimal | None]) -> Decimal | None:
    known = [income for income in incomes if income is not None]
    return sum(known, Decimal(0)) if known and len(known) == len(incomes) else None


def _paid_so_far(stub: PayStub) -> Decimal:
    """Without a year-to-date figure, the most that it could be."""
    return stub.ytd_gross or stub_income(stub) or Decimal(0)


def _taxed_pay(stub: PayStub) -> Decimal:
    return (stub.gross_pay or Decimal(0)) - (stub.pre_tax_benefits or 0)


def _withholding(
    name: str, label: str, withheld: Decimal, stub: PayStub, rate: Decimal, highest_rate: Decimal
) -> Check:
    """A stub seldom says which benefits come out before tax, so any share of them may have."""
    due = to_cents(_taxed_pay(stub) * rate)
    most = (stub.gross_pay or 0) * highest_rate * _TAXED_PERKS
    agrees = due - _ROUNDING <= withheld <= most + _ROUNDING
    verdict = "which fits this pay" if agrees else f"where this pay calls for {dollars(due)}"
    return _check(name, agrees, f"{label} withheld is {dollars(withheld)}, {verdict}.")


def _w2_tax(name: str, label: str, withheld: Decimal, due: Decimal) -> Check:
    agrees = abs(withheld - due) <= 1  # A year of rounding.
    verdict = "which fits the wages" if agrees else f"where the wages call for {dollars(due)}"
    text = f"{label} is {dollars(withheld)}, {verdict}."
    return _check(name, agrees, text, "An IRS wage transcript for that year")
