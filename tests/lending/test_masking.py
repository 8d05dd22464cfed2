from datetime import UTC, datetime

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


@pytest.mark.parametrize(
    ("typed", "masked"),
    [
        ("José goes by Pepe; Mr Alen rang", "[applicant] goes by [word]; Mr [word] rang"),
        ("his sister odalys and BOB SMITH", "his sister [word] and [word] [word]"),
        ("Mr. Long and her sister June Day", "Mr. [word] and her sister [word]"),
        ("Bill will pay the bill", "[word] will pay the bill"),
        ("Спросите Олю, 李明 or Ng", "[word] [word], [word] or [word]"),
        ("SSN 123-45-6789, ann@example.com", "SSN [number], [e-mail]"),
    ],
)
def test_staffs_sentences_keep_nobodys_name(typed, masked):
    assert MASK.prose(typed) == masked
    assert MASK.prose(masked) == masked


@pytest.mark.parametrize(
    "typed",
    [
        "Strong file. DTI is 41% and the W-2 doesn't match YTD; we'll recheck on March 3rd.",
        "Reverify the SSDI award, which goes to his sister. Then repull credit.",
        "Proof Of Income, and 2 PAY STUBS",
        "Mitigants: $50k in savings, 7 yrs with the employer, no derogatories.",
    ],
)
def test_staffs_ordinary_words_are_kept(typed):
    assert MASK.prose(typed) == typed


@pytest.mark.parametrize(
    ("typed", "masked"),
    [
        *[
            (f"Gave {number}, twice.", "Gave [number], twice.")
            for number in (
                *("123-45-6789", "123 45 6789", "123.45.6789", "123456789", "xxx-xx-6789"),
                *("123\u201345\u20136789", "12-3456789", "4111 1111 1111 1111", "000123456789"),
                *("(217) 555-0142", "217-555-0142"),
            )
        ],
        *[
            (f"ID shows {day}.", "ID shows [birth date].")
            for day in (
                *("3/14/1985", "03-14-85", "1985-03-14", "14.3.1985", "March 14, 1985"),
                *("14th of March 1985", "14-Mar-85", "Sept. 4 2001"),
            )
        ],
        ("SSN#123-45-6789 DOB:3/14/85", "SSN#[number] DOB:[birth date]"),
        ("SSN ending in 6789, acct #44012", "SSN ending in [number], acct #[number]"),
        (
            "born in 1985; date of birth is March 14",
            "born in [birth date]; date of birth is [birth date]",
        ),
        ("DOB 031485 matches", "DOB [birth date] matches"),
        ("wrote to j.o@mail.example.com.", "wrote to [e-mail]."),
    ],
)
def test_identifiers_are_masked_whoever_they_belong_to(typed, masked):
    assert MASK(typed) == masked


def test_figures_and_recent_dates_are_left_as_typed():
    today = datetime.now(UTC)
    for text in (
        "DTI 0.43218765 on $25,000 over 36-60 months; scores 690 720 740; $12345678",
        f"Stubs of {today:%m/%d/%Y}, {today:%m/%d/%y} and {today:%B %d, %Y}; reply by {today:%F}",
        "Employed since 1998. Social Security $1,850, card balance 4200, LN-1005, 1/2/3",
        "Born abroad; a birth may be the cause",
    ):
        assert MASK(text) == text


def test_a_name_is_found_in_a_script_without_spaces():
    assert Mask("王伟", "")("我给王伟打了电话") == "我给[applicant]打了电话"


def test_a_providers_text_loses_only_the_whole_name_and_street():
    assert MASK.whole("PO Box 1, Allen, TX") == "PO Box 1, Allen, TX"
    assert MASK.whole("File of ALLEN, JOSE at 12 Quince Lane") == "File of [applicant] at [address]"


@pytest.mark.parametrize(
    ("name", "typed", "masked"),
    [
        ("Cher", "Cher has a voucher", "[applicant] has a voucher"),
        ("Malcolm X", "Malcolm X owes 3 x 5", "[applicant] owes 3 x 5"),
        ("J K", "J. K. called", "[applicant]. called"),
        ("A", "a late payment", "a late payment"),
        ("王 伟", "我给王伟打了电话", "我给[applicant]打了电话"),
        ("राहुल शर्मा", "राहुल ने फोन किया", "[applicant] ने फोन किया"),
        ("Łukasz Søren", "Lukasz and Soren", "[applicant] and [applicant]"),
        ("Νίκος", "ΝΊΚΟΣ", "[applicant]"),
        ("Ann O'Neill", "Ms ONeill", "Ms [applicant]"),
        ("R2 D2", "r2-d2 owes 2", "[applicant] owes 2"),
        ("Henry Ford 3", "Ford has 3 cards", "[applicant] has 3 cards"),
    ],
)
def test_names_of_every_shape(name, typed, masked):
    assert Mask(name, "")(typed) == masked


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("José O'Neill", "JOSE O'NEILL"),
        ("John Q. Public", "JOHN Q PUBLIC"),
        ("John Public", "John Q. Public"),
        ("John Smith Jr", "SMITH, JOHN"),
        ("Maria Garcia Lopez", "Maria Garcia"),
        ("Malcolm X", "MALCOLM X"),
        ("Cher", "CHER"),
    ],
)
def test_a_provider_may_spell_the_name_its_own_way(name, written):
    assert Mask(name, "").whole(f"File of {written} found") == "File of [applicant] found"


@pytest.mark.parametrize(
    "address", ["12 Quince Lane Reno NV 89501", "Apt 4B\n12 Quince Lane\nReno"]
)
def test_the_street_is_found_however_the_address_is_laid_out(address):
    mask = Mask("Ann Lee", address)
    assert mask.whole("Seen at 12 Quince Lane") == "Seen at [address]"
    assert mask("the house on Quince Lane") == "the house on [address]"


def test_a_longer_number_is_not_the_applicants():
    mask = Mask("Ann Lee", "PO Box 20, Reno, 89501")
    assert mask.whole("PO Box 2000, Chester") == "PO Box 2000, Chester"
    assert mask("earns 189501") == "earns 189501"
