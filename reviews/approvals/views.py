from collections import Counter
from typing import NamedTuple
from uuid import uuid4

from django.db.models import F, Prefetch
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from reviews.access import Request, role_required
from reviews.approvals.forms import BatchForm
from reviews.queue.paging import Run, page_of
from underwriting.cases import clean
from underwriting.cases.actions.deciding import ALL_PASS
from underwriting.cases.commands.batches import commands_of, submit_batch
from underwriting.lending.findings import PolicyCheck
from underwriting.models import DECIDERS, Case, PolicyVersion, Review, Verdict
from underwriting.models.case import URGENCY
from underwriting.policy.versions import current_version_if_any
from underwriting.record.workers import hindrance

CLEAN = Run(clean.CLEAN_REVIEW, URGENCY)
ASKED_TERMS = ("amount", "term_months", "annual_rate", "underwriters_rate")


class Row(NamedTuple):
    case: Case
    review_id: str
    check: PolicyCheck
    warning: str  # with one, it cannot be ticked


@role_required(*DECIDERS)
@require_http_methods(["GET", "HEAD", "POST"])
def approvals(request: Request) -> HttpResponse:
    sent = request.POST if request.method == "POST" else None
    form = BatchForm(sent, initial={"batch": uuid4(), "rationale": ALL_PASS})
    if form.is_valid():
        given = form.cleaned_data
        submit_batch(str(given["batch"]), request.user, given["review_id"], given["rationale"])
        return redirect("batch", given["batch"])
    cursors = {name: request.GET.get(name, "") for name in ("after", "before")}
    page = page_of("approvals", (CLEAN,), clean.offered_to(request.user), **cursors)
    in_force = current_version_if_any()
    context = {
        "form": form,
        "page": page,
        "rows": _rows(page.cases, in_force),
        "ticked": request.POST.getlist("review_id"),
        "largest": in_force and in_force.policy.max_batch_amount,
    }
    return render(request, "approvals/list.html", context, status=422 if form.errors else 200)


def _rows(cases: list[Case], in_force: PolicyVersion | None) -> list[Row]:
    """The figures are those of the very review that a tick names."""
    ids = [case.id for case in cases]
    current = Review.objects.filter(case__in=ids, round=F("case__round"))
    asked = (f"case__{name}" for name in ASKED_TERMS)
    shown = current.select_related("policy_call", "case").only(
        "policy_version", "policy_call__result", *asked
    )
    by_case = {review.case_id: review for review in shown}
    return [
        Row(case, review.id, review.policy_check, clean.newer_policy_warning(review, in_force))
        for case in cases
        if (review := by_case.get(case.id))  # or a new round has just begun
    ]


@role_required(*DECIDERS)
@require_safe
def batch(request: Request, batch_id: str) -> HttpResponse:
    """The verdict on each command, for their sender."""
    cases = Prefetch("case", Case.objects.with_applicant())
    commands = commands_of(batch_id, request.user).prefetch_related(cases)
    if not (sent := sorted(commands, key=lambda command: command.submitted_at)):
        raise Http404
    counts = Counter(command.status for command in sent)
    context = {
        "commands": sent,
        "rejected": [command for command in sent if command.status == Verdict.REJECTED],
        "accepted": counts[Verdict.ACCEPTED],
        "pending": counts[Verdict.PENDING],
        "stalled": counts[Verdict.PENDING] and hindrance(),
    }
    return render(
        request, "approvals/" + ("verdicts.html" if request.htmx else "batch.html"), context
    )
