"""Replies of our own making, and the figures that come from them."""

import tracemalloc
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from underwriting.embedded import synthetic_reports as synthetic
from underwriting.embedded.synthetic_reports import FROZEN, NO_FILE, NO_SCORE, OUTAGE, Debt, Subject
from underwriting.evidence.smartapi import orders
from underwriting.evidence.smartapi.mismo import LARGEST_BYTES, Unusable, parse, text
from underwriting.evidence.smartapi.replies import read_reply
from underwriting.evidence.smartapi.report import read_report
from underwriting.lending.credit_figures import likely_duplicates
from underwriting.lending.masking import Mask
from underwriting.lending.people import Identifiers, Person

TODAY = date(2027, 1, 4)
ANA = Person(
    "Ana María O'Neil", "4 Elm Way\nSalem, OR 97301", Identifiers("666123456", date(1984, 7, 19))
)
CARD = Debt("Juniper Bank", "481100573321", 4_000, 120, limit=9_000)
MANY_TAXPAYERS = b"".join(
    b"<TaxpayerIdentifierValue>%09d</TaxpayerIdentifierValue>" % number for number in range(51)
)


def written(debts=(CARD,), person=ANA, **subject):
    return synthetic.report([Subject(person, **subject)], debts, dated=TODAY)


def read(content, applicant=ANA):
    return read_report(read_reply(content), [applicant], Mask(applicant.name, applicant.address))


def figures(*debts, **subject):
    return read(written(debts or (CARD,), **subject))[0]


@pytest.mark.parametrize(
    ("scores", "state", "score", "bureau"),
    [
        ((590, 648, 605), "available", 605, "TransUnion"),
        ((693, 661, NO_SCORE), "available", 661, "Experian"),
        ((9002, 700, 710), "available", 700, "Experian"),
        ((720, OUTAGE, 700), "partial", 700, "TransUnion"),
        ((720, FROZEN, FROZEN), "partial", 720, "Equifax"),
        ((NO_SCORE, NO_FILE, NO_SCORE), "no_score", None, "Equifax"),
        ((FROZEN, NO_FILE, FROZEN), "frozen", None, "Equifax"),
        ((NO_FILE, NO_FILE, NO_FILE), "no_file", None, "Equifax"),
    ],
)
def test_the_bureaus_answers_give_the_state_and_the_deciding_score(scores, state, score, bureau):
    report = figures(scores=scores)
    assert (report.state, report.score, report.bureau.name) == (state, score, bureau)
    assert (report.monthly_debt is None) == (state in ("frozen", "no_file"))
    assert bool(report.credit_freeze) == (FROZEN in scores)


def test_errors_are_not_taken_for_an_empty_file():
    with pytest.raises(Unusable, match="errors"):
        figures(scores=(OUTAGE, NO_FILE, OUTAGE))


@pytest.mark.parametrize(
    ("changes", "debt"),
    [
        ({"payment": None}, 200),
        ({"payment": 0, "balance": 90}, 10),
        ({"payment": 0, "kind": "Installment", "loan": "Educational"}, 40),
        ({"payment": None, "kind": "Installment", "loan": "Automobile"}, None),
        ({"payment": None, "kind": "Mortgage", "loan": "Mortgage"}, None),
        ({"balance": 0}, 0),
        ({"balance": "-35.00"}, 0),
        ({"balance": None}, 120),
        ({"status": "Closed"}, 120),
        ({"status": "Closed", "rating": "ChargeOff"}, 0),
        ({"payment": "120.505"}, Decimal("120.50")),
    ],
)
def test_a_balance_without_a_payment_is_imputed_or_unknown(changes, debt):
    assert figures(replace(CARD, **changes)).monthly_debt == debt


def test_history_is_counted_from_the_lines():
    report = figures(
        replace(CARD, lates=(2, 1, 0), last_late=date(2026, 3, 1)),
        Debt(
            "Old Card", "1", 0, 0, status="Closed", rating="ChargeOff", last_late=date(2024, 1, 1)
        ),
        inquiries=[
            ("Auto", date(2026, 12, 1)),
            ("Auto", date(2026, 12, 1)),
            ("Old", date(2026, 6, 1)),
        ],
        bankruptcies=[date(2021, 1, 2), date(2021, 1, 3)],
    )
    assert (report.open_trade_lines, report.late_payments, report.serious_delinquencies) == (
        1,
        3,
        1,
    )
    assert (report.months_since_delinquency, report.credit_inquiries) == (10, 1)
    assert (report.bankruptcies, report.months_since_bankruptcy) == (1, 72)


@pytest.mark.parametrize(
    ("words", "category", "flag"),
    [
        ("Call first", "FACTAFraudVictimExtended", "fraud_alert"),
        ("ID SECURITY ALERT: DO NOT EXTEND CREDIT WITHOUT CALLING", "Other", "fraud_alert"),
        ("INPUT SSN REPORTED AS DECEASED", "Other", "deceased"),
        ("", "FACTAAddressDiscrepancy", "address_discrepancy"),
        ("OFAC NAME SCREEN: POSSIBLE MATCH", "Other", "ofac_match"),
        ("FRAUD ALERT PRODUCT NOT RETURNED", "Other", None),
        ("OFAC SEARCH: NO MATCH", "Other", None),
    ],
)
def test_alerts_raise_their_flag(words, category, flag):
    report = figures(alerts={words: category})
    assert [name for name, value in report if value is True] == ([flag] if flag else [])


