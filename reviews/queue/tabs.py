"""The queue's tabs and their counts."""

from dataclasses import dataclass
from functools import lru_cache

from django.core.cache import cache
from django.db.models import F, Q, QuerySet
from django.http import QueryDict

from reviews.queue.paging import Run
from underwriting.cases.ownership import AVAILABLE
from underwriting.models import DECIDERS, Case, Status, User
from underwriting.models.case import URGENCY
from underwriting.plumbing.prepared import Given, execute, written_out

OPEN = Run(Q(closed_at=None), URGENCY)
CLOSED = Run(Q(closed_at__isnull=False), (F("closed_at"), F("id")), backwards=True)
OWNED = ~Q(owner="")  # names the index
OWED_NOTICE = Run(~Q(notice_owed=""), (F("due_on"), F("created_at"), F("id")))

# Counting on every load stops here. Closed cases owe notices too, so their number has no bound and
# is shown as "999+". A larger number of open cases is exact, but may be a few seconds old.
MOST_COUNTED_AFRESH = 999
SECONDS_KEPT = 5


@dataclass
class Tab:
    name: str
    label: str
    when_empty: str
    condition: Q
    runs: tuple[Run, ...] = (OPEN,)
    count: int | None = None

    @property
    def cases(self) -> QuerySet[Case]:
        """Of a tab with one run. Without an order, Postgres may look for notices in every case."""
        [run] = self.runs
        cases = Case.objects.filter(run.condition, self.condition)
        return cases if run is OPEN else cases.order_by(*run.keys)

    @property
    def fixes_owner(self) -> bool:
        return self.name in ("mine", "unassigned")

    @property
    def is_capped(self) -> bool:
        return self.runs == (OWED_NOTICE,) and self.count == MOST_COUNTED_AFRESH


# These two have a tab only while they are shown. Links from other pages lead to the first.
EVERY_CASE = Tab("all", "Open and closed", "There are no cases.", Q(), (OPEN, CLOSED))
SEARCH = Tab("search", "Search results", "", Q(), (OPEN, CLOSED))


def counted_tabs(user: User) -> dict[str, Tab]:
    tabs = _tabs(user.username)
    counted = [tab for tab in tabs if tab.runs != (CLOSED,)]
    [counts] = execute(_counting_statement(MOST_COUNTED_AFRESH), user.username)
    for tab, count in zip(counted, counts, strict=True):
        tab.count = count
        if count == MOST_COUNTED_AFRESH and not tab.is_capped:
            key = f"queue:{tab.name}:{user.pk if tab.name == 'mine' else ''}"
            tab.count = max(count, cache.get_or_set(key, tab.cases.count, SECONDS_KEPT) or 0)
    return {tab.name: tab for tab in tabs if tab.name != "mine" or user.has_role(*DECIDERS)}


@lru_cache
def _counting_statement(most: int) -> str:
    """Each tab has an index to itself, so a large backlog does not slow the count of the others."""
    counted = (tab.cases for tab in _tabs(Given()) if tab.runs != (CLOSED,))
    stretches = (written_out(cases.values("id")[:most]) for cases in counted)
    return "SELECT " + ", ".join(f"(SELECT count(*) FROM ({it}) cases)" for it in stretches)


def tab_asked_for(query: QueryDict, tabs: dict[str, Tab]) -> Tab:
    if query.get("q", "").strip():
        return SEARCH  # Whoever looks for a case seldom knows which tab it is in.
    tab = (tabs | {EVERY_CASE.name: EVERY_CASE}).get(query.get("tab", "")) or _first_useful(tabs)
    return tabs["open"] if tab.fixes_owner and query.get("owner") else tab


def _first_useful(tabs: dict[str, Tab]) -> Tab:
    """Someone's own work, or else the work that they could take, or else all of it."""
    own = [tabs["mine"], tabs["unassigned"]] if "mine" in tabs else []
    return next((tab for tab in own if tab.count), tabs["open"])


def _tabs(reader: str | Given) -> list[Tab]:
    return [
        Tab("mine", "Mine", "You hold no cases.", Q(owner=reader) & OWNED),
        Tab("unassigned", "Unassigned", "No case is waiting to be taken.", AVAILABLE),
        Tab(
            "signature",
            "Needs second signature",
            "No loan is waiting for a second signature.",
            Q(proposal__isnull=False),
        ),
        Tab(
            "applicant",
            "Waiting on applicant",
            "No applicant owes a reply.",
            Q(status=Status.AWAITING_APPLICANT),
        ),
        Tab("blocked", "Blocked", "No case is blocked.", Q(status=Status.BLOCKED)),
        Tab("notices", "Notices to send", "No notice is waiting to be sent.", Q(), (OWED_NOTICE,)),
        Tab("open", "All open", "There are no open cases.", Q()),
        Tab("closed", "Closed", "No case has been closed yet.", Q(), (CLOSED,)),
    ]
