"""Files as people and their programs save them: each is read right, or its row is named."""

from datetime import date
from decimal import Decimal

import pytest

from tests.intake.files import ANN, BEN, HEADER, as_csv, as_xlsx, with_column
from tests.intake.reader import read, read_column
from underwriting.intake.problems import UnreadableFile


def references(rows):
    return [getattr(row, "reference", row) for row in rows]


def formatted(name, value, number_format):
    rows = with_column(name, value)

    def edit(sheet):
        sheet.cell(2, rows[0].index(name) + 1).number_format = number_format

    [row] = read(as_xlsx(*rows, edit=edit))
    return getattr(row, name, row)


def test_slips_do_not_add_up_to_a_decimal_comma():
    *slips, good = read_column("amount", "4,2000", "31,0000", "1,5", "25,00", "700")
    assert [slip.split(",")[0] for slip in slips] == ["Row 2", "Row 3", "Row 4", "Row 5"]
    assert good == 700


def test_one_decimal_comma_does_not_settle_the_other_amounts():
    doubtful, clear = read_column("amount", "1.234", "2.500,75")
    assert "could mean 1234 or 1.234" in doubtful
    assert clear == Decimal("2500.75")


def test_one_day_first_date_is_named_and_changes_no_other():
    doubtful, odd = read_column("received_on", "11/02/2025", "23/10/2025")
    assert "could have the day or the month first" in doubtful
    assert odd.startswith("Row 3, received_on: '23/10/2025' has the day first")

    *american, odd = read_column(
        "received_on", "11/02/2025", "11/20/2025", "11/21/2025", "23/10/2025"
    )
    assert american == [date(2025, 11, day) for day in (2, 20, 21)]
    assert odd.startswith("Row 5")


def test_a_day_first_date_that_no_other_depends_on_is_read():
    assert read_column("received_on", "23/10/2025") == [date(2025, 10, 23)]


def names_read(*names, encoding, stray=b"?"):
    content = as_csv(*with_column("applicant_name", *names)).decode().encode(encoding)
    return [getattr(row, "applicant_name", row) for row in read(content.replace(b"?", stray))]


def is_named(result, row):
    return result.startswith(f"Row {row}, applicant_name:") and "encoding is in doubt" in result


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_stray_byte_costs_its_own_row_and_garbles_no_other(encoding):
    good, stray = names_read("Inés Łuka", "Al D?Arcy", encoding=encoding, stray=b"\x92")
    assert good == "Inés Łuka"
    assert stray.startswith("Row 3, applicant_name: 'Al D\ufffdArcy' has a damaged character")


def test_a_rare_letter_in_a_file_with_a_stray_byte_is_not_garbled():
    rare, stray = names_read("Kɔfi Roy", "Al D?Arcy", encoding="utf-8", stray=b"\x92")
    assert (is_named(rare, 2), stray) == (True, "Al D’Arcy")


ACCIDENTS = [
    *("RENÉ’E ROY", "Sean Ó’Neill", "JOSÉ\xa0RUIZ", "Jo Weiß–Ott", "RENÉ… Roy", "CAFÉ® Ltd"),
    *("AL HLÚŠEK", "AL BENÍŠEK", "MICHÈ\xa0ROY", "René\xa0–Roy"),
]


@pytest.mark.parametrize("others", [[], ["Inés Muñoz"]])
@pytest.mark.parametrize("name", ACCIDENTS)
def test_windows_text_that_is_valid_utf8_by_accident_costs_its_own_row(name, others):
    name.encode("windows-1252").decode("utf-8")  # which proves the accident
    doubtful, *rest = names_read(name, *others, encoding="windows-1252")
    assert is_named(doubtful, 2)
    assert rest == others


def test_an_accident_that_gives_a_latin_letter_is_named_in_a_windows_file():
    doubtful, other = names_read("IRMÃ\xa0ROSA", "Inés Muñoz", encoding="windows-1252")
    assert (is_named(doubtful, 2), other) == (True, "Inés Muñoz")


