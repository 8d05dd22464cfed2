"""Pages through gunicorn, at 1,000 cases and then at a million; and the cost of open tabs."""

import argparse
import itertools
import random
import time
from datetime import timedelta
from decimal import Decimal

from bs4 import BeautifulSoup
from django.utils import timezone

from reviews.mail.views import CASES_ON_A_PAGE
from reviews.queue.paging import PAGE_SIZE
from tests.benchmarks.browsing import attribute, milliseconds, signed_in
from tests.benchmarks.features import time_backtest, time_reports
from tests.benchmarks.history import add_copies, add_originals
from tests.benchmarks.installation import (
    cpu_seconds,
    installation,
    percentile,
    print_table,
    timed_command,
)
from tests.benchmarks.quality import add_quality_reviews
from underwriting.cases.backtest import open_cases, past_cases
from underwriting.embedded.samples import load_starter_policy

TABS = ("mine", "unassigned", "signature", "applicant", "blocked", "notices", "open", "closed")
OWNED = ("open", "closed", "all")  # the tabs in which a person's cases are looked for
ADMIN_LISTS = ("case", "toolcall", "review", "decision", "command", "event")
REQUESTS = 40
OPEN_TABS = 200


def deep_page(browser, tab):
    """As far as the 300th page."""
    path = f"/?tab={tab}"
    for _ in range(300):
        if not (following := attribute(browser.get(path).text, "next-page", "href")):
            break
        path = f"/{following}"
    return path


def some_references(stack, condition, count=REQUESTS):
    query = f"SELECT reference FROM agent_runs WHERE {condition} ORDER BY id LIMIT 5000"
    return [row.reference for row in random.Random(0).choices(stack.sql(query), k=count)]


def pages(stack, desk):
    """For each kind of page: who opens it, and the paths to take in turn."""
    opened, closed = (some_references(stack, f"closed_at IS {is_}") for is_ in ("NULL", "NOT NULL"))
    names = [row.name for row in stack.sql("SELECT name FROM applicants ORDER BY case_id LIMIT 40")]
    for tab in TABS:
        yield f"Queue: {tab}", "underwriter", [f"/?tab={tab}"]
    for tab in ("open", "closed"):
        yield f"Queue: {tab}, deep page", "underwriter", [deep_page(desk, tab)]
    yield "Queue: filtered", "underwriter", ["/?tab=closed&recommendation=decline&purpose=medical"]
    yield "Queue: by owner", "supervisor", [f"/?tab={tab}&owner=underwriter" for tab in OWNED]
    yield "Search: reference", "underwriter", [f"/?q={reference}" for reference in closed]
    yield "Search: whole name", "underwriter", [f"/?q={name}" for name in names]
    shared = [f"/?q={name.rpartition(' ')[0]}" for name in names if len(name.split()) > 2]
    yield "Search: shared whole name", "underwriter", shared  # without what each copy adds to it
    yield "Search: common name", "underwriter", [f"/?q={name.split()[1]}" for name in names]
    yield "Clean approvals", "underwriter", ["/approvals/"]
    yield "Mail", "underwriter", ["/mail/"]
    yield "Open case", "underwriter", [f"/cases/{reference}/" for reference in opened]
    yield "Closed case", "underwriter", [f"/cases/{reference}/" for reference in closed]
    for model in ADMIN_LISTS:
        yield f"Admin: {model} list", "compliance", [f"/admin/underwriting/{model}/"]
    searches = [f"/admin/underwriting/event/?q={reference}" for reference in closed]
    yield "Admin: event search", "compliance", searches
    yield "Operations", "engineer", ["/operations/"]
    for username in ("underwriter", "supervisor"):
        yield f"Quality control: {username}", username, ["/quality/"]
    for days in (7, 14, 30):
        yield f"Team: {days} days", "supervisor", [f"/team/?days={days}"]
    team_page = BeautifulSoup(signed_in(stack, "supervisor").get("/team/").text, "html.parser")
    links = [link["href"] for link in team_page.select("main a[href^='/?']")]
    yield "Queue: from the team page", "supervisor", random.Random(0).choices(links, k=REQUESTS)


