"""Issuing, printing and sending the day's letters together."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews.mail import views
from tests.joint.steps import COUPLE
from tests.mail.steps import ISSUE, MARK_SENT, approvals, page_texts, printed_batch, score_details
from tests.notices.letters import (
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
from tests.support.audit import tamper
from tests.support.cases import assessed, in_days
from tests.support.pages import Form, parsed, signed_in, text_of
from underwriting.cases.lifecycle import block
from underwriting.compliance.audit.verify import verify_all
from underwriting.compliance.retention.expiry import Retention
from underwriting.compliance.retention.removal import remove_cases
from underwriting.compliance.retention.role import ROLE, create_purge_role
from underwriting.models import Blocker, Case, Event, EventKind, MailBatch, Notice
from underwriting.notices import mail
from underwriting.notices.draft import owed_to
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.usefixtures("lender")
NEW_ADDRESS = "9 Right Road\nReno, NV 89501"


def sent_references():
    return sorted(Notice.objects.exclude(sent_on=None).values_list("case__reference", flat=True))


def test_each_letter_starts_a_sheet_in_order_and_sending_stops_the_clocks(underwriter):
    offer = countered(underwriter, reference="C")
    denied(underwriter, reference="B", **score_details())
    approved(underwriter, reference="A")
    client, address, pdf = printed_batch(underwriter)

    pages, expected = page_texts(pdf), []
    for notice in Notice.objects.order_by("case__reference"):
        own = page_texts(notice.pdf)
        expected += own + [""] * (len(own) % 2)
    assert pages == expected
    assert "" in pages, "one letter needed a blank back"
    assert "Page 2 of 2" in pages[3], "and another did not"

    Form(client, address, MARK_SENT).send()
    assert sent_references() == ["A", "B", "C"]
    clocks = Case.objects.exclude(due_on=None).values_list("pk", "due_on")
    assert list(clocks) == [(offer.id, in_days(90))]
    assert not Case.objects.exclude(notice_owed="").exists()
    assert page_texts(client.get(f"{address}sent.pdf").content) == pages
    assert list(verify_all()) == []


def test_what_lacks_a_fact_is_listed_and_joins_a_later_batch(underwriter):
    approved(underwriter, reference="READY")
    denied(underwriter, reference="NO-FACTORS", **score_details() | {"key_factors": ""})
    homeless = approved(underwriter, reference="NO-ADDRESS", applicant_address="")
    client, _, _ = printed_batch(underwriter)
    assert [notice.case.reference for notice in Notice.objects.all()] == ["READY"]
    factors, address = (
        text_of(row, "*") for row in parsed(client.get("/mail/")).select("#lacking tbody tr")
    )
    assert "NO-FACTORS" in factors
    assert "needs the score's key factors." in factors
    assert "needs the applicant's address." in address

    enter(homeless, underwriter, address=NEW_ADDRESS)
    assert read(printed_batch(underwriter)[2]).count("Notice of approval") == 1
    assert [batch.size for batch in MailBatch.objects.all()] == [1, 1]


def test_a_letter_issued_on_its_case_is_listed_and_not_printed_again(underwriter):
    single, _ = approvals(underwriter, 2)
    issue(single, underwriter)
    client, _, pdf = printed_batch(underwriter)
    assert "LN-001" not in read(pdf)
    assert "LN-001" in text_of(parsed(client.get("/mail/")), "#singly")


def test_letters_corrected_or_overtaken_since_printing_are_held_back_by_name(underwriter):
    corrected, reissued, _ = approvals(underwriter, 3)
    withdrawn, answered = (
        asked(underwriter, reference="GONE"),
        countered(underwriter, reference="YES"),
    )
    client, address, _ = printed_batch(underwriter)
    form = Form(client, address, MARK_SENT)
    enter(corrected, underwriter, address=NEW_ADDRESS)
    issue(reissued, underwriter, address=NEW_ADDRESS)
    decide(withdrawn, underwriter, "withdraw")
    decide(answered, underwriter, "accept_offer")

    again = read(client.get(f"{address}to-send.pdf").content)
    assert (again.count("Notice of"), "LN-003" in again) == (1, True)
    page = parsed(form.send(follow=True))
    assert sent_references() == ["LN-003"]
    assert "Held back: LN-001, LN-002. It was corrected" in text_of(page, "[role=status]")
    held = text_of(page, "#held-back")
    assert "GONE, notice 1, to Tomas Reinholt. The case has moved on." in held
    assert "YES, notice 1, to Tomas Reinholt. The applicant has answered." in held
    ready = parsed(client.get("/mail/")).select("#ready tbody th")
    assert {cell.text for cell in ready} == {"LN-001", "YES"}


def test_an_offer_that_has_run_out_is_held_back_before_its_case_catches_up(underwriter, clock):
    countered(underwriter)
    printed_batch(underwriter)
    clock(str(in_days(15)))
    [letter] = mail.letters_in(MailBatch.objects.get())
    assert "time to answer ended" in letter.held_back


def test_an_offer_left_out_of_the_pdf_while_blocked_is_not_marked_sent(underwriter, supervisor):
    offer = countered(underwriter, reference="OFFER")
    approved(underwriter, reference="OTHER")
    client = signed_in(underwriter)
    address = Form(client, "/mail/", ISSUE).send().url
    with open_case(offer.id) as file:
        block(file, Blocker.FAULT, "The workflow failed.")
    assert "OFFER" not in read(client.get(f"{address}to-send.pdf").content)
    offer.refresh_from_db()
    decide(offer, supervisor, "retry")

    answer = Form(client, address, MARK_SENT).send(follow=True)
    assert sent_references() == ["OTHER"]
    assert f"Held back: OFFER. {mail.PERHAPS_UNPRINTED}" in answer.text
    assert "OFFER" in read(client.get(f"{address}to-send.pdf").content)
    Form(client, address, MARK_SENT).send()
    assert sent_references() == ["OFFER", "OTHER"]


def test_issuing_names_what_lacks_a_fact_on_any_page(underwriter, monkeypatch):
    monkeypatch.setattr(views, "CASES_ON_A_PAGE", 1)
    monkeypatch.setattr(views, "MOST_NAMED", 2)
    for age in range(4):
        lacking = {"applicant_address": ""} if age < 3 else {}
        approved(underwriter, reference=f"AGE-{age}", received_on=in_days(-age), **lacking)
    client = signed_in(underwriter)
    assert "Ready: 1 on this page" in client.get("/mail/").text
    answer = Form(client, "/mail/", ISSUE).send(follow=True)
    assert f"Not issued: AGE-2, AGE-1 and 1 more. {mail.NOT_READY}" in answer.text
    assert Notice.objects.get().case.reference == "AGE-3"


def test_two_applicants_each_get_their_own_and_again_when_it_is_owed_again(underwriter):
    case = assessed(COUPLE)
    decide(case, underwriter, "ask_applicant", respond_by=in_days(9), items=["A pay stub"])
    _, _, pdf = printed_batch(underwriter)
    first, _, second, _ = page_texts(pdf)
    assert (COUPLE.applicant_name in first, COUPLE.co_applicant_name in second) == (True, True)
    send_off(case.notices.get(applicant=1), underwriter)
    case.refresh_from_db()
    assert owed_to(case) == [2]

    decide(case, underwriter, "correct_items", items=["A tax return"])
    assert (case.notice_sent_to_one, owed_to(case)) == ("", [1, 2])
    client, address, pdf = printed_batch(underwriter)
    assert read(pdf).count("A tax return") == 2
    Form(client, address, MARK_SENT).send()
    case.refresh_from_db()
    assert (case.notice_owed, case.notice_sent_to_one, case.due_on) == ("", "", None)


def test_the_same_form_again_adds_nothing_to_a_batch_that_may_be_printed(underwriter):
    approvals(underwriter, 1)
    form = Form(signed_in(underwriter), "/mail/", ISSUE)
    address = form.send().url
    approved(underwriter, reference="LATER")
    assert form.send().url == address
    assert Notice.objects.count() == 1


def test_it_is_not_marked_sent_unprinted_or_on_an_impossible_day(underwriter):
    approvals(underwriter, 1)
    client = signed_in(underwriter)
    address = Form(client, "/mail/", ISSUE).send().url
    first_sight = client.get(address)
    assert first_sight["Refresh"].endswith("to-send.pdf")
    assert "Your browser is downloading" in first_sight.text
    form = Form(client, address, MARK_SENT)
    assert "Download and mail the letters first" in form.send(follow=True).text
    client.get(f"{address}to-send.pdf")
    assert "Refresh" not in client.get(address)
    for day in (in_days(1), in_days(-1), "soon"):
        assert form.send(sent_on=day).status_code == 422
    assert sent_references() == []


def test_each_download_is_in_each_cases_trail(underwriter, compliance):
    cases = approvals(underwriter, 2)
    _, address, _ = printed_batch(underwriter)
    auditor = signed_in(compliance)
    auditor.get(f"{address}to-send.pdf")
    for case in cases:
        downloads = case.events.filter(kind=EventKind.EXPORTED).order_by("number")
        assert [event.actor for event in downloads] == [underwriter.username, compliance.username]
    page = parsed(auditor.get(address))
    assert f"Downloaded by {underwriter.username}" in text_of(page, "#downloaded")
    assert not page.select("main form")


def test_the_trail_vouches_for_a_letters_batch(underwriter):
    approvals(underwriter, 1)
    printed_batch(underwriter)
    assert "in batch" in Event.objects.get(kind=EventKind.NOTICE_ISSUED).reason
    tamper("UPDATE notices SET batch_id = NULL")
    assert list(verify_all())


def test_a_purged_case_leaves_an_old_batch_and_the_rest_remain(underwriter, monkeypatch):
    purged, _ = approvals(underwriter, 2)
    client, address, _ = printed_batch(underwriter)
    Form(client, address, MARK_SENT).send()
    create_purge_role()
    with monkeypatch.context() as patch, connection.cursor() as cursor:
        years_later = timezone.now() + timedelta(days=6 * 365)
        patch.setattr(timezone, "now", lambda: years_later)
        cursor.execute(f"SET ROLE {ROLE}")
        assert remove_cases([purged.id], Retention(25), actor="operator") == [purged]
        cursor.execute("RESET ROLE")

    page, copies = client.get(address).text, read(client.get(f"{address}sent.pdf").content)
    assert "1 purged with its case" in page
    assert "LN-001" not in page + copies
    assert "LN-002" in copies


def test_a_full_batch_takes_the_most_urgent_that_are_ready_from_any_page(underwriter, monkeypatch):
    monkeypatch.setattr(mail, "MOST_IN_A_BATCH", 2)
    monkeypatch.setattr(views, "CASES_ON_A_PAGE", 2)
    for age in range(5):
        lacking = {"applicant_address": ""} if age > 2 else {}
        approved(underwriter, reference=f"AGE-{age}", received_on=in_days(-age), **lacking)
    client, _, _ = printed_batch(underwriter)
    assert set(Notice.objects.values_list("case__reference", flat=True)) == {"AGE-2", "AGE-1"}
    assert "AGE-0" in text_of(parsed(client.get("/mail/?page=3")), "#ready")


def test_the_pages_queries_do_not_grow_with_the_approvals_and_denials(underwriter):
    client, counts = signed_in(underwriter), []
    for numbers in ((1,), (2, 3, 4)):
        for number in numbers:
            approved(underwriter, reference=f"LN-{number}")
            denied(underwriter, reference=f"NO-{number}", **score_details())
        with CaptureQueriesContext(connection) as queries:
            assert f"Ready: {2 * number}" in client.get("/mail/").text
        counts.append(len(queries))
    assert counts[1] <= counts[0]