@pytest.mark.parametrize(
    "names",
    [
        ["MILOŠ Roy"],
        ["Ștefan Roy"],
        ["Nguyễn Sơn"],
        ["Вера Рой"],
        ["王伟"],
        ["Kɔfi Roy", "Inés Roy"],
    ],
)
def test_utf8_needs_no_byte_order_mark(names):
    assert names_read(*names, encoding="utf-8") == names


def test_a_spreadsheets_number_for_a_date_is_named_as_that():
    assert "Format the column as dates" in read_column("received_on", "46370")[0]


def test_a_word_that_stands_for_nothing_is_quoted_where_a_value_is_required():
    assert read_column("amount", "NaN") == [
        "Row 2, amount: A value is required, and 'NaN' counts as none."
    ]


def test_saving_as_csv_utf8_settles_a_doubt():
    assert names_read("Kɔfi Roy", encoding="utf-8-sig") == ["Kɔfi Roy"]


@pytest.mark.parametrize(
    ("name", "header", "scale", "value", "expected"),
    [
        ("stated_annual_income", "MonthlyPay", "multiply = 12", "$4,100.50", 49206),
        ("stated_annual_income", "Weekly wage", "multiply = 52", "900", 46800),
        ("monthly_debt", "Debt per year", "divide = 12", "1000", Decimal("83.33")),
        ("term_months", "Term (yrs)", "multiply = 12", "5", 60),
        ("stated_annual_income", "Pay in 12 months", "multiply = 1", "50000", 50000),
    ],
)
def test_a_figure_for_another_period_stops_the_import_until_it_is_scaled(
    name, header, scale, value, expected
):
    content = as_csv([*HEADER, header], [*ANN, value])
    with pytest.raises(UnreadableFile, match="multiply = 12"):
        read(content, f"columns.{name} = '{header}'")
    [application] = read(content, f"columns.{name} = {{ from = '{header}', {scale} }}")
    assert getattr(application, name) == expected


def test_a_scaled_figure_keeps_its_bounds_and_a_blank_stays_blank():
    rows = read(
        as_csv(*with_column("term_months", "41", "")),
        "columns.term_months = { from = 'term_months', multiply = 12 }",
    )
    assert "too large" in rows[0]
    assert rows[1].term_months is None


@pytest.mark.parametrize(
    ("name", "value", "number_format", "expected"),
    [
        ("reference", 7, '"AP-"0000', "AP-0007"),
        ("reference", 123456, r"\A00\-00", "A1234-56"),
        ("reference", 7, '"AP"General', "AP7"),
        ("applicant_id", 4455667, "000-00-0000", "004-45-5667"),
        ("applicant_id", 4455667, "#,##0", "4455667"),
        ("stated_annual_income", 52999.999992, '"$"#,##0.00', 53000),
        ("stated_annual_income", 20000 / 3, "_($* #,##0.00_);_($* (#,##0.00)", Decimal("6666.67")),
        ("amount", 9000.5, "#,##0", Decimal("9000.50")),
        ("annual_rate", 1 / 9, "0.00%", Decimal("11.11")),
        ("current_dti", 0.43004, "0%", Decimal("43.004")),
        ("term_months", 3, '0" years"', 36),
    ],
)
def test_a_formatted_number_is_read_as_its_cell_shows_it(name, value, number_format, expected):
    assert formatted(name, value, number_format) == expected


def test_a_number_that_shows_too_many_places_is_still_refused():
    assert "more than 2 decimal places" in formatted("amount", 1.234, "0.000")


def test_a_cell_that_makes_openpyxl_warn_prints_nothing(capfd, recwarn):
    assert "spreadsheet error" in formatted("received_on", 10**9, "yyyy-mm-dd")
    assert not recwarn
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
def test_a_map_can_use_a_position_or_the_row_number(save):
    content = save(["", *HEADER[2:], ""], ["8", *ANN[2:], "Al"], ["9", *ANN[2:], "Bo"])
    rows = read(content, "columns = { reference.pattern = '{#1}-{#row}', applicant_name = '#5' }")
    assert [(row.reference, row.applicant_name) for row in rows] == [("8-2", "Al"), ("9-3", "Bo")]


