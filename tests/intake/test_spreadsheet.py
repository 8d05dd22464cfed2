from decimal import Decimal

import pytest

from underwriting.plumbing.spreadsheet import safe_row


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", " =1", "\tx", "\rx", "＝1"])
def test_text_that_a_spreadsheet_would_run_is_made_plain(text):
    assert safe_row([text]) == [f"'{text}"]


def test_other_values_are_left_alone():
    row = ["Ann O'Sample", "a=b", "", None, Decimal("-1.50")]
    assert safe_row(row) == row