def test_a_screen_is_clear_a_match_or_unknown():
    results = [{"OFAC": "Clear"}, {"OFAC": "Match"}, {"OFAC": "NotAvailable"}, {}]
    assert [figures(screens=each).ofac_match for each in results] == [False, True, None, None]
    assert figures(screens={"MLA": "Match"}).military


def test_a_likely_duplicate_is_pointed_out_and_still_counted():
    twin = replace(CARD, creditor="JUNIPER BK", number="XXXXXXXX3321", balance=3_900)
    other = replace(CARD, number="481100579999", limit=2_000)
    report, lines = read(written([CARD, twin, other]))
    assert set(likely_duplicates(lines)) == {account.id for account in lines.accounts[:2]}
    assert report.monthly_debt == 360


def test_an_account_keeps_its_id_in_a_later_report():
    later = [Debt("New Card", "77", 5, 5), replace(CARD, balance=10)]
    assert read(written())[1].accounts[0].id == read(written(later))[1].accounts[1].id


@pytest.mark.parametrize(
    ("name", "ssn", "applicants_ssn", "is_theirs"),
    [
        ("Ana Married", "666123456", "666123456", True),
        ("Ana ONeil", "666123457", "666123456", False),
        ("Bo Stranger", "666123456", "666123456", False),
        ("Ana ONeil", "666123457", "", True),
        ("Bo ONeil", "666123457", "", False),
    ],
)
def test_a_report_about_someone_else_is_refused(name, ssn, applicants_ssn, is_theirs):
    content = written(person=Person(name, identifiers=Identifiers(ssn)))
    applicant = replace(ANA, identifiers=Identifiers(applicants_ssn))
    if is_theirs:
        assert read(content, applicant)[0].score == 755
    else:
        with pytest.raises(Unusable, match="someone else"):
            read(content, applicant)


def test_the_person_whom_a_bureau_found_is_checked_as_well_as_the_one_asked_for():
    asked_for, ssn, files = written().partition(b"666123456")
    another_ssn = asked_for + ssn + files.replace(ssn, b"666999999")
    assert read(another_ssn)[0].fraud_alert
    with pytest.raises(Unusable, match="someone else"):
        read(asked_for + ssn + files.replace(ssn, b"666999999").replace(b">ANA<", b">BO<"))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"%PDF-1.7",
        b"<html><body>Bad gateway</body></html>",
        b'<?xml version="1.0" encoding="nonesuch"?><MESSAGE/>',
        b'<!DOCTYPE MESSAGE [<!ENTITY a "aaaa">]><MESSAGE>&a;</MESSAGE>',
        b"<MESSAGE>" + b"<A>" * 5000 + b"</A>" * 5000 + b"</MESSAGE>",
        written()[:-200],
        written() + b" " * LARGEST_BYTES,
        written([replace(CARD, balance="lots")]),
        synthetic.status_reply("Processing", "7"),
        written().replace(b"</MESSAGE>", MANY_TAXPAYERS + b"</MESSAGE>"),
    ],
    ids=range(11),
)
def test_what_is_not_a_whole_report_is_refused(content):
    with pytest.raises(Unusable):
        read(content)


@pytest.mark.parametrize("part", ["<x:A{}/>", '<A x:a{}=""/>'])
def test_a_long_namespace_is_not_copied_into_every_name(part):
    parts = "".join(map(part.format, range(1000)))
    content = f'<MESSAGE xmlns:x="{"u" * 100_000}">{parts}</MESSAGE>'.encode()
    tracemalloc.start()
    try:
        assert len(parse(content)) == 1000
        most_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert most_bytes < 5_000_000  # the copies would take 100 MB


@given(st.data())
def test_any_value_in_any_place_gives_a_report_or_a_refusal(data):
    pieces = written(bankruptcies=[TODAY], inquiries=[("Auto", TODAY)]).split(b"</")
    at = data.draw(st.integers(0, len(pieces) - 2))
    odd = st.sampled_from(
        ["", "-1", "NaN", "1e999", "9" * 400, "0001-01-01", "2027-02-30", "Other"]
    )
    pieces[at] = pieces[at].rpartition(b">")[0] + b">" + data.draw(odd).encode()
    try:
        report, _ = read(b"</".join(pieces))
    except Unusable:
        return
    assert report.monthly_debt is None or report.monthly_debt >= 120


def test_an_order_carries_every_applicant_and_a_poll_carries_its_id():
    other = Person(
        "Lee Jr., Bo & <Co>", "Flat 2, 9 Oak St, New York NY 10001-1234", Identifiers("000000002")
    )
    order = parse(orders.request([ANA, other]))
    ana, bo = order.iter("PARTY")
    assert [
        text(ana, name) for name in ("FirstName", "LastName", "CityName", "BorrowerBirthDate")
    ] == [*("Ana", "O'Neil", "Salem", "1984-07-19")]
    assert [
        text(bo, name) for name in ("LastName", "MiddleName", "AddressLineText", "CityName")
    ] == [*("Lee", "& <Co>", "Flat 2, 9 Oak St", "New York")]
    assert len(list(order.iter("RELATIONSHIP"))) == 2
    poll = parse(orders.request([ANA], "77"))
    assert text(poll, "CreditReportRequestActionType") == "StatusQuery"
    assert (text(poll, "VendorOrderIdentifier"), poll.find(".//BORROWER")) == ("77", None)
