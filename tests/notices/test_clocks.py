"""Regulation B's deadlines, through intake, decisions and notices."""

from datetime import date

import pytest

from tests.notices.letters import (
    CREDIT_FACTS,
    approved,
    asked,
    countered,
    decide,
    denied,
    issue,
    read,
    send_off,
)
from tests.support.cases import advance
from underwriting.compliance.retention.expiry import kept_through
from underwriting.notices.compose import Blocked

pytestmark = pytest.mark.usefixtures("lender")


@pytest.mark.parametrize(
    ("complete", "due"),
    [
        ("2027-01-04", date(2027, 2, 3)),
        ("2027-01-31", date(2027, 3, 2)),
        ("2027-01-05T03:00Z", date(2027, 2, 3)),
    ],
)
def test_thirty_days_run_until_the_notice_is_sent(underwriter, clock, settings, complete, due):
    settings.TIME_ZONE = "America/New_York"
    clock(complete)
    case = denied(underwriter)
    notice = issue(case, underwriter, **CREDIT_FACTS)
    case.refresh_from_db()
    assert case.due_on == notice.due_on == due

    clock(str(due))
    assert not send_off(notice, underwriter).was_late
    case.refresh_from_db()
    assert (case.due_on, case.notice_owed, case.notified_on) == (None, "", due)


def test_a_notice_sent_on_day_31_is_late(underwriter, clock):
    clock("2027-01-04")
    notice = issue(approved(underwriter), underwriter)
    clock("2027-02-04")
    assert send_off(notice, underwriter).was_late


def test_a_counteroffer_that_lapses_owes_adverse_action_within_90_days(underwriter, clock):
    clock("2027-01-04")
    case = countered(underwriter)
    offer = issue(case, underwriter)
    clock("2027-01-06")
    send_off(offer, underwriter, date(2027, 1, 4))
    clock("2027-01-19")
    advance(case)
    assert (case.outcome, case.due_on) == ("denied", date(2027, 4, 4))
    notice = issue(case, underwriter, **CREDIT_FACTS)
    assert (notice.kind, notice.due_on) == ("adverse_action", date(2027, 4, 4))
    assert "1. Excessive obligations" in read(notice.pdf)


@pytest.mark.parametrize(
    ("notified", "kept"), [("2027-02-03", date(2029, 3, 3)), ("2027-01-31", date(2029, 2, 28))]
)
def test_retention_counts_from_the_day_of_notification(underwriter, clock, notified, kept):
    clock("2027-01-04")
    case = approved(underwriter)
    clock(notified)
    send_off(issue(case, underwriter), underwriter)
    case.refresh_from_db()
    assert kept_through(case, 25) == kept


def test_silence_after_a_written_request_owes_nothing_more(underwriter, clock):
    clock("2027-01-04")
    case = asked(underwriter)
    send_off(issue(case, underwriter), underwriter)
    clock("2027-01-19")
    advance(case)
    assert (case.outcome, case.notice_owed, case.due_on) == ("incomplete", "", None)


def test_a_request_that_was_never_sent_turns_into_adverse_action(underwriter, clock):
    clock("2027-01-04")
    case = asked(underwriter)
    request = issue(case, underwriter)
    clock("2027-01-19")
    with pytest.raises(Blocked, match="time to answer ended"):
        issue(case, underwriter)
    with pytest.raises(Blocked, match="time to answer ended"):
        send_off(request, underwriter)
    advance(case)
    notice = issue(case, underwriter, **CREDIT_FACTS)
    assert (notice.kind, notice.due_on) == ("adverse_action", date(2027, 2, 3))
    assert "1. Credit application incomplete" in read(notice.pdf)


def test_the_day_sent_lies_between_issue_and_the_lenders_today(underwriter, clock, settings):
    settings.TIME_ZONE = "America/New_York"
    clock("2027-01-05T03:00Z")
    notice = issue(approved(underwriter), underwriter)
    assert "January 4, 2027 Application" in read(notice.pdf)
    for day, why in ((3, "before its issue"), (5, "in the future")):
        with pytest.raises(Blocked, match=why):
            send_off(notice, underwriter, date(2027, 1, day))
    assert send_off(notice, underwriter, date(2027, 1, 4)).sent_on == date(2027, 1, 4)


def test_a_withdrawal_owes_no_notice(underwriter):
    case = decide(countered(underwriter), underwriter, "withdraw")
    assert (case.notice_owed, case.due_on) == ("", None)