def owe_letters(stack, count):
    """The latest decisions' letters are made unsent. The denials among them lack facts."""
    stack.sql(
        "UPDATE agent_runs SET notified_on = NULL, due_on = current_date + 10, notice_owed ="
        " CASE outcome WHEN 'approved' THEN 'approval' ELSE 'adverse_action' END WHERE id IN"
        " (SELECT id FROM agent_runs WHERE closed_at IS NOT NULL ORDER BY closed_at DESC LIMIT %s)",
        count,
    )
    stack.sql("VACUUM ANALYZE agent_runs")


def check_lists_are_full(desk):
    """A page with few rows would be quick for no good reason."""
    for path, row, wanted in (
        ("/approvals/", "[name=review_id]", PAGE_SIZE),
        ("/mail/", "#ready tbody tr, #lacking tbody tr", CASES_ON_A_PAGE),
    ):
        shown = len(BeautifulSoup(desk.get(path).text, "html.parser").select(row))
        assert shown == wanted, f"{path} has {shown} rows"


def first_team_views(stack):
    """The first 30-day view after a restart of the web server: one view each, so not a p95."""
    times = {}
    stack.sql("DELETE FROM team_days")
    for label in ("no worker has ever run", "after a restart"):
        stack.web.stop()
        stack.web.start()
        browser = signed_in(stack, "supervisor")
        times[f"Team: first view, {label}"] = f"{milliseconds(browser, '/team/?days=30'):.0f}"
    return times


def time_pages(stack):
    p95 = first_team_views(stack)
    people = ("underwriter", "supervisor", "compliance", "engineer")
    browsers = {name: signed_in(stack, name) for name in people}
    check_lists_are_full(browsers["underwriter"])
    for label, username, paths in pages(stack, browsers["underwriter"]):
        turns = itertools.islice(itertools.cycle(paths), REQUESTS + 4)
        times = [milliseconds(browsers[username], path) for path in turns]
        p95[label] = f"{percentile(times[4:], 95):.0f}"  # the first few load each process's code
    return p95


def cost_of_polling(stack, seconds=20):
    """Open case pages, all visible, polling as often as each page says to."""
    browser, polls = signed_in(stack, "underwriter"), []
    for reference in some_references(stack, "status = 'awaiting_review'", OPEN_TABS):
        page = browser.get(f"/cases/{reference}/").text
        polls.append((f"/cases/{reference}/poll/", {"seen": attribute(page, "seen", "value")}))
    gap = int(attribute(page, "watch", "data-poll")) / 1000 / OPEN_TABS
    before, began = cpu_seconds(stack.web) + cpu_seconds(stack.postgres), time.perf_counter()
    for number in range(round(seconds / gap)):
        time.sleep(max(0, began + number * gap - time.perf_counter()))
        path, query = polls[number % OPEN_TABS]
        reply = browser.get(path, params=query, headers={"HX-Request": "true", "X-Poll": "1"})
        assert reply.status_code == 204
    used = cpu_seconds(stack.web) + cpu_seconds(stack.postgres) - before
    return used / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--closed", type=int, default=1_000_000)
    parser.add_argument("--open", type=int, default=20_000)
    options = parser.parse_args()
    with installation(workers=0, feed=False) as stack:
        load_starter_policy(max_batch_amount=Decimal(50_000))
        add_originals()
        add_copies(stack, "S", closed=700, opened=200)
        add_quality_reviews(stack)
        owe_letters(stack, 200)
        small = time_pages(stack)
        add_copies(stack, "L", closed=options.closed, opened=options.open)
        add_quality_reviews(stack)
        owe_letters(stack, 5000)
        large = time_pages(stack)
        size = f"{options.closed:,} closed and {options.open:,} open"
        print_table(["p95, ms", "1,000 cases", size], [[k, small[k], large[k]] for k in small])
        print(f"{OPEN_TABS} open tabs: {cost_of_polling(stack):.1%} of a core")
        count = len(open_cases()) + len(past_cases(timezone.now() - timedelta(days=90)))
        print(f"Backtest over 90 days ({count:,} cases): {time_backtest(stack, 90)}")
        print(f"Slowest report over 30 days: {time_reports(stack)}")
        print(f"export_cases: {timed_command(stack, 'export_cases')}")


if __name__ == "__main__":
    main()
