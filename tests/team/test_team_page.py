"""The team page, against a count made from the audit trail and against the lists that it opens."""

from collections import defaultdict
from datetime import timedelta
from hashlib import sha256
from importlib import import_module
from statistics import median

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews.operations.wording import span
from tests.admin.test_exceptions_report import loans  # noqa: F401
from tests.notices.letters import decide
from tests.support.audit import tamper
from tests.support.cases import assessed, eventually, in_days
from tests.support.pages import parsed, signed_in, text_of
from tests.support.policies import publish_with
from tests.support.record import add_user
from tests.support.worker import running_in_a_thread
from underwriting.cases.ownership import claim, reassign
from underwriting.compliance.reports.days import keep_earlier_days
from underwriting.compliance.reports.exceptions import exceptions
from underwriting.compliance.reports.tables import Scope
from underwriting.compliance.retention.removal import case_tables
from underwriting.embedded.samples import SAMPLE_APPLICANTS
from underwriting.models import Case, Role, TeamDay, User
from workflows.housekeeping import do_chores

COLUMNS = ("open", "late", "decided", "approved", "countered", "denied", "exceptions")
ANSWERS = {
    "approve": "approved",
    "approve_in_batch": "approved",
    "approve_with_conditions": "approved",
    "counteroffer": "countered",
    "deny": "denied",
}
AGES = {"Today": 0, "1–2": 2, "3–6": 6, "7–13": 13, "14–29": 29, "30+": 9999}
DAYS_LEFT = {"Late": -1, "Today": 0, "1–3": 3, "4–7": 7, "8–14": 14, "15+": 9999}


def shown(page):
    """Each number but zero, by its place on the page, with its link."""
    numbers = {}
    for row in page.select("#people tbody tr, #people tfoot tr"):
        for column, cell in zip(COLUMNS, row.select("td"), strict=False):
            if cell.a:
                numbers[row.th.text, column] = int(cell.a.text), cell.a["href"]
    for link in page.select(".chart a"):
        title, label = link["aria-label"].split(", ")
        label, count = label.split(": ")
        numbers[title, label] = int(count), link["href"]
    for row in page.select("#referrals tbody tr"):
        numbers["Rule", row.th.text] = int(row.a.text), row.a["href"]
    if lent := page.select_one("#rates a[href*=lent]"):
        numbers["Everyone", "lent"] = int(lent.text), lent["href"]
    return numbers


def counted_by_hand(days):
    """The references behind each number, and each person's times, one case after another."""
    today, found, times = timezone.localdate(), defaultdict(set), defaultdict(list)

    def ago(moment):
        return (today - timezone.localdate(moment)).days

    for case in Case.objects.all():
        places, events = [], list(case.events.order_by("number"))
        entered = events[0].at
        if ago(entered) < days:
            places.append(("In: entered", f"{timezone.localdate(entered):%b %-d}"))
            for review in case.reviews.filter(rules_recommendation="refer"):
                findings = review.policy_check.findings
                places += [("Rule", it.label) for it in findings if it.result in "refer unknown"]
        decided = [it for it in events if it.kind == "decided" and it.data["action"] in ANSWERS]
        if decided := [it for it in decided if ago(it.at) < days]:
            for who in (decided[-1].actor, "Everyone"):
                places += [(who, "decided"), (who, ANSWERS[decided[-1].data["action"]])]
            for each in decided:
                times[each.actor].append(each.at - entered)
        if not (closing := next((it for it in events if it.kind == "closed"), None)):
            left = case.due_on and (case.due_on - today).days
            due = "No deadline" if left is None else first_with_room(DAYS_LEFT, left)
            places.append(("By days since they were entered", first_with_room(AGES, ago(entered))))
            places.append(("By days left to the legal deadline", due))
            for who in (case.owner or "No owner", "Everyone"):
                places += [(who, "open"), *([(who, "late")] if due == "Late" else [])]
        elif ago(closing.at) < days:
            places.append(("Out: closed", f"{timezone.localdate(closing.at):%b %-d}"))
            if closing.data["outcome"] == "approved":
                places.append(("Everyone", "lent"))
            for missed in case.exceptions:
                places += [(missed["by"], "exceptions"), ("Everyone", "exceptions")]
        for place in places:
            found[place].add(case.reference)
    return found, times


def first_with_room(columns, days):
    return next(label for label, most in columns.items() if days <= most)


def listed(client, link):
    queue = parsed(client.get(link))
    references = [row.text for row in queue.select("a[data-row]")]
    assert text_of(queue, ".narrowed strong, #total").startswith(f"{len(references)} case"), link
    return sorted(references)


