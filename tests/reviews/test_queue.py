from decimal import Decimal

import pytest
from django import forms
from django.core.cache import cache
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL
from django.utils import timezone

from reviews.queue import counting, filters, paging, tabs
from tests.support.cases import assessed, do, in_days, send, take_in
from tests.support.pages import Form, parsed, signed_in, text_of
from underwriting.cases import ownership
from underwriting.compliance.staff import set_authority
from underwriting.embedded.samples import DECLINE
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.usefixtures("policy")


@pytest.fixture
def listed(underwriter):
    """The references on every page of a listing."""
    client = signed_in(underwriter)

    def listed(**query):
        page = parsed(client.get("/", query))
        references = text_of(page, "[data-row]").split()
        while link := page.select_one("[rel=next]"):
            page = parsed(client.get("/" + link["href"]))
            references += text_of(page, "[data-row]").split()
        return references

    return listed


def change(case, **fields):
    with open_case(case.id) as file:
        vars(file.case).update(fields)


def test_each_tab_holds_and_counts_its_cases(listed, underwriter, underwriter2):
    assessed(reference="FREE")
    take_in(reference="GATHERING")
    ownership.claim(assessed(reference="MINE").id, underwriter)
    send(assessed(reference="RECORDING"), underwriter2, "approve")
    do(assessed(reference="LARGE", amount=Decimal(60_000)), underwriter2, "approve")
    do(assessed(reference="DONE"), underwriter2, "approve")
    ask = {"items": ["Pay stub"], "respond_by": in_days(5)}
    do(assessed(reference="ASKED"), underwriter2, "ask_applicant", **ask)
    change(take_in(reference="STUCK"), status="blocked", blocked_on="fault")
    expected = {
        "mine": ["MINE"],
        "unassigned": ["FREE"],
        "signature": ["LARGE"],
        "applicant": ["ASKED"],
        "blocked": ["STUCK"],
        "notices": ["DONE", "ASKED"],
        "open": ["FREE", "GATHERING", "MINE", "RECORDING", "LARGE", "ASKED", "STUCK"],
    }
    page = parsed(signed_in(underwriter).get("/"))
    for tab, references in expected.items():
        assert listed(tab=tab) == references
        assert text_of(page, f"#tab-{tab} .count") == str(len(references))
    assert listed(tab="closed") == ["DONE"]


def test_the_queue_opens_where_the_work_is(listed, underwriter):
    take_in(reference="GATHERING")
    assert listed() == ["GATHERING"]
    first, _ = assessed(reference="A"), assessed(reference="B")
    assert listed() == ["A", "B"]
    ownership.claim(first.id, underwriter)
    assert listed() == ["A"]


