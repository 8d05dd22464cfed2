from datetime import date
from threading import Barrier

import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, connection, transaction

from tests.notices.letters import (
    BUREAU,
    CREDIT_FACTS,
    approved,
    asked,
    countered,
    decide,
    denied,
    enter,
    issue,
    read,
    send_off,
)
from tests.support.cases import in_days
from tests.support.database import at_once
from underwriting.compliance.holds import place_hold
from underwriting.models import Case, Event, Lender, Notice
from underwriting.notices.compose import Blocked
from underwriting.notices.draft import Draft
from underwriting.notices.facts import ScoreBasis
from underwriting.record.chain import row_name
from underwriting.record.signatures import current_signer

pytestmark = pytest.mark.usefixtures("lender")


def test_missing_facts_block_the_notice_and_not_the_decision(underwriter):
    Lender.objects.all().delete()
    case = denied(underwriter, applicant_address="")
    assert case.outcome == "denied"
    with pytest.raises(
        Blocked, match=r"address; the lender's details; the credit bureau; .*factors"
    ):
        issue(case, underwriter)
    assert not case.notices.exists()


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("1\n2\n3\n4\n5", "envelope's window"),
        ("東京 1", "cannot print 東"),
        ("14 Birch Lane", "city, state and ZIP"),
        ("N/A", "city, state and ZIP"),
    ],
)
def test_an_address_that_cannot_be_mailed_blocks_the_notice(underwriter, address, why):
    with pytest.raises(Blocked, match=why):
        issue(approved(underwriter, applicant_address=address), underwriter)


def test_entered_facts_are_vouched_for_and_stay_out_of_the_events(underwriter):
    case = denied(underwriter, applicant_address="")
    notice = issue(case, underwriter, address="12 Quince Lane, Reno, NV 89501", **CREDIT_FACTS)
    assert notice.letter["recipient"][1:] == ["12 Quince Lane", "Reno, NV 89501"]
    send_off(notice, underwriter)
    stored = {"notice_facts_entered": case.notice_facts.get(), "notice_issued": case.notices.get()}
    for kind, row in stored.items():
        event = case.events.get(kind=kind, actor="underwriter")
        assert event.covers == {row_name(row): current_signer().row_digest(row)}
    assert "Quince" not in str(list(Event.objects.values()))


def test_a_wrong_address_is_put_right_by_a_second_notice_and_both_are_kept(underwriter):
    case = approved(underwriter)
    first = issue(case, underwriter)
    enter(case, underwriter, address="9 Right Road\nReno, NV 89501")
    with pytest.raises(Blocked, match="obsolete"):
        send_off(first, underwriter)
    second = issue(case, underwriter)
    with pytest.raises(Blocked, match="obsolete"):
        send_off(first, underwriter)
    send_off(second, underwriter)
    old, new = (read(notice.pdf) for notice in case.notices.order_by("number"))
    assert "Larkspur" in old
    assert "9 Right Road" in new
    assert ("Notice 1" in old, "Notice 2" in new) == (True, True)


def test_a_notice_that_the_case_has_left_behind_goes_nowhere(underwriter):
    case = countered(underwriter)
    offer = issue(case, underwriter)
    decide(Case.objects.get(), underwriter, "withdraw")
    with pytest.raises(Blocked, match="no longer owed"):
        issue(case, underwriter)
    with pytest.raises(Blocked, match="obsolete"):
        send_off(offer, underwriter)


@pytest.mark.parametrize(
    ("waiting", "answer"),
    [(asked, "record_reply"), (countered, "accept_offer"), (countered, "refuse_offer")],
)
def test_a_mailing_recorded_after_the_answer_stops_no_clock(underwriter, clock, waiting, answer):
    case, today = waiting(underwriter), in_days(0)
    replaced = issue(case, underwriter)
    mailed = issue(case, underwriter, address="9 Right Road\nReno, NV 89501")
    answered = decide(Case.objects.get(), underwriter, answer)
    clock(str(in_days(2)))
    with pytest.raises(Blocked, match="no longer owed"):
        issue(case, underwriter)
    with pytest.raises(Blocked, match="obsolete"):
        send_off(replaced, underwriter, today)
    with pytest.raises(Blocked, match="after its answer"):
        send_off(mailed, underwriter)

    assert send_off(mailed, underwriter, today).sent_on == today
    case.refresh_from_db()
    assert answered.due_on
    assert (case.due_on, case.notice_owed) == (answered.due_on, answered.notice_owed)


