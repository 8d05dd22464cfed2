import pytest

from underwriting.lending.masking import Mask

MASK = Mask("José O'Neill-Allen", "12 Quince Lane\nSpringfield, IL 62701")


@pytest.mark.parametrize(
    ("typed", "masked"),
    [
        ("Spoke to José O'Neill-Allen today", "Spoke to [applicant] today"),
        (
            "JOSE called; allen's stub_allen.pdf",
            "[applicant] called; [applicant]'s stub_[applicant].pdf",
        ),
        ("Jose\u0301 called", "[applicant] called"),
        ("lives at 12 quince lane, Springfield IL 62701.", "lives at [address]."),
        ("the house on Quince Lane", "the house on [address]"),
        ("a challenge in the fast lane, 12 late", "a challenge in the fast lane, 12 late"),
    ],
)
def test_typed_text(typed, masked):
    assert MASK(typed) == masked


def test_a_name_is_found_in_a_script_without_spaces():
    assert Mask("王伟", "")("我给王伟打了电话") == "我给[applicant]打了电话"


def test_a_providers_text_loses_only_the_whole_name_and_street():
    assert MASK.whole("PO Box 1, Allen, TX") == "PO Box 1, Allen, TX"
    assert MASK.whole("File of ALLEN, JOSE at 12 Quince Lane") == "File of [applicant] at [address]"