@pytest.fixture
def unusual_cases(history, underwriter, underwriter2, supervisor):
    publish_with('[rules.late_payments]\notherwise = "condition"')
    terms = {"conditions": [], "respond_by": in_days(9)}
    twice, waived = (assessed(reference=name, late_payments=1) for name in ("TWICE", "WAIVED"))
    for case in (twice, waived):
        decide(case, underwriter, "approve_with_conditions", **terms)
        reassign(case.id, supervisor, underwriter2)
    decide(waived, underwriter2, "clear_conditions", waived=["late_payments"], close=True)
    worse = {"corrections": {"monthly_debt": 9000}}
    decide(twice, underwriter2, "clear_conditions", adjustments=worse)
    decide(twice, underwriter2, "deny", reasons=["excessive_obligations"])
    decide(assessed(reference="WITHDRAWN"), supervisor, "withdraw")
    for days_left in (-1, 0, 3, 4):
        assessed(reference=f"DUE{days_left}", received_on=in_days(days_left - 30))
    leaver = add_user("o'neil & co: <b>", Role.UNDERWRITER, 50_000)
    claim(assessed(reference="LEFT", received_on=in_days(-40)).id, leaver)
    decide(
        assessed(reference="BY-A-LEAVER", open_trade_lines=None),
        leaver,
        "deny",
        reasons=["limited_credit"],
    )
    User.objects.filter(pk=leaver.pk).update(is_active=False)


def test_each_number_equals_a_count_by_hand_and_opens_those_cases(unusual_cases, supervisor):
    client = signed_in(supervisor)
    for days in (7, 30):
        page = parsed(client.get(f"/team/?days={days}"))
        numbers, (expected, times) = shown(page), counted_by_hand(days)
        counts = {place: len(cases) for place, cases in expected.items()}
        assert {place: count for place, (count, _) in numbers.items()} == counts
        assert {column for who, column in counts if who == "Everyone"} >= {*COLUMNS} - {"countered"}
        for place, (_, link) in numbers.items():
            if days == 30 and place[0].startswith(("In", "Out", "By")):
                continue  # links of the same kinds were followed for the week
            assert listed(client, link) == sorted(expected[place]), place
        rows = {row.th.text: row.select("td")[-1].text for row in page.select("#people tbody tr")}
        for who in ("jordan", "priya"):
            assert rows[who] == (span(median(times[who])) if times[who] else "—")
    assert counts["Everyone", "countered"]
    assert "TWICE" in expected["underwriter2", "denied"] - expected["underwriter", "decided"]
    assert "WAIVED" in expected["underwriter2", "exceptions"] & expected["underwriter", "approved"]


@pytest.mark.parametrize("by_the_first_release", [False, True])
def test_the_rates_agree_with_the_report_on_exceptions(loans, supervisor, by_the_first_release):  # noqa: F811
    if by_the_first_release:
        tamper("UPDATE agent_runs SET exceptions = '[]'")
        tamper("UPDATE agent_tool_calls SET result = result - 'apr'")
    client = signed_in(supervisor)
    page = parsed(client.get("/team/"))
    assert [text_of(page, f"#rates > :nth-child({n})") for n in (2, 3, 4)] == [
        "Approval rate 50.0% 3 of 6 decided",
        "Counteroffer rate 33.3% 2 of 6 decided",
        "Exception rate 50.0% 2 of 4 lent",
    ]
    [in_the_report] = exceptions(Scope(in_days(-6), in_days(0)))[0].source
    assert in_the_report[:3] == (4, 2, 50)
    numbers = shown(page)
    assert listed(client, numbers["Everyone", "exceptions"][1]) == ["BANKRUPT", "LATE"]
    assert listed(client, numbers["underwriter2", "exceptions"][1]) == ["BANKRUPT"]


def test_a_rule_that_referred_a_case_still_counts_once_the_figure_is_corrected(policy, supervisor):
    case = assessed(late_payments=1)
    corrected = {"corrections": {"late_payments": 0}}
    decide(case, supervisor, "request_more_info", adjustments=corrected)
    assert case.recommendation == "approve"
    assert text_of(parsed(signed_in(supervisor).get("/team/")), "#referrals tbody") == (
        "Late payments 1"
    )


def test_the_upgrade_finds_the_same_referrals_in_stored_reviews(policy):
    for application in SAMPLE_APPLICANTS:
        assessed(application)
    referrals = Case.objects.order_by("pk").values_list("referred_by", flat=True)
    expected = list(referrals)
    assert any(expected)
    tamper("UPDATE agent_runs SET referred_by = '[]'")
    migration = import_module("underwriting.migrations.0019_referrals_and_team_indexes")
    tamper(migration.RECENT_REFERRALS)
    assert list(referrals.all()) == expected


def test_a_case_opens_its_review_however_many_rules_refer_it(db):
    names = [f"r{sha256(bytes(number)).hexdigest()[:63]}" for number in range(100)]
    rule = (
        'figure = "open_trade_lines"\nat_least = 20\notherwise = "refer"\nreason = "limited_credit"'
    )
    publish_with("\n".join(f"[rules.{name}]\n{rule}" for name in names))
    case = assessed()
    assert (case.status, len(case.referred_by)) == ("awaiting_review", 35)