def test_one_of_two_columns_with_the_same_header_can_be_chosen():
    content = as_csv([*HEADER, "amount"], [*ANN, "700"])
    with pytest.raises(UnreadableFile, match='amount = "#3" or "#6"'):
        read(content)
    assert read(content, "columns.amount = '#6'")[0].amount == 700


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["3 Elm Way", "", "Salem", "OR", "97301"], "3 Elm Way, Salem, OR 97301"),
        (["3 Elm Way", "Apt 2", "Boston", "MA", "2134"], "3 Elm Way, Apt 2, Boston, MA 02134"),
        (["3 Elm Way, Salem OR 97301", "", "Salem", "OR", "97301"], "3 Elm Way, Salem OR 97301"),
        (["N/A", "", "Salem", "OR", "97301"], ""),
    ],
)
def test_an_address_in_several_columns_is_joined(cells, expected):
    header = [*HEADER, "applicant_address", "Address 2", "City", "State", "ZIP code"]
    assert read(as_csv(header, [*ANN, *cells]))[0].applicant_address == expected


@pytest.mark.parametrize(
    ("street", "zip_code", "expected"),
    [
        ("PO Box 02134", "02134", "PO Box 02134, Boston, MA 02134"),
        ("1 Elm St, Boston, MA", "02134", "1 Elm St, Boston, MA 02134"),
        ("1 Elm St", "21341234", "1 Elm St, Boston, MA 021341234"),
    ],
)
def test_a_joined_address_loses_no_part(street, zip_code, expected):
    header, row = with_column("applicant_address", street)
    [read_row] = read(as_csv([*header, "City", "State", "ZIP"], [*row, "Boston", "MA", zip_code]))
    assert read_row.applicant_address == expected


def test_a_state_by_itself_is_not_taken_for_part_of_the_address():
    content = as_csv([*HEADER, "applicant_address", "State"], [*ANN, "3 Elm Way", "open"])
    assert read(content)[0].applicant_address == "3 Elm Way"


def test_a_separator_that_ends_every_row_changes_nothing():
    slipped = ["003", "Cy", "7", "other", "82", "000", ""]
    *good, error = read(as_csv(HEADER, [*ANN, ""], [*BEN, ""], slipped))
    assert good == read(as_csv(HEADER, ANN, BEN))
    assert error.startswith("Row 4: Has more cells")


@pytest.mark.parametrize("cell", [b'"A "big" van "', b'"A van', b'"A van of 20""'])
def test_a_stray_quotation_mark_costs_only_its_row(cell):
    content = as_csv([*HEADER, "title"], ["000", *ANN[1:], "?"], [*ANN, "a"], [*BEN, "b,\nc"])
    error, *good = read(content.replace(b"?", cell))
    assert error == "Row 2: Has a quotation mark that is not closed where its cell ends."
    assert references(good) == ["001", "002"]


@pytest.mark.parametrize("save", [as_csv, as_xlsx])
def test_a_section_heading_is_left_out_but_a_lone_value_is_not(save):
    content = save(HEADER, ANN, [], ["Second branch"], BEN, ["003"], ["", "Cy Mock"])
    found = references(read(content))
    assert [text[:5] for text in found] == ["001", "002", "Row 6", "Row 7"]


def test_a_heading_is_left_out_where_a_map_makes_names_from_references():
    content = as_csv(HEADER, ANN, ["Second branch"], BEN)
    rows = read(content, "columns.applicant_name.pattern = 'Applicant {reference}'")
    assert references(rows) == ["001", "002"]


def test_a_map_takes_a_bands_lower_end_and_catches_other_values():
    rows = [
        [*ANN[:3], purpose, "1", score, work]
        for purpose, score, work in (
            ("medical", "720-724", "retired"),
            ("kayak", "800+", "astronaut"),
            ("other", "701", ""),
        )
    ]
    read_rows = read(
        as_csv([*HEADER, "credit_score", "employment"], *rows),
        """[columns]
        credit_score = { from = "credit_score", lower_end = true }
        purpose = { from = "purpose", otherwise = "other" }
        employment = { from = "employment", otherwise = "other" }""",
    )
    assert [(row.purpose, row.credit_score, row.employment) for row in read_rows] == [
        ("medical", 720, "retired"),
        ("other", 800, "other"),
        ("other", 701, None),
    ]
