"""Sending a batch from its page, and what the record says afterwards."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.admin.editing import DRAFTS, save
from tests.batches.steps import PAGE, allow_batches, clean_cases, offered, send_batch, verdicts
from tests.support.cases import advance, assessed, do
from tests.support.pages import HTMX, Form, case_page, parsed, signed_in, text_of
from tests.support.policies import policy_with
from tests.support.record import PASSWORD
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.models import Command, Decision, EventKind
from underwriting.policy.as_toml import as_toml
from underwriting.policy.drafts import begin_draft
from underwriting.policy.wording import difference


@pytest.fixture
def cases(db):
    allow_batches()
    return clean_cases(3)


def opened(client, *ticked):
    form = Form(client, PAGE, "Approve the ticked loans")
    form.fields["review_id"] = [case.review_id for case in ticked]
    return form


def test_a_row_shows_the_figures_of_its_review_and_nothing_is_ticked(cases, underwriter):
    page = parsed(signed_in(underwriter).get(PAGE))
    assert text_of(page, "tbody tr:first-child").startswith(
        "LN-1001 Noor Whitfield Debt consolidation $25,000 36 11.5% "
        "$824.40 785 $132,000 $1,100 17.49%"
    )
    assert not page.select("[checked]:not(#shortcuts-on)")


def test_one_that_has_moved_on_is_named_and_the_rest_go_through(cases, underwriter, underwriter2):
    me = signed_in(underwriter)
    form = opened(me, *cases[:2])
    do(cases[0], underwriter2, "request_more_info")
    result = form.send().url
    waiting = parsed(me.get(result))
    assert "The other 1 is safe, and waiting" in text_of(waiting, "[data-poll] #tally")

    advance(cases[1])
    page = parsed(me.get(result, headers=HTMX))
    assert text_of(page, "#tally") == "1 of 2 approved, 1 rejected."
    assert "LN-1001, Noor Whitfield: underwriter2 asked for more" in text_of(page, "#rejected")
    assert not page.select("[data-poll]")
    assert (cases[1].outcome, cases[1].notice_owed) == ("approved", "approval")
    assert offered(underwriter) == ["LN-1003"]
    assert signed_in(underwriter2).get(result).status_code == 404


def test_the_record_says_that_it_was_signed_in_a_batch(cases, underwriter):
    case, single = cases[:2]
    batch = send_batch(underwriter, case)
    verdicts(batch, underwriter)
    do(single, underwriter, "approve")

    stored = Decision.objects.order_by("decided_at").values_list("action", "batch")
    assert list(stored) == [("approve", batch), ("approve", "")]
    accepted = case.events.get(kind=EventKind.COMMAND_ACCEPTED)
    assert accepted.reason == "underwriter approved the loan in a batch."
    page = case_page(underwriter, case)
    assert "Approved the loan in a batch" in text_of(page, "#timeline")
    assert "approved the loan in a batch" in text_of(page, "[aria-labelledby=outcome-title]")
    for each, said in ((case, True), (single, False)):
        _, files = examiner_file(each.id, actor="a")
        assert (b"Signed in a batch" in files["examiner-file.html"]) is said
    call_command("verify_audit")


def test_sending_it_again_signs_each_once(cases, underwriter):
    form = opened(signed_in(underwriter), *cases)
    first = form.send()
    advance(cases[0])
    assert form.send().url == form.send(rationale="Other words").url == first.url
    for case in cases:
        advance(case)
    assert Command.objects.count() == Decision.objects.count() == 3
    assert not Decision.objects.filter(rationale="Other words")


def test_a_second_tab_is_told_who_came_first(cases, underwriter):
    me = signed_in(underwriter)
    first, second = opened(me, cases[0]), opened(me, cases[0])
    first.send()
    advance(cases[0])
    page = parsed(second.send(follow=True))
    assert "underwriter approved the loan in a batch at" in text_of(page, "#rejected")
    assert Decision.objects.count() == 1


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ({"rationale": " "}, "Give your reason"),
        ({"review_id": []}, "Tick from 1 to 50"),
        ({"review_id": [f"{n:024}:r1" for n in range(51)]}, "Tick from 1 to 50"),
        ({"review_id": ["LN-1001"]}, "Reload the page"),
        ({"batch": "x"}, "Reload the page"),
    ],
)
def test_a_slip_signs_nothing_and_keeps_the_ticks(cases, underwriter, typed, error):
    answer = opened(signed_in(underwriter), cases[1]).send(**typed)
    page = parsed(answer)
    assert (answer.status_code, Command.objects.count()) == (422, 0)
    assert error in text_of(page, "[data-focus]")
    kept = [box["value"] for box in page.select("[name=review_id][checked]")]
    assert kept == ([] if "review_id" in typed else [cases[1].review_id])


def test_it_can_be_sent_after_its_session_has_ended(cases, underwriter):
    me = signed_in(underwriter)
    form = opened(me, *cases)
    me.logout()
    onward = Form(me, form.send().url, "Sign in").send(username="underwriter", password=PASSWORD)
    assert not Command.objects.exists()
    Form(me, onward.url, "Send it now").send()
    assert Command.objects.filter(status="pending").count() == 3


def test_a_full_page_takes_as_many_queries_as_a_short_one_and_has_a_next(cases, underwriter):
    me = signed_in(underwriter)
    me.get(PAGE)
    with CaptureQueriesContext(connection) as few:
        me.get(PAGE)
    expected = len(few)
    for number in range(48):
        assessed(reference=f"MORE-{number}")
    with CaptureQueriesContext(connection) as many:
        page = parsed(me.get(PAGE))
    assert (len(page.select("[name=review_id]")), len(many)) == (50, expected)
    assert text_of(parsed(me.get(PAGE + page.select_one("#next-page")["href"])), "tbody th") == (
        "MORE-47"
    )


def test_the_editor_sets_and_clears_the_amount(policy, compliance):
    officer, draft = signed_in(compliance), begin_draft(compliance, policy.policy, "Why", policy)
    address = f"{DRAFTS}/{draft.pk}/edit/"
    assert save(officer, address, max_batch_amount="0").status_code != 302
    save(officer, address, max_batch_amount="15000")
    draft.refresh_from_db()
    assert draft.policy == policy_with(settings="max_batch_amount = 15000")
    assert "max_batch_amount = 15000" in as_toml(draft.policy)
    assert difference(policy.policy, draft.policy) == [
        ("All purposes", "Largest approval in a batch", "No batches", "$15,000")
    ]
    save(officer, address, max_batch_amount="")
    draft.refresh_from_db()
    assert draft.policy == policy.policy
