from functools import cache

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from reviews.access import CASE_READERS, Request, role_required
from reviews.queue.counting import Total, total_of
from reviews.queue.filters import QueueFilters
from reviews.queue.paging import Page, page_of
from reviews.queue.tabs import counted_tabs, tab_asked_for
from underwriting.cases.ownership import is_within_limit, take_next_case
from underwriting.cases.signers import Signers, standing_refusals
from underwriting.models import DECIDERS, Role, Status
from underwriting.plumbing.prepared import Given, execute, written_out
from underwriting.plumbing.search_box import redirect_to_results


@role_required(*Role)
@require_http_methods(["GET", "HEAD", "POST"])
def queue(request: Request) -> HttpResponse:
    if not request.user.has_role(*CASE_READERS):
        return redirect("/operations/")
    if request.method == "POST":
        return redirect_to_results(request)
    filters, tabs = QueueFilters(request.GET), counted_tabs(request.user)
    tab = tab_asked_for(request.GET, tabs)
    runs, wanted = filters.shortened(tab.runs), tab.condition & filters.condition()
    after, before = request.GET.get("after", ""), request.GET.get("before", "")
    page = page_of(tab.name, runs, wanted, after=after, before=before)
    if tab.count is None or tab.is_capped or filters.has_changed():
        total = total_of(page, runs, wanted, in_full="count" in request.GET)
    else:
        total = Total(tab.count)
    _mark_those_without_a_signer(page)
    context = {
        "tabs": (tabs | {tab.name: tab}).values(),
        "tab": tab,
        "filters": filters,
        "page": page,
        "total": total,
        "refusals": [row[0] for row in execute(_refusals_statement(), request.user.username)],
        "poll_milliseconds": _seconds_to_next_poll(request, page) * 1000,
        "reassigns": request.user.has_role(Role.SUPERVISOR) and tab.name != "closed",
        "works_cases": request.user.has_role(*DECIDERS),
    }
    return render(request, "queue/" + ("cases.html" if request.htmx else "queue.html"), context)


@cache
def _refusals_statement() -> str:
    refusals = standing_refusals().filter(case__owner=Given()).order_by("settled_at")
    return written_out(refusals.values_list("case__reference"))


def _mark_those_without_a_signer(page: Page) -> None:
    """By the loan alone. A case's own page adds the applicant's other loans."""
    signers = Signers()
    for case in page.cases:
        if case.status == Status.AWAITING_REVIEW or case.proposal_id:
            case.lacks_signer = bool(signers.shortfall(case, case.to_sign))  # type: ignore[attr-defined]


def _seconds_to_next_poll(request: Request, page: Page) -> int:
    """How soon the queue refreshes itself.

    If a listed case is being worked on, the first refresh comes quickly, to show the result of what
    the reader just did. Later ones are slow, so that open tabs do not load a busy server.
    """
    if not any(case.is_in_flight for case in page.cases):
        return 60
    return 30 if request.headers.get("X-Poll") else 3


@role_required(*DECIDERS)
@require_POST
def next_case(request: Request) -> HttpResponse:
    if case := take_next_case(request.user):
        if not is_within_limit(case, request.user):
            why = "It is escalated" if case.escalated_at else "No smaller one is waiting"
            messages.info(
                request,
                f"This loan is above your limit, so lending needs a second signature. {why}.",
            )
        return redirect("case", case.reference)
    messages.info(request, "No case is waiting that you can take.")
    return redirect("queue")
