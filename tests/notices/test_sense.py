import pytest

from underwriting.notices.sense import is_mailable, is_placeholder


@pytest.mark.parametrize(
    "address",
    [
        "14 Birch Lane\nDayton, OH 45402",
        "14 birch lane dayton oh 45402-1234",
        "14 Birch Lane, Apt 2, Santa Fe, New Mexico, 87501, USA",
        "General Delivery\nWashington, D.C. 20090",
        "Unit 2050 Box 4190\nAPO AP 96278",
        "10 High Street\nLondon SW1A 2AA\nUNITED KINGDOM",
        "10 High Street\nLondon SW1A 2AA\nU.K.",
        "3 Canongate, Edinburgh EH8 8BX, Scotland",
        "Bagdat Cd. 12\n34728 Istanbul\nTurkey",
        "Damrak 1, 1012 LG Amsterdam, The Netherlands",
        "5 Rue des Jardins, Abidjan, Côte d'Ivoire",
        "12 Sejong-daero, Seoul 04524, Republic of Korea",
        "8 Rustaveli Ave, Tbilisi, Republic of Georgia",
        "PO Box 12, Majuro, MH 96960",
    ],
)
def test_addresses_that_can_be_mailed(address):
    assert is_mailable(address)


@pytest.mark.parametrize(
    "address",
    [
        "14 Birch Lane",
        "14 Birch Lane, Dayton, OH",
        "14 Birch Lane, Dayton 45402",
        "14 Birch Lane, Boston, MA 2134",
        "14 Birch Lane, Dayton, XQ 45402",
        "14 Birch Lane, OH 45402",
        "Dayton, OH 45402",
        "San Luis Obispo, CA 93401",
        "N/A, Dayton, OH 45402",
        "14 BIRCH LANE\nDAYTON\nOHIO",
        "14 BIRCH LANE\nAPT 2\nDAYTON OH",
        "14 BIRCH LANE\nAPT 2\nDAYTON",
        "14 Birch Lane, Macon, Georgia",
        "14 Birch Lane, Santa Fe, New Mexico",
        "14 Birch Lane, Dayton, United States",
    ],
)
def test_addresses_that_cannot(address):
    assert not is_mailable(address)


def test_a_placeholder_is_told_from_a_short_name():
    assert all(map(is_placeholder, ["N/A", "n.a.", "(none)", "Unknown", "TBD", "-", "???", "xxx"]))
    assert not any(map(is_placeholder, ["Na", "Nona Null", "X", "No recent balances"]))