def test_a_new_installation_has_a_page_with_no_rates(supervisor):
    page = parsed(signed_in(supervisor).get("/team/?days=nonsense"))
    assert text_of(page, "#rates .total") == "0 — — —"
    assert text_of(page, "[aria-label=Period] [aria-current]") == "7 days"


def queries_to_show_the_right_numbers(client):
    with CaptureQueriesContext(connection) as queries:
        numbers = shown(parsed(client.get("/team/?days=30")))
    expected = {place: len(cases) for place, cases in counted_by_hand(30)[0].items()}
    assert {place: count for place, (count, _) in numbers.items()} == expected
    return len(queries)


def test_earlier_days_are_read_again_only_when_they_have_changed(history, supervisor):
    client = signed_in(supervisor)
    first, again = (queries_to_show_the_right_numbers(client) for _ in range(2))
    assert again < first / 3
    kept = str(list(TeamDay.objects.values_list()))
    assert not [case for case in Case.objects.all() if case.id in kept or case.reference in kept]
    # As a restore would, take away a case that was entered and decided days ago.
    gone = Case.objects.filter(outcome="approved").earliest("closed_at")
    for model, path in case_tables().items():
        rows = model._base_manager.filter(**{path: gone.pk})
        for pk in rows.values_list("pk", flat=True):
            tamper(f"DELETE FROM {model._meta.db_table} WHERE {model._meta.pk.column} = '{pk}'")
    assert again < queries_to_show_the_right_numbers(client) < first
    assert queries_to_show_the_right_numbers(client) == again


def test_a_case_decided_again_on_a_later_day_counts_once(
    policy, underwriter, underwriter2, supervisor
):
    publish_with('[rules.late_payments]\notherwise = "condition"')
    cases = [assessed(reference=f"TWICE-{n}", late_payments=1) for n in range(2)]
    for case, days_ago in zip(cases, (3, 10), strict=True):
        decide(case, underwriter, "approve_with_conditions", conditions=[], respond_by=in_days(9))
        for table, column in (("agent_events", "at"), ("agent_review_decisions", "decided_at")):
            earlier = f"{column} - interval '{days_ago} days'"
            tamper(f"UPDATE {table} SET {column} = {earlier} WHERE case_id = '{case.id}'")
    client = signed_in(supervisor)

    def decided(days):
        numbers = shown(parsed(client.get(f"/team/?days={days}")))
        return {who: n for (who, column), (n, _) in numbers.items() if column == "decided"}

    assert decided(7) == {"underwriter": 1, "Everyone": 1}
    assert decided(30) == {"underwriter": 2, "Everyone": 2}
    for case in cases:
        reassign(case.id, supervisor, underwriter2)
        worse = {"corrections": {"monthly_debt": 9000}}
        decide(case, underwriter2, "clear_conditions", adjustments=worse)
        decide(case, underwriter2, "deny", reasons=["excessive_obligations"])
    assert decided(7) == decided(30) == {"underwriter2": 2, "Everyone": 2}


def test_a_worker_keeps_the_earlier_days_and_drops_those_that_no_page_shows(transactional_db):
    TeamDay.objects.create(began=timezone.now() - timedelta(days=31))
    with running_in_a_thread(do_chores()):
        eventually(lambda: not TeamDay.objects.filter(figures="").exists())
    kept = TeamDay.objects.order_by("-began").values_list("began", flat=True)
    assert list(map(timezone.localdate, kept)) == [in_days(-ago) for ago in range(1, 30)]


def test_earlier_days_are_kept_once_a_day(db, django_assert_num_queries):
    assert keep_earlier_days(in_days(-1)) == in_days(0)
    with django_assert_num_queries(0):
        assert keep_earlier_days(in_days(0)) == in_days(0)


def test_more_people_and_days_take_no_more_queries(policy, supervisor):
    client = signed_in(supervisor)
    decide(assessed(late_payments=1), supervisor, "approve")
    client.get("/team/?days=30")
    with CaptureQueriesContext(connection) as before:
        client.get("/team/")
    expected = len(before)
    for name in "abc":
        user = add_user(name, Role.UNDERWRITER, 50_000)
        decide(assessed(reference=name, late_payments=1), user, "approve")
    with CaptureQueriesContext(connection) as after:
        client.get("/team/?days=30")
    assert len(after) == expected


def test_the_queue_says_which_cases_it_shows(policy, underwriter):
    link = "/?tab=all&cases=approved:2026-03-01:2026-03-07:underwriter"
    assert text_of(parsed(signed_in(underwriter).get(link)), "#without-cases").startswith(
        "Cases: approved by underwriter from Mar 1 to Mar 7"
    )


@pytest.mark.parametrize(
    "cases",
    ["nonsense", " ", "entered:2026-02-30", "entered::9999-12-31", "referred", "denied:::\0"],
)
def test_a_mangled_link_shows_no_case(policy, underwriter, cases):
    assessed()
    response = signed_in(underwriter).get("/", {"tab": "all", "cases": cases})
    assert response.status_code in (200, 400)
    assert not parsed(response).select("a[data-row]")
