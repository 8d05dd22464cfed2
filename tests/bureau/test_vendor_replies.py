"""The vendor's own test replies. They are not in the repository, so these tests may skip."""

from decimal import Decimal

import pytest

from tests.support.documents.specimens import PUBLIC
from underwriting.evidence.smartapi.mismo import Unusable, for_reading
from underwriting.evidence.smartapi.replies import read_reply
from underwriting.evidence.smartapi.report import read_report
from underwriting.lending.credit_figures import summarize
from underwriting.lending.masking import Mask
from underwriting.lending.people import Identifiers, Person

REPLIES = PUBLIC.parent / "credit-reports"
pytestmark = pytest.mark.skipif(not REPLIES.exists(), reason="the vendor's replies are not here")

CONDI, CARY = ("Condi Testcase", "000000017"), ("Cary Testcase", "000000018")


def content(number):
    return next(REPLIES.glob(f"{number:02}_*.xml")).read_bytes()


def read(number, *people):
    applicants = [Person(name, identifiers=Identifiers(ssn)) for name, ssn in people]
    return read_report(read_reply(content(number)), applicants, Mask(people[0][0]))


@pytest.mark.parametrize(
    ("number", "progress", "has_id"),
    [(1, "pending", 1), (2, "pending", 1), (4, "failed", 0), (5, "refused", 0), (8, "failed", 1)],
)
def test_a_reply_without_a_report_gives_its_state(number, progress, has_id):
    reply = read_reply(content(number))
    assert (reply.progress, bool(reply.order_id)) == (progress, has_id)
    assert reply.is_bad_login == (number == 5)
    with pytest.raises(Unusable):
        read(number, CONDI)


@pytest.mark.parametrize(
    ("number", "person", "state", "files", "score", "bureau", "debt"),
    [
        (
            10,
            ("Ann Gage", "000000003"),
            "partial",
            "frozen returned frozen",
            720,
            "MCL DEMO",  # The reply gives TransUnion no address, so the reseller is named.
            525,
        ),
        (
            11,
            ("Sheila Wild", "666110070"),
            "partial",
            "returned no_file returned",
            728,
            "Experian",
            1492,
        ),
        (12, ("Marisol Testcase", "000000001"), "available", "returned " * 3, 743, "Equifax", 543),
    ],
)
def test_one_borrowers_figures_are_the_vendors_own(
    number, person, state, files, score, bureau, debt
):
    report, lines = read(number, person)
    assert (report.state, report.score, report.monthly_debt) == (state, score, debt)
    assert [file.state for file in lines.borrowers[0].files] == files.split()
    assert report.bureau.name == bureau
    assert (report.fraud_alert, bool(report.credit_freeze)) == (False, number == 10)


def test_a_joint_report_keeps_each_borrowers_score_and_counts_shared_accounts_once():
    report, lines = read(13, CONDI, CARY)
    assert [each.decision_score.points for each in lines.borrowers] == [592, 654]
    assert len({account.id for account in lines.accounts}) == 52
    assert sum(account.owed_by == (1, 2) for account in lines.accounts) == 12
    # The vendor's $3,144, and 1% of two student loans that report no payment.
    assert report.monthly_debt == 3144 + Decimal("52.44") + Decimal("15.32")
    assert (report.score, report.bankruptcies, report.ofac_match) == (592, 1, False)
    assert (len(report.key_factors), report.score_percentile) == (5, 18)
    own = summarize(lines.about(2), report.source, report.as_of)
    assert (own.score, own.score_min, own.score_max, len(own.key_factors)) == (654, 334, 818, 4)


def test_borrowers_are_matched_by_who_they_are_and_not_by_their_order():
    _, lines = read(13, CARY, CONDI)
    assert [each.decision_score.points for each in lines.borrowers] == [654, 592]
    with pytest.raises(Unusable, match="more people"):
        read(13, CONDI)


def test_the_original_is_shown_without_whole_taxpayer_numbers():
    shown = for_reading(content(13))
    assert "XXXXX0017" in shown
    assert "000000017" not in shown
