"""A day's 140 letters in Chromium, through gunicorn; then /mail/ with thousands of letters owed."""

import argparse
import random
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.benchmarks.browsing import milliseconds, signed_in
from tests.benchmarks.history import ORIGINALS, add_copies
from tests.benchmarks.installation import cpu_seconds, installation, percentile, print_table
from tests.mail.steps import ISSUE, MARK_SENT, page_texts, score_details
from tests.notices.letters import decide
from tests.support.browser import find_chromium
from tests.support.cases import assessed, in_days
from underwriting.embedded.samples import (
    BORDERLINE,
    CLEAN,
    DECLINE,
    load_sample_lender,
    synthetic_application,
)
from underwriting.models import Case, Lender, Notice, User

LETTERS = 140
REPLY = {"respond_by": in_days(14)}
REASONS = {"reasons": ["excessive_obligations", "delinquency"]}
ENDINGS = (
    *[(CLEAN, "approve", {})] * 5,
    *[(DECLINE, "deny", REASONS)] * 3,
    (BORDERLINE, "counteroffer", {"amount": 12_000, "term_months": 48} | REASONS | REPLY),
    (BORDERLINE, "ask_applicant", {"items": ["Your last two pay stubs"]} | REPLY),
)


def decide_cases(prefix, count):
    user, dice = User.objects.get(username="underwriter"), random.Random(19)
    for number in range(count):
        who = synthetic_application(f"{prefix}-{1001 + number}", dice)
        names = ("reference", "applicant_name", "applicant_address", "received_on")
        figures, action, arguments = ENDINGS[number % len(ENDINGS)]
        case = assessed(figures, **{name: getattr(who, name) for name in names}, **score_details())
        decide(case, user, action, command_id=case.id, **arguments)  # an id that copies can vary


def time_the_day(stack, keep_in):
    cookies, rows = signed_in(stack, "underwriter").cookies, []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium()) as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(120_000)
        page.context.add_cookies(
            [
                {"name": name, "value": value, "url": stack.web.url}
                for name, value in cookies.items()
            ]
        )
        page.goto(stack.web.url)

        def used():
            return time.perf_counter(), cpu_seconds(stack.web), cpu_seconds(stack.postgres)

        def click(role, name, awaiting):
            before = used()
            with awaiting() as result:
                page.get_by_role(role, name=name, exact=True).click()
            if awaiting == page.expect_download:
                result.value.path()
            rows.append((name, *(now - then for now, then in zip(used(), before, strict=True))))
            if keep_in:
                page.screenshot(path=keep_in / f"{len(rows)}.png")
            return result.value

        click("link", "Mail", page.expect_navigation)
        pdf = click("button", ISSUE, page.expect_download).path().read_bytes()
        click("button", MARK_SENT, page.expect_navigation)
    fronts = page_texts(pdf)[::2]
    assert sum("Page 1 of" in text for text in fronts) == LETTERS
    assert Notice.objects.exclude(sent_on=None).count() == LETTERS
    if keep_in:
        (keep_in / "mail.pdf").write_bytes(pdf)
    rows.append(("In all", *(sum(column) for column in list(zip(*rows, strict=True))[1:])))
    print_table(
        ("Click", "Seconds", "Web CPU, s", "Postgres CPU, s"),
        [(name, *(f"{each:.2f}" for each in seconds)) for name, *seconds in rows],
    )
    print(f"The PDF has {len(fronts)} sheets and {len(pdf) / 1e6:.1f} MB.\n")


def add_backlog(stack, *, owed, cases):
    """The cases that owe nothing have only their own row, for the page reads no other of theirs."""
    decide_cases("OWED", ORIGINALS)
    stack.sql(
        "CREATE TABLE originals AS SELECT id, true AS closed, row_number() OVER () - 1 AS number"
        " FROM agent_runs WHERE notice_owed <> ''"
    )
    add_copies(stack, "COPY", closed=owed - ORIGINALS, opened=0)
    columns = [field.column for field in Case._meta.concrete_fields]
    changed = {"id": "left(md5(n::text), 24)", "reference": "'OLD-' || n"}
    stack.sql(
        f"INSERT INTO agent_runs ({', '.join(columns)})"
        f" SELECT {', '.join(changed.get(column, column) for column in columns)}"
        f" FROM agent_runs, generate_series(1, {cases - owed}) n WHERE reference = 'LN-1001'"
    )
    stack.sql("VACUUM ANALYZE agent_runs")


def time_the_page(stack, *, owed):
    browser, rows = signed_in(stack, "underwriter"), []
    for path in ("/mail/", f"/mail/?page={owed}"):
        milliseconds(browser, path)
        before = cpu_seconds(stack.web)
        times = [milliseconds(browser, path) for _ in range(20)]
        cpu = (cpu_seconds(stack.web) - before) * 1000 / len(times)
        rows.append((path, *(round(it) for it in (percentile(times, 50), max(times), cpu))))
    print(f"{Case.objects.count():,} cases, of which {owed:,} owe a notice.")
    print_table(("Page", "Median, ms", "Slowest, ms", "Web CPU, ms"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--owed", type=int, default=5000)
    parser.add_argument("--keep-in", type=Path, help="a folder for the PDF and screenshots")
    options = parser.parse_args()
    with installation(workers=0, feed=False) as stack:
        if not Lender.objects.exists():
            load_sample_lender()
        decide_cases("LN", LETTERS)
        time_the_day(stack, options.keep_in)
        add_backlog(stack, owed=options.owed, cases=options.cases)
        time_the_page(stack, owed=options.owed)


if __name__ == "__main__":
    main()
