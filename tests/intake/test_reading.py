from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.intake.files import ANN, BEN, HEADER, as_csv, as_xlsx, rewritten, with_column
from tests.intake.reader import read, read_column
from underwriting.intake.problems import UnreadableFile
from underwriting.intake.reading import BATCH_ROWS
from underwriting.lending.application import Application

BOTH = [
    Application("001", "Ann Example", Decimal(25000), "medical", Decimal(82000)),
    Application("002", "Ben Sample", Decimal("9000.50"), "other", Decimal(61000)),
]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_separator_and_line_ending(delimiter, ending):
    assert read(as_csv(HEADER, ANN, BEN, delimiter=delimiter, lineterminator=ending)) == BOTH


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "name", ["José", "Müller", "Peña", "Søren", "O’Neil", "Šimon", "Françoise"]
)
def test_one_accent_in_a_short_file_is_read_right(encoding, name):
    [application] = read(as_csv(*with_column("applicant_name", name), encoding=encoding))
    assert application.applicant_name == name


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
def test_titles_totals_empty_rows_and_untidy_headers_change_nothing(save):
    header = ["", " Reference", "APPLICANT NAME", "Amount ($)", "purpose", "Stated annual income"]
    total = ["", "Total", "", "34,000.50", "", ""]
    assert read(save(["March"], [], header, ["", *ANN], [""] * 6, ["", *BEN], total)) == BOTH


def test_an_application_is_not_taken_for_a_totals_line():
    rows = read(as_csv(HEADER, ["Total", *ANN[1:]], ["TOTAL-1", "", "5", "", "5"]))
    assert rows[0].reference == "Total"
    assert rows[1] == "Row 3, applicant_name: A value is required."


def test_two_clear_values_settle_the_file_even_from_its_last_rows():
    amounts = read_column("amount", *["1.234"] * BATCH_ROWS, "9000,5", "2.500,75")
    assert (amounts[0], amounts[-1]) == (1234, Decimal("2500.75"))
    assert read_column("received_on", "03/04/2026", "14/04/2026", "15/04/2026")[0] == date(
        2026, 4, 3
    )
    assert read_column("current_dti", "0.5", "18", "31")[0] == Decimal("0.5")


