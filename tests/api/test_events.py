import threading
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from tests.api.lender import problem
from tests.support.cases import assessed, do, take_in
from tests.support.database import in_thread
from underwriting.cases.lifecycle import close
from underwriting.record.casefile import open_case


def told(page):
    return [(event["data"]["reference"], event["type"]) for event in page["events"]]


def test_every_status_is_told_in_order_even_one_that_lasted_no_time(lender, underwriter):
    case = assessed(reference="E-1")
    do(case, underwriter, "request_more_info")
    do(case, underwriter, "approve")
    data = [event["data"] for event in lender.get("events").json()["events"]]
    round_ = ["running", "awaiting_review"]
    assert [each["status"] for each in data] == ["queued", *round_, *round_, "completed"]
    numbers = [each["sequence"] for each in data]
    assert numbers == sorted({1, *numbers})
    assert [each["outcome"] for each in data] == [None] * 5 + ["approved"]


def test_a_change_that_is_rolled_back_is_never_told(lender):
    case = take_in(reference="E-1")
    with suppress(RuntimeError), transaction.atomic():
        with open_case(case.id) as file:
            close(file, None, "In error.")
        assert case.status_changes.count() == 2
        raise RuntimeError
    assert told(lender.get("events").json()) == [("E-1", "case.queued")]


def test_the_cursor_does_not_skip_a_change_that_commits_late(transactional_db, lender):
    slow = take_in(reference="SLOW")
    written, may_commit = threading.Event(), threading.Event()

    def close_slowly():
        with transaction.atomic():
            with open_case(slow.id) as file:
                close(file, None, "In error.")
            written.set()
            may_commit.wait(30)

    (thread := threading.Thread(target=in_thread(close_slowly))).start()
    assert written.wait(30)
    take_in(reference="QUICK")
    first = lender.get("events").json()
    may_commit.set()
    thread.join()
    second = lender.get("events", after=first["next"]).json()

    assert told(first) == [("SLOW", "case.queued"), ("QUICK", "case.queued")]
    assert told(second) == [("SLOW", "case.cancelled")]
    assert second["events"][0]["timestamp"] < first["events"][1]["timestamp"]
    caught_up = lender.get("events", after=second["next"]).json()
    assert caught_up == {"events": [], "next": second["next"], "has_more": False}


def test_cases_are_paged_once_each_in_the_order_they_came(lender):
    for reference in ("Z", "A", "M"):
        assessed(reference=reference)
    first = lender.get("applications", limit=2).json()
    second = lender.get("applications", limit=2, after=first["next"]).json()
    pages = [[each["reference"] for each in page["applications"]] for page in (first, second)]
    assert (pages, first["has_more"], second["has_more"]) == ([["Z", "A"], ["M"]], True, False)


def test_a_bad_or_misspelt_cursor_is_an_error(lender):
    assert problem(lender.get("events", after="x", limit=0), 422).keys() == {"after", "limit"}
    assert problem(lender.get("events", cursor="1"), 422).keys() == {"cursor"}


def test_a_change_after_a_restore_outranks_those_that_were_lost(lender, underwriter, monkeypatch):
    case = assessed()
    with transaction.atomic():
        do(case, underwriter, "request_more_info")
        lost = lender.get("events").json()["events"][-1]["data"]["sequence"]
        transaction.set_rollback(True)
    restored_at = timezone.now() + timedelta(minutes=1)
    monkeypatch.setattr(timezone, "now", lambda: restored_at)

    case.refresh_from_db()
    do(case, underwriter, "approve")

    latest = lender.get("events").json()["events"][-1]["data"]
    assert latest["status"] == "completed"
    assert latest["sequence"] > lost