@pytest.mark.parametrize(
    "nonsense",
    [
        {"score_basis": ScoreBasis(dated=date(26, 12, 1), lowest=300, highest=850)},
        {"bureau": BUREAU.model_copy(update={"address": "N/A"})},
        {"key_factors": ("Late", "none")},
    ],
)
def test_nonsense_that_was_already_entered_is_not_issued(underwriter, nonsense):
    with pytest.raises(Blocked, match="The notice needs"):
        issue(denied(underwriter), underwriter, **CREDIT_FACTS | nonsense)


def test_typed_lists_are_numbered_once(underwriter):
    items = ["- Bank statement", "2) A lease", "•W-2", "1099 forms", "1.5 years of stubs"]
    printed = "1. Bank statement 2. A lease 3. W-2 4. 1099 forms 5. 1.5 years of stubs"
    assert printed in read(issue(asked(underwriter, items), underwriter).pdf)


def test_a_notice_whose_key_factors_were_corrected_must_be_issued_again(underwriter):
    case = denied(underwriter)
    first = issue(case, underwriter, **CREDIT_FACTS)
    enter(case, underwriter, key_factors=["Too few accounts"])
    with pytest.raises(Blocked, match="obsolete"):
        send_off(first, underwriter)
    assert send_off(issue(case, underwriter, **CREDIT_FACTS), underwriter).number == 2


def test_an_earlier_rounds_request_does_not_stand_for_the_next(underwriter):
    case = asked(underwriter)
    first = issue(case, underwriter)
    decide(case, underwriter, "record_reply")
    decide(case, underwriter, "ask_applicant", items=["A W-2"], respond_by=in_days(5))
    send_off(first, underwriter)
    case.refresh_from_db()
    assert (case.notice_owed, case.due_on) == ("incompleteness", in_days(30))


def test_items_that_cannot_be_printed_can_be_retyped(underwriter):
    case = asked(underwriter, ["Pay stubs ✅"])
    with pytest.raises(Blocked, match="items asked for"):
        issue(case, underwriter)
    assert "1. Pay stubs When" in read(issue(case, underwriter, items=["Pay stubs"]).pdf)


def test_entered_facts_never_replace_those_on_record(underwriter):
    case = asked(underwriter)
    enter(case, underwriter, addressee="Someone Else", items=["Something else"])
    assert not Draft(case).entered.as_json()


@pytest.mark.django_db(transaction=True)
def test_double_clicks_enter_issue_and_send_once(underwriter):
    case, together = denied(underwriter), Barrier(4)

    def click(_):
        notice = issue(case, underwriter, **CREDIT_FACTS)
        together.wait(30)
        return send_off(notice, underwriter).id

    assert set(at_once(click, range(4))) == {Notice.objects.get().id}
    assert case.events.filter(kind__startswith="notice_").count() == 3


def test_only_those_who_decide_send_notices(underwriter, compliance):
    case = approved(underwriter)
    with pytest.raises(PermissionDenied):
        issue(case, compliance)
    with pytest.raises(PermissionDenied):
        send_off(issue(case, underwriter), compliance)


def test_the_database_refuses_to_change_a_notice(underwriter):
    def refuses(*statements):
        connection.check_constraints()
        for sql in statements:
            with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
                connection.cursor().execute(sql)

    notice = issue(denied(underwriter), underwriter, **CREDIT_FACTS)
    refuses(
        "UPDATE notices SET pdf = 'other'",
        "UPDATE notices SET letter = '{}'",
        "UPDATE notices SET due_on = NULL",
        "DELETE FROM notices",
        "TRUNCATE notices",
        "UPDATE notice_facts SET facts = '{}'",
        "DELETE FROM notice_facts",
    )
    send_off(notice, underwriter)
    refuses("UPDATE notices SET sent_on = sent_on - 1")


def test_an_address_stays_masked_after_it_is_corrected(underwriter):
    case = approved(underwriter, applicant_address="1 Wrong Way, Reno")
    enter(case, underwriter, address="5 Second Street, Reno")
    enter(case, underwriter, address="9 Right Road, Reno")
    place_hold(case.id, actor="a", reason="Not 1 Wrong Way or 5 Second Street but 9 Right Road")
    assert case.events.get(kind="hold_changed").reason == "Not [address] or [address] but [address]"
