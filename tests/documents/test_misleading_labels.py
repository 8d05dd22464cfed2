"""Stubs on which a plain label is not what it seems."""

import pytest

from tests.documents.steps import read, values
from underwriting.embedded.sample_documents import Sheet

HEAD = [
    ["Harbor Freight Lines LLC", "Pay Statement"],
    ["Employee: Noor Whitfield", "Pay Date: 12/24/2026"],
    ["", "Pay Period: 12/07/2026 - 12/20/2026"],
]
PAY = [
    ["Earnings", "Current", "YTD"],
    ["Salary", "2,000.00", "52,000.00"],
    ["Total", "2,000.00", "52,000.00"],
]
TAXES = [
    ["Taxes", "Current", "YTD"],
    ["Federal Withholding", "220.00", "5,720.00"],
    ["Social Security", "124.00", "3,224.00"],
    ["Medicare", "29.00", "754.00"],
    ["Net Pay", "1,627.00", "42,302.00"],
]


def stub_with(*tables, facts=()):
    sheet = Sheet()
    y = sheet.table(sheet.table(50, [40, 330], HEAD), [40, 140, 300, 400], facts)
    for rows in tables:
        y = sheet.table(y, [40, -300, -400], rows)
    [document] = read(sheet.pdf())
    return document


def test_a_yearly_salary_called_gross_is_not_the_periods_pay():
    stub = stub_with(PAY, TAXES, facts=[["Gross Salary:", "52,000.00"]])
    assert (values(stub)["gross_pay"], stub.warnings) == ("2000.00", ())


@pytest.mark.parametrize("heading", ["2026 Totals So Far", "Your 2026"])
def test_the_years_totals_are_not_the_periods_whatever_their_heading(heading):
    now = [["Current Earnings"], ["Regular", "2,000.00"], ["Check Amount", "1,627.00"]]
    year = [[heading], ["Gross Pay", "52,000.00"], *([row[0], row[2]] for row in TAXES[1:])]
    figures = values(stub_with(now, year))
    assert figures.get("gross_pay") in (None, "2000.00")
    assert figures.get("net_pay") in (None, "1627.00")


@pytest.mark.parametrize("row", [["Hours Basis:", "Weekly"], ["Scheduled Hours", "40", "Weekly"]])
def test_how_hours_are_quoted_is_not_how_often_pay_comes(row):
    assert "frequency" not in values(stub_with(PAY, TAXES, facts=[row]))


def test_a_frequency_that_the_period_belies_is_flagged():
    stub = stub_with(PAY, TAXES, facts=[["Pay Frequency:", "Weekly"]])
    assert "Pay is given as weekly, but the period is that of biweekly pay." in stub.warnings


@pytest.mark.parametrize("gross", ["(2,000.00)", "-2,000.00"])
def test_pay_that_is_taken_back_is_not_income(gross):
    stub = stub_with([PAY[0], ["Gross Pay", gross, "50,000.00"]], TAXES)
    assert "gross_pay" not in values(stub)
    assert any("negative" in warning for warning in stub.warnings)