def test_pages_run_from_the_most_urgent_without_gap_or_repeat(listed, underwriter, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    change(assessed(reference="X-NO-CLOCK"), due_on=None)
    change(assessed(reference="X-NO-CLOCK-2"), due_on=None)
    for days in (1, 20, 9):
        assessed(reference=f"X-{days}", received_on=in_days(-days))
    change(assessed(reference="X-ESCALATED"), escalated_at=timezone.now())
    for number in range(3):
        do(assessed(reference=f"X-DONE-{number}"), underwriter, "approve")
    still_open = ["X-ESCALATED", "X-20", "X-9", "X-1", "X-NO-CLOCK", "X-NO-CLOCK-2"]
    closed = ["X-DONE-2", "X-DONE-1", "X-DONE-0"]
    assert listed(tab="open") == still_open
    assert listed(tab="closed") == closed
    assert listed(tab="notices") == closed[::-1]
    assert listed(q="x-") == still_open + closed


@pytest.mark.parametrize(("few", "common"), [(0, 30), (2000, 30), (2000, 1)])
def test_search_finds_a_case_however_it_is_asked_for(listed, monkeypatch, few, common):
    monkeypatch.setattr("underwriting.cases.search.FEW_MATCHES", few)
    monkeypatch.setattr("underwriting.cases.search.COMMON_IN_SAMPLE", common)
    take_in(reference="LN-77", applicant_name="Inés O’Brien-Søndergård", applicant_id="C 42")
    take_in(reference="OTHER", applicant_name="Ivo Brien")
    for text in ("ln-7", "INES", "inés", "sondergard ines", "o'brien", "obri", "C 42"):
        assert listed(q=text) == ["LN-77"], text
    for text in ("ines ivo", "%", "' | !x:*", "\\", "a\0", "x" * 300):
        assert listed(q=text) == [], text


def test_a_common_name_is_found_however_long_ago_its_case_closed(listed, underwriter, monkeypatch):
    monkeypatch.setattr("underwriting.cases.search.FEW_MATCHES", 0)
    monkeypatch.setattr("underwriting.cases.search.CLOSED_LATELY", 2)
    for number, name in enumerate(["Ivo Brien", "Ann Grant"] * 2):
        do(take_in(reference=f"DONE-{number}", applicant_name=name), underwriter, "withdraw")
    take_in(reference="OPEN", applicant_name="Ivo Brien")
    assert listed(q="ivo brien") == ["OPEN", "DONE-2", "DONE-0"]
    assert listed(q="grant") == ["DONE-3", "DONE-1"]


@pytest.mark.parametrize("few", [0, 2000])
def test_a_reference_is_found_by_its_number_and_in_any_case(listed, monkeypatch, few):
    monkeypatch.setattr("underwriting.cases.search.FEW_MATCHES", few)
    for reference in ("LN-1005", "LN-21005", "Web-2027-0042b"):
        take_in(reference=reference)
    assert listed(q="1005") == ["LN-1005"]
    for text in ("42", "0042", "2027-0042", "web-2027", "WEB-2027-0042B"):
        assert listed(q=text) == ["Web-2027-0042b"], text


def test_a_whole_reference_is_found_behind_a_filter(listed):
    assessed(reference="LN-1")
    assessed(reference="LN-10")
    assessed(DECLINE, reference="LN-11")
    assert listed(q="ln-1", recommendation="decline") == ["LN-1", "LN-11"]


def test_a_searched_name_is_in_no_address(underwriter, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 1)
    for reference, name in (("A", "Grant Long"), ("B", "Noor Whitfield"), ("C", "Ann Grant")):
        take_in(reference=reference, applicant_name=name)
    client = signed_in(underwriter)
    results = Form(client, "/", "Apply").send(q="Grant").url
    first = parsed(client.get(results))
    second = parsed(client.get("/" + first.select_one("[rel=next]")["href"]))

    assert [text_of(page, "[data-row]") for page in (first, second)] == ["A", "C"]
    assert second.select_one("[name=q]")["value"] == "Grant"
    links = [tag.get("href") or tag["hx-get"] for tag in first.select("[href], [hx-get]")]
    assert "Grant" not in results + "".join(links)
    assert "Grant" not in parsed(client.get("/?q=Grant")).select_one(".queue")["data-place"]


def test_filters_narrow_a_tab(listed):
    assessed(DECLINE)
    assessed(reference="LATE", purpose="medical", received_on=in_days(-31))
    change(assessed(reference="ESCALATED"), escalated_at=timezone.now())
    assert listed(recommendation="decline") == ["SAMPLE-DECLINE"]
    assert listed(purpose="medical") == listed(urgency="overdue") == ["LATE"]
    assert listed(urgency="escalated") == ["ESCALATED"]
    assert len(listed(tab="nonsense", after="forged")) == 3


@pytest.mark.parametrize(("query", "count"), [("tab=open", 10), ("q=noor", 16)])
def test_queries_do_not_grow_with_the_rows(underwriter, django_assert_num_queries, query, count):
    for number in range(5):
        assessed(reference=f"LN-{number}")
    client = signed_in(underwriter)
    client.get("/")
    with django_assert_num_queries(count):
        assert client.get(f"/?{query}").text.count("data-row") == 5


def test_a_busy_queue_is_polled_quickly_only_once(underwriter):
    def milliseconds(**headers):
        page = signed_in(underwriter).get("/?tab=open", headers=headers)
        return parsed(page).select_one("[data-poll]")["data-poll"]

    assert milliseconds() == "60000"
    take_in()
    assert [milliseconds(), milliseconds(**{"X-Poll": "1"})] == ["3000", "30000"]


def test_someone_who_lost_the_role_is_still_offered_as_an_owner(
    underwriter, underwriter2, compliance
):
    do(assessed(), underwriter2, "approve")
    set_authority(underwriter2, actor="compliance", roles=[])
    menu = text_of(parsed(signed_in(underwriter).get("/")), "[name=owner] option")
    assert menu == "Any owner Nobody underwriter underwriter2"


def test_the_owner_filter_finds_open_and_closed_cases(listed, underwriter, underwriter2):
    assessed(reference="FREE")
    ownership.claim(assessed(reference="MINE").id, underwriter)
    ownership.claim(assessed(reference="THEIRS").id, underwriter2)
    do(assessed(reference="DONE"), underwriter2, "approve")
    them = underwriter2.username
    assert listed(owner=them) == listed(owner=them, tab="mine") == ["THEIRS"]
    assert listed(owner=them, tab="closed") == ["DONE"]
    assert listed(owner=them, tab="all") == ["THEIRS", "DONE"]
    assert listed(owner="(nobody)") == ["FREE"]
    assert listed(owner="stranger") == listed(owner="a\0") == []
    page = parsed(signed_in(underwriter).get("/", {"owner": them}))
    assert text_of(page, "[name=owner] [selected]") == them
    assert "owner" not in page.select_one("#tab-mine")["href"]


def test_previous_pages_retrace_the_next_ones_with_one_count(underwriter, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    monkeypatch.setattr(counting, "MILLISECONDS_TO_COUNT", 60_000)
    for number in range(7):
        case = assessed(reference=f"X-{number}")
        if number > 2:
            do(case, underwriter, "approve")
    client = signed_in(underwriter)

    def walk(page, direction):
        pages = [page]
        while link := pages[-1].select_one(f"[rel={direction}]"):
            pages.append(parsed(client.get("/" + link["href"])))
        return pages

    there = walk(parsed(client.get("/?q=x-")), "next")
    back = walk(there[-1], "prev")
    rows = ["X-0 X-1", "X-2 X-6", "X-5 X-4", "X-3"]
    assert [text_of(page, "[data-row]") for page in there] == rows
    assert [text_of(page, "[data-row]") for page in back] == rows[::-1]
    assert {text_of(page, "#total") for page in there + back} == {"7 cases"}


def test_a_large_tab_is_counted_in_full_and_a_small_one_afresh(underwriter, monkeypatch, request):
    def counts():
        counted = tabs.counted_tabs(underwriter)
        return counted["open"].count, counted["mine"].count

    monkeypatch.setattr(tabs, "MOST_COUNTED_AFRESH", 2)
    monkeypatch.setattr(tabs, "SECONDS_KEPT", 600)
    request.addfinalizer(cache.clear)
    for number in range(3):
        take_in(reference=f"LN-{number}")
    assert counts() == (3, 0)
    ownership.claim(assessed().id, underwriter)
    assert counts() == (3, 1)
    cache.clear()
    assert counts() == (4, 1)


@pytest.mark.parametrize(
    ("most", "milliseconds", "said"), [(2, 60_000, "At least 2 cases"), (99, 5, "At least 1 case")]
)
def test_a_long_count_stops_short_until_it_is_asked_for(
    underwriter, monkeypatch, most, milliseconds, said
):
    slowly = Q(RawSQL("pg_sleep(0.01) IS NOT NULL", [], BooleanField()))
    monkeypatch.setattr(filters, "FILTERS", [filters.Filter("slow", "Slow", lambda _: slowly)])
    monkeypatch.setattr(paging, "PAGE_SIZE", 1)
    monkeypatch.setattr(counting, "MOST_COUNTED", most)
    monkeypatch.setattr(counting, "MILLISECONDS_TO_COUNT", milliseconds)
    for number in range(3):
        take_in(reference=f"X-{number}")
    client = signed_in(underwriter)
    page = parsed(client.get("/?slow=yes"))
    assert text_of(page, "#total") == said
    counted = parsed(client.get("/" + page.select_one("#count-all")["href"]))
    assert text_of(counted, "#total") == "3 cases"


def test_a_filter_without_a_menu_is_shown_kept_and_removable(listed, underwriter, monkeypatch):
    came = filters.Filter("came", "Came on", lambda day: Q(received_on=day), field=forms.DateField)
    monkeypatch.setattr(filters, "FILTERS", [*filters.FILTERS, came])
    day = str(assessed(reference="OLD", received_on=in_days(-3)).received_on)
    assessed(reference="NEW")
    assert [listed(came=day), listed(came="soon")] == [["OLD"], []]
    client = signed_in(underwriter)
    assert f"came={day}" in Form(client, f"/?came={day}", "Apply").send().url
    chip = parsed(client.get(f"/?came={day}")).select_one("#without-came")
    assert f"Came on: {day}" in chip.text
    assert text_of(parsed(client.get("/" + chip["href"])), "#total") == "2 cases"
