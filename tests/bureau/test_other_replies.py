"""Replies written otherwise than the vendor's examples. A figure is right or unknown."""

import re
from dataclasses import replace
from xml.etree.ElementTree import tostring

import pytest

from tests.bureau.test_reading import CARD, figures, read, written
from underwriting.evidence.smartapi.mismo import for_reading, parse
from underwriting.evidence.smartapi.orders import add
from underwriting.lending.credit_figures import monthly_payment


def edited(content, within, path, **values):
    root = parse(content)
    add(next(root.iter(within)), path, **values)
    return tostring(root)


def card_with(debt=CARD, **values):
    named = {f"CreditLiability{name}": value for name, value in values.items()}
    return read(edited(written([debt]), "CREDIT_LIABILITY", "DETAIL", **named))[0]


def flags(report):
    return {name for name, value in report if value is True}


def test_prefixes_and_the_order_of_elements_change_nothing():
    prefixed = re.sub(rb"<(/?)", rb"<\1m:", written()).replace(b"xmlns=", b"xmlns:m=")
    assert read(prefixed.replace(b"xlink:", b"x:").replace(b":xlink", b":x")) == read(written())
    root = parse(written())
    for element in root.iter():
        if not element.tag.endswith("S"):  # a list, whose order has a meaning
            element[:] = reversed(element)
    assert read(tostring(root)) == read(written())


@pytest.mark.parametrize(
    ("kind", "loan", "housing"),
    [
        ("Mortgage", "Mortgage", 120),
        ("Installment", "FHARealEstateMortgage", 120),
        ("Mortgage", "TimeShareLoan", 0),
        ("Mortgage", "HomeEquityLineOfCredit", 0),
        ("Unheard", "Unheard", 0),
    ],
)
def test_only_a_loan_that_pays_for_a_home_covers_housing(kind, loan, housing):
    report = figures(replace(CARD, kind=kind, loan=loan))
    assert (report.monthly_debt, report.housing_in_debt) == (120, housing)


def test_an_account_that_is_past_due_with_no_amounts_makes_debt_unknown():
    assert (
        card_with(replace(CARD, balance=None, payment=None), PastDueAmount=9).monthly_debt is None
    )


def test_an_open_account_with_no_amounts_is_pointed_out():
    [account] = read(written([replace(CARD, balance=None, payment=None)]))[1].accounts
    assert monthly_payment(account).basis.needs_saying


def test_a_score_without_its_accounts_is_no_clean_history():
    report, _ = read(written([]))
    assert (report.score, report.monthly_debt, report.serious_delinquencies) == (755, None, None)


def test_no_bureau_is_named_for_another_ones_score():
    report, _ = read(written().replace(b"8005550103", b""))  # TransUnion's phone
    assert (report.score, report.bureau) == (755, None)
    assert [bureau.name for bureau in report.other_bureaus] == ["Equifax", "Experian"]


def test_the_original_hides_identifiers_in_remarks_and_keeps_the_number_to_call():
    remark = "DOB 07/19/1984, ALSO SSN 666-00-9876. CALL 503-555-0147"
    shown = for_reading(written(alerts={remark: "FACTAFraudVictimExtended"}))
    assert "DOB [birth date], ALSO SSN XXXXX9876. CALL 503-555-0147" in shown


def test_an_authorized_users_account_counts():
    assert card_with(AccountOwnershipType="AuthorizedUser").monthly_debt == 120


@pytest.mark.parametrize(
    ("rating", "values", "late", "serious"),
    [
        ("AsAgreed", {"HighestAdverseRatingType": "Late30Days"}, 1, 0),
        ("AsAgreed", {"PriorAdverseRatingType": "LateOver120Days"}, 0, 1),
        ("AsAgreed", {"HighestAdverseRatingType": "CollectionOrChargeOff"}, 0, 1),
        ("AsAgreed", {"HighestAdverseRatingType": "NoDataAvailable"}, 0, 0),
        ("", {"PastDueAmount": 240}, 1, 0),
        ("NoDataAvailable", {"ChargeOffAmount": 4000}, 0, 1),
        ("TooNew", {"PastDueAmount": 0}, 0, 0),
        ("Late120Days", {}, 0, 1),
        ("ForeclosureOrRepossession", {}, 0, 1),
    ],
)
def test_trouble_counts_though_the_late_counts_are_left_out(rating, values, late, serious):
    report = card_with(replace(CARD, rating=rating, lates=(None,) * 3), **values)
    assert (report.late_payments, report.serious_delinquencies) == (late, serious)


@pytest.mark.parametrize(
    ("words", "raised"),
    [
        ("NAME MATCHES OFAC/PLC LIST", {"ofac_match"}),
        ("NAME DOES NOT MATCH OFAC/PLC LIST", set()),
        ("OFAC SEARCH: NO MATCH. INITIAL FRAUD ALERT ON FILE", {"fraud_alert"}),
        ("FRAUD ALERT. SSN REPORTED AS DECEASED", {"fraud_alert", "deceased"}),
        ("Do not extend credit without first calling me", {"fraud_alert"}),
        ("MLA COVERED BORROWER", {"military"}),
        ("MLA NON-COVERED BORROWER", set()),
    ],
)
def test_words_raise_every_flag_that_they_name_wherever_they_stand(words, raised):
    assert flags(figures(alerts={words: "Other"})) == raised
    for within in ("CREDIT_FILE", "CREDIT_RESPONSE"):
        path = "CREDIT_COMMENTS/CREDIT_COMMENT"
        assert flags(read(edited(written(), within, path, CreditCommentText=words))[0]) == raised


@pytest.mark.parametrize(("result", "hit"), [("NoMatchFound", False), ("Alert", True)])
def test_a_screens_result_may_be_worded_otherwise(result, hit):
    assert figures(screens={"OFAC": result}).ofac_match is hit
