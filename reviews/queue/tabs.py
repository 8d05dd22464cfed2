"""The queue's tabs and their counts."""

from dataclasses import dataclass

from django.db.models import Count, F, Q
from django.http import QueryDict

from reviews.queue.paging import Run
from underwriting.cases.ownership import AVAILABLE
from underwriting.models import DECIDERS, Case, Status, User
from underwriting.models.case import URGENCY

OPEN = Run(Q(closed_at=None), URGENCY)
CLOSED = Run(Q(closed_at__isnull=False), (F("closed_at"), F("id")), backwards=True)
OWED_NOTICE = Run(~Q(notice_owed=""), (F("due_on"), F("created_at"), F("id")))

# Closed cases owe notices too, so unlike the open ones their number has no natural bound.
MOST_NOTICES_COUNTED = 999


@dataclass
class Tab:
    name: str
    label: str
    when_empty: str
    condition: Q
    runs: tuple[Run, ...] = (OPEN,)
    count: int | None = None

    @property
    def fixes_owner(self) -> bool:
        return self.name in ("mine", "unassigned")

    @property
    def is_capped(self) -> bool:
        return self.runs == (OWED_NOTICE,) and self.count == MOST_NOTICES_COUNTED


# These two have a tab only while they are shown. Links from other pages lead to the first.
EVERY_CASE = Tab("all", "Open and closed", "There are no cases.", Q(), (OPEN, CLOSED))
SEARCH = Tab("search", "Search results", "", Q(), (OPEN, CLOSED))


def counted_tabs(user: User) -> dict[str, Tab]:
    tabs = {tab.name: tab for tab in _tabs(user)}
    of_open_cases = (tab for tab in tabs.values() if tab.runs == (OPEN,))
    counts = Case.objects.filter(OPEN.condition).aggregate(
        **{tab.name: Count("id", filter=tab.condition) for tab in of_open_cases}
    )
    owed = Case.objects.filter(OWED_NOTICE.condition).order_by(*OWED_NOTICE.keys)
    counts["notices"] = owed[:MOST_NOTICES_COUNTED].count()
    for name, count in counts.items():
        tabs[name].count = count
    return tabs


def tab_asked_for(query: QueryDict, tabs: dict[str, Tab]) -> Tab:
    if query.get("q", "").strip():
        return SEARCH  # Whoever looks for a case seldom knows which tab it is in.
    tab = (tabs | {EVERY_CASE.name: EVERY_CASE}).get(query.get("tab", "")) or _first_useful(tabs)
    return tabs["open"] if tab.fixes_owner and query.get("owner") else tab


def _first_useful(tabs: dict[str, Tab]) -> Tab:
    """Someone's own work, or else the work that they could take, or else all of it."""
    own = [tabs["mine"], tabs["unassigned"]] if "mine" in tabs else []
    return next((tab for tab in own if tab.count), tabs["open"])


def _tabs(user: User) -> list[Tab]:
    mine = Tab("mine", "Mine", "You hold no cases.", Q(owner=user.username))
    return [
        *([mine] if user.has_role(*DECIDERS) else []),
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
