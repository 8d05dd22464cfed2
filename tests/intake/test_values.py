from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from underwriting.intake.columns import COLUMNS
from underwriting.intake.values import Notation
from underwriting.lending.application import Application
from underwriting.plumbing.text import InvalidValue

thorough = settings(max_examples=150)
amounts = st.integers(1, 10**14 - 1).map(lambda cents: Decimal(cents).scaleb(-2))
days = st.dates(date(1990, 1, 1), date(2025, 12, 31))


def parse(name, text, **notation):
    return COLUMNS[name].parse(text, Notation(**notation))


def with_decimal_comma(text):
    return text.translate(str.maketrans(",.", ".,"))


def test_every_field_of_an_application_has_a_column():
    assert [*COLUMNS, "fields"] == list(Application.__dataclass_fields__)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("amount", "$25,000.00", 25000),
        ("amount", "25,000", 25000),
        ("amount", "USD 25 000", 25000),
        ("amount", "25.000,50", Decimal("25000.50")),
        ("amount", "1100.0000000000002", 1100),
        ("amount", "1e+05", 100000),
        ("stated_annual_income", "0", 0),
        ("monthly_debt", "N/A", None),
        ("annual_rate", "11.5%", Decimal("11.5")),
        ("annual_rate", "11,5 %", Decimal("11.5")),
        ("annual_rate", "11.125", Decimal("11.125")),
        ("annual_rate", "0.9%", Decimal("0.9")),
        ("annual_rate", "0", 0),
        ("current_dti", "290.38", Decimal("290.38")),
        ("current_dti", "43.000001", Decimal("43.0001")),
        ("term_months", " 36 months", 36),
        ("term_months", "5 years", 60),
        ("credit_score", "675.0", 675),
        ("credit_score", "9002", 9002),
        ("credit_score", "0", 0),
        ("reference", "000123", "000123"),
        ("purpose", "Debt Consolidation", "debt_consolidation"),
        ("applicant_name", " Rene\u0301e\xa0 Null ", "Renée Null"),
        ("applicant_name", "Na", "Na"),
        ("applicant_address", "1 Main St\r\n\r\nSalem, OR", "1 Main St\nSalem, OR"),
        pytest.param("applicant_address", "ab\r\n" * 166, "\n".join(["ab"] * 166), id="crlf"),
        ("applicant_id", "n/a", ""),
        ("applicant_id", "1E15", "1E15"),
        ("employment", "W-2", "employed"),
        ("employment", "Self-Employed", "self_employed"),
        ("employment", "pensioner", "retired"),
        ("income_verification", "No", "unverified"),
        ("received_on", "3/14/26", date(2026, 3, 14)),
        ("received_on", "14.03.2026", date(2026, 3, 14)),
        ("received_on", "03/03/2026 9:15 AM", date(2026, 3, 3)),
        ("received_on", "Sept 3rd, 2026", date(2026, 9, 3)),
        ("received_on", "04-Mar-26", date(2026, 3, 4)),
    ],
)
def test_usual_spellings_are_read(name, text, expected):
    assert parse(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("amount", "", "required"),
        ("amount", "0", "too small"),
        ("amount", "(500)", "negative"),
        ("amount", "1000.005", "decimal places"),
        ("amount", "999999999999", "too large"),
        ("monthly_debt", "1000000000000", "too large"),
        ("amount", "1.234", "1234 or 1.234"),
        ("amount", "25,00", "missing a digit"),
        ("amount", "25,0000", "a digit too many"),
        ("amount", "1,5", "decimal comma"),
        ("amount", "2500,00", "decimal comma"),
        ("monthly_debt", "3,5000", "a digit too many"),
        ("credit_score", "7,00", "decimal comma"),
        ("annual_rate", "11,5000", "decimal comma"),
        ("applicant_id", "1.23457E+15", "rounded"),
        ("applicant_id", "1,23457E+15", "rounded"),
        ("reference", "1.23457E15", "rounded"),
        ("received_on", "21/11/2025", "day first"),
        ("amount", "1.23E+05", "rounded"),
        ("amount", "€500", "not a number"),
        ("amount", "1,23,4", "not a number"),
        ("amount", "Infinity", "not a number"),
        ("annual_rate", "0.115", "0.115% or 11.5%"),
        ("annual_rate", "11.12345", "4 decimal places"),
        ("current_dti", "-1%", "negative"),
        ("current_dti", "1.13", "1.13% or 113%"),
        ("term_months", "36.5", "whole number"),
        ("reference", "a/b", "not a reference"),
        ("reference", "-a", "not a reference"),
        ("reference", "New", "reserved"),
        ("reference", "x" * 65, "limit is 64"),
        ("applicant_name", "a\0b", "U.0000"),
        ("applicant_name", "a\ud800", "U.D800"),
        ("applicant_name", "a\x1b[31m", "U.001B"),
        ("applicant_name", "#REF!", "spreadsheet error"),
        ("employment", "astronaut", "employed, part_time, self_employed, retired"),
        ("received_on", "03/04/2026", "day or the month first"),
        ("received_on", "26-03-04", "not a date"),
        ("received_on", "March 2026", "not a date"),
        ("received_on", "2026-02-30", "not a date"),
    ],
)
def test_a_bad_or_doubtful_value_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(InvalidValue, match=cause):
        parse(name, text)


@timezone.override("America/New_York")
def test_today_is_the_lenders_day(monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: datetime(2027, 1, 5, 3, tzinfo=UTC))
    assert parse("received_on", "2027-01-05T03:00Z") == date(2027, 1, 4)
    with pytest.raises(InvalidValue, match="future"):
        parse("received_on", "2027-01-05")


@thorough
@given(amounts, st.sampled_from(["{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} USD"]))
def test_money_is_read_back_to_the_cent(amount, layout):
    text = layout.format(amount)
    assert parse("monthly_debt", text) == amount
    assert parse("monthly_debt", with_decimal_comma(text), decimal_mark="comma") == amount


@thorough
@given(
    st.integers(1, 999_999),
    st.sampled_from(["{:,}", "{:,.1f}", "{:,.2f}", "{:.2f}"]),
    st.booleans(),
    st.sampled_from([None, "point", "comma"]),
)
def test_the_wrong_decimal_mark_refuses_an_amount_and_never_changes_it(amount, layout, comma, mark):
    text = with_decimal_comma(layout.format(amount)) if comma else layout.format(amount)
    try:
        outcome = parse("amount", text, decimal_mark=mark)
    except InvalidValue as error:
        outcome = error.option
    assert outcome in (amount, "decimal_mark")


@thorough
@given(days)
def test_dates_are_read_back(day):
    for layout in ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%A, %B %d, %Y"):
        assert parse("received_on", day.strftime(layout)) == day
    assert parse("received_on", f"{day:%d/%m/%Y}", date_order="dmy") == day
    assert parse("received_on", f"{day:%m/%d/%Y}", date_order="mdy") == day


@thorough
@given(st.text(st.characters()) | st.text("0123456789.,-+$%eE /:()", max_size=24))
def test_any_text_gives_a_storable_value_or_a_printable_refusal(text):
    for column in COLUMNS.values():
        try:
            result = str(column.parse(text))
        except InvalidValue as error:
            result = str(error)
        assert b"\0" not in result.encode()
