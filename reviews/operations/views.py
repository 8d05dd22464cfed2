"""The operations pages. They show how a case is being processed, and nothing that is in it."""

import re
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from reviews.access import OPERATORS, Request, role_required
from reviews.operations.attention import NEXT_STEPS, concerns
from reviews.operations.delays import STUCK, Cause
from reviews.operations.forms import INTERVENTIONS, InterventionForm, interventions_open_to
from reviews.operations.measures import LATEST, recent_measures
from reviews.operations.state import current_state, open_cases_now
from underwriting.cases.commands.submit import CommandIdReused, submit_command
from underwriting.models import Case, DatabaseFailure, Delivery, Divergence, case_id_for

ON_OVERVIEW = 10
ON_A_LIST = 100
ON_A_CASE = 30


@role_required(*OPERATORS)
@require_GET
def overview(request: Request) -> HttpResponse:
    """The present refreshes often and the measurements seldom, so each is a part of its own."""
    parts = {"now": _now, "measures": _measures}
    if request.htmx and (part := request.GET.get("part", "")) in parts:
        return render(request, f"operations/{part}.html", parts[part]())
    return render(request, "operations/overview.html", _now() | _measures())


def _now() -> dict[str, Any]:
    state = current_state()
    stuck_count = sum(state.delays[cause].cases for cause in STUCK)
    return {
        "state": state,
        "concerns": concerns(state),
        "stuck_count": stuck_count,
        "delayed": state.open_cases.oldest_stuck(ON_OVERVIEW) if stuck_count else [],
        "findings": _findings(ON_OVERVIEW) if state.findings else [],
    }


def _measures() -> dict[str, Any]:
    return {**vars(recent_measures()), "latest": LATEST}


def _findings(most: int) -> list[tuple[Divergence, Case | None]]:
    oldest = list(Divergence.objects.order_by("first_seen")[:most])
    cases = Case.objects.in_bulk([finding.case_id for finding in oldest])
    return [(finding, cases.get(finding.case_id)) for finding in oldest]


@role_required(*OPERATORS)
@require_GET
def delayed(request: Request, cause: str) -> HttpResponse:
    if cause not in Cause.values:
        raise Http404
    context = {
        "cause": Cause(cause),
        "next_step": NEXT_STEPS[Cause(cause)],
        "delayed": open_cases_now().oldest_with(Cause(cause), ON_A_LIST),
        "most": ON_A_LIST,
    }
    return render(request, "operations/delayed.html", context)


@role_required(*OPERATORS)
@require_GET
def look_up(request: Request) -> HttpResponse:
    """By reference, by case id, or by any id that holds one, such as a workflow's."""
    wanted = request.GET.get("case", "").strip()
    for case_id in (case_id_for(wanted), *re.findall("[0-9a-f]{24}", wanted)[-1:]):
        if Case.objects.filter(pk=case_id).exists():
            return redirect("operations-case", case_id)
    return render(request, "operations/not_found.html", {"wanted": wanted[:200]}, status=404)


@role_required(*OPERATORS)
@require_http_methods(["GET", "POST"])
def case(request: Request, case_id: str) -> HttpResponse:
    case = get_object_or_404(Case, pk=case_id)
    posted = request.POST if request.method == "POST" else None
    form = InterventionForm(posted, initial={"review_id": case.review_id})
    actions = [] if case.pending_command_id else interventions_open_to(request.user, case)
    if request.htmx and request.method == "GET":
        # No form is shown while a verdict is awaited, so reloading for it disturbs nothing.
        if request.GET.get("awaited", "") not in ("", case.pending_command_id):
            return HttpResponseClientRefresh()
        context = _technical_state(case)
        # The form is replaced only to offer more, so it never vanishes while someone types.
        if set(actions) - set(request.GET.get("offered", "").split(",")):
            context |= {"form": form, "actions": actions}
        return render(request, "operations/case_update.html", context)

    if form.is_valid():
        try:
            command = submit_command(case.id, request.user, form.command)
        except CommandIdReused as error:
            form.add_error(None, f"{error} Send this again if you mean it as a new one.")
            form.renew_id()
        else:
            return redirect(f"{request.path}?sent={command.id}")

    context = _technical_state(case)
    sent = (each for each in context["commands"] if each.id == request.GET.get("sent"))
    context |= {
        "form": form,
        "actions": actions,
        # Other commands' verdicts can quote the loan's figures.
        "sent": next((each for each in sent if each.action in INTERVENTIONS), None),
    }
    return render(request, "operations/case.html", context, status=422 if form.errors else 200)


def _technical_state(case: Case) -> dict[str, Any]:
    cause = open_cases_now().cause_of(case)
    return {
        "case": case,
        "cause": cause,
        "next_step": NEXT_STEPS[cause] if cause else "",
        "finding": Divergence.objects.filter(pk=case.id).first(),
        "failures": DatabaseFailure.objects.current().filter(case=case).order_by("first_at"),
        "delivery": Delivery.objects.filter(pk=case.id).first(),
        "attempts": case.attempts.order_by("-finished_at")[:ON_A_CASE],
        "turns": case.turns.order_by("-round")[:ON_A_CASE],
        "commands": case.commands.order_by("-submitted_at")[:ON_A_CASE],
        "events": case.events.order_by("-number").only("case", "kind", "actor", "at")[:ON_A_CASE],
        "most": ON_A_CASE,
    }