@pytest.mark.parametrize(
    ("name", "texts", "option", "notation", "expected"),
    [
        ("amount", ["1.234", "900"], "decimal_mark", {"decimal_mark": "comma"}, 1234),
        ("amount", ["25,00", "900"], "decimal_mark", {"decimal_mark": "comma"}, 25),
        ("amount", ["900,5", "25,000"], "decimal_mark", {"decimal_mark": "comma"}, 900.5),
        ("annual_rate", ["0.12", "11.5", "9"], "rate_as", {"rate_as": "fraction"}, 12),
        ("current_dti", ["0.3", "0.4", "2.5"], "dti_as", {"dti_as": "fraction"}, 30),
        ("received_on", ["03/04/2026"], "date_order", {"date_order": "mdy"}, date(2026, 3, 4)),
        (
            "received_on",
            ["03/04/2026", "13/04/2026", "04/13/2026"],
            "date_order",
            {"date_order": "dmy"},
            date(2026, 4, 3),
        ),
    ],
)
def test_doubt_names_the_option_that_settles_it(name, texts, option, notation, expected):
    error = read_column(name, *texts)[0]
    assert error.startswith(f"Row 2, {name}: '{texts[0]}'")
    assert option in error
    assert read_column(name, *texts, **notation)[0] == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [(b"9,Al,500,other,82,000,", "more cells"), (b"9,Al,500,other,82", "fewer cells")],
)
def test_a_row_that_slipped_from_under_its_headers_is_refused(line, cause):
    [error] = read(as_csv([*HEADER, "monthly_debt"]) + line)
    assert error.startswith(f"Row 2: Has {cause}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n1,2\n", "No header"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "not a CSV"),
        (b"\xd0\xcf\x11\xe0 old", "xls"),
        (b"PK\x03\x04 cut short", "damaged"),
        (as_csv(HEADER[:-1]), "missing: stated_annual_income"),
        (as_csv([*HEADER, "Amount"]), "'Amount' appears more than once"),
        (as_csv([*HEADER, "credit scor"]), "'credit scor' looks like credit_score"),
        (as_csv([*HEADER, "applicant_adress"]), "looks like applicant_address"),
        (as_csv([*HEADER, "APR"]), "'APR' looks like annual_rate"),
        (b'"reference,amount\n1,2', "Row 1 has a quotation mark"),
        (b"Loans\nloan_amnt;zip\n1;2\n", "Row 2 has 'loan_amnt', 'zip'. Rename"),
        pytest.param(as_csv(HEADER) + b'1,"a"b\n' * 1001, "More than 1,000 rows", id="quotes"),
        pytest.param(
            rewritten(as_xlsx(HEADER), b"schemas.openxmlformats.org/office", b"purl.oclc.org/o"),
            "Strict Open XML",
            id="strict",
        ),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_whole(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(content)


@pytest.mark.parametrize("header", ["applicant_age", "Applicant Email", "co_applicant_age"])
def test_another_fact_about_the_applicant_is_no_misspelling(header):
    assert read(as_csv([*HEADER, header], [*ANN, "41"])) == read(as_csv(HEADER, ANN))


def test_a_near_miss_can_be_left_out():
    content = as_csv([*HEADER, "APR"], [*ANN, "12"])
    assert read(content, ignore_columns=("apr",)) == BOTH[:1]


def test_workbook_cells_mean_what_they_show():
    def edit(sheet):
        sheet["A2"].number_format = "00000"
        sheet["F2"].number_format = "0.0%"
        sheet["G2"].number_format = '0.0"%"'

    header = [*HEADER, "annual_rate", "current_dti", "received_on"]
    row = [42, "Al", "1.234,50", "other", 0.1 + 0.2, 0.11125, 1.5, datetime(2026, 3, 4, 9)]  # noqa: DTZ001
    [application] = read(as_xlsx(header, row, edit=edit))
    assert application == Application(
        "00042",
        "Al",
        Decimal("1234.50"),
        "other",
        Decimal("0.30"),
        annual_rate=Decimal("11.125"),
        current_dti=Decimal("1.5"),
        received_on=date(2026, 3, 4),
    )


def test_a_merged_cell_applies_to_each_of_its_rows():
    rows = with_column("term_months", 60, None, None)
    content = as_xlsx(*rows, edit=lambda sheet: sheet.merge_cells("F2:F3"))
    assert [row.term_months for row in read(content)] == [60, 60, None]


def test_a_formula_without_a_result_is_not_taken_for_an_empty_cell():
    [error] = read(as_xlsx(*with_column("monthly_debt", "=100*12")))
    assert error.startswith("Row 2, monthly_debt: Is a formula with no saved result")


def test_a_formula_gives_its_saved_result():
    content = as_xlsx(*with_column("monthly_debt", 5, "=100*12", 7, '=""'))
    content = rewritten(content, b"<f>100*12</f><v />", b"<f>100*12</f><v>1200</v>")
    content = rewritten(content, b'<c r="F5">', b'<c r="F5" t="str">')
    assert [row.monthly_debt for row in read(content)] == [5, 1200, 7, None]


def test_two_sheets_of_applications_need_a_choice():
    def add_sheet(sheet):
        april = sheet.parent.create_sheet("April")
        april.append(HEADER)
        april.append(BEN)

    content = as_xlsx(HEADER, ANN, edit=add_sheet)
    with pytest.raises(UnreadableFile, match="'Sheet', 'April'") as refusal:
        read(content)
    assert refusal.value.problems[0].option == "sheet"
    assert read(content, sheet="april") == BOTH[1:]


MAP = """
[columns]
reference = { pattern = "L-{Id}" }
applicant_name = { constant = "Al" }
amount = "asked"
purpose = { from = "why", values = { "Credit Card" = "debt_consolidation" } }
annual_rate = { constant = 11.125 }
"""


def test_a_map_renames_translates_and_fills_in():
    first, second, third, fourth = read(
        as_csv(
            ["id", "asked", "why", "stated_annual_income"],
            ["7", "500,50", "credit card", "9"],
            ["8", "600", "Medical", "9"],
            ["9", "lots", "other", "9"],
            ["", "700", "other", "9"],
            delimiter=";",
        ),
        MAP,
    )
    assert first == Application(
        "L-7", "Al", Decimal("500.50"), "debt_consolidation", 9, annual_rate=Decimal("11.125")
    )
    assert second.purpose == "medical"
    assert third == "Row 4, amount (asked): 'lots' is not a number."
    assert fourth == "Row 5, reference: A value is required."


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[columns", "not valid TOML"),
        ("[columns]\namont = 'x'", "'amont' is not one of"),
        ("[columns]\namount = { from = 'x', constant = 1 }", "exactly one"),
        ("[columns]\namount = { form = 'x' }", "columns.amount.form"),
        ("[columns]\namount = '#6'", "'#6', which is not in the file"),
        ("[columns]\namount = { from = 'amount', otherwise = 1 }", "a list of values"),
        ("[columns]\npurpose = { from = 'purpose', multiply = 2 }", "for numbers"),
        ("[notation]\nrate_as = 'both'", "'percent' or 'fraction'"),
        ("[notation]\nrates_as = 'percent'", "notation.rates_as"),
        ("[columns]\namount = 'asked'", "takes amount from 'asked', which is not in the file"),
    ],
)
def test_a_bad_map_is_explained(toml, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(as_csv(HEADER, ANN), toml)
