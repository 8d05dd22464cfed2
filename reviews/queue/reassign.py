"""The page on which a supervisor looks over many cases, and gives them to someone or to nobody."""

import re
from http import HTTPStatus

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from reviews.access import Request, role_required
from reviews.queue.filters import NOBODY
from underwriting.cases.ownership import deciders
from underwriting.cases.reassigning import reassign_many
from underwriting.lending.money import dollars
from underwriting.models import Case, Role, User
from underwriting.models.case import URGENCY

MOST_AT_ONCE = 200
TICK = re.compile(r"([0-9a-f]{24}):([0-9]{1,9})")  # a case's id, and the number of its last event


class Recipient(forms.Form):
    to = forms.ChoiceField(label="Give them to")

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.people: dict[str, User] = {it.username: it for it in deciders().order_by("username")}
        self.fields["to"].choices = [  # type: ignore[attr-defined]
            ("", "Choose…"),
            (NOBODY, "Nobody: back to the queue"),
            *(
                (name, f"{name} (limit {dollars(person.lending_limit)})")
                for name, person in self.people.items()
            ),
        ]


@role_required(Role.SUPERVISOR)
@require_http_methods(["GET", "HEAD", "POST"])
def reassign(request: Request) -> HttpResponse:
    """The address names cases as `case=<id>`, or all of one person's as `owner=<name>`."""
    back = reverse("queue", query=QueryDict(request.GET.get("back", "")))
    was_sent = request.method == "POST"
    form, ticks = Recipient(request.POST if was_sent else None), request.POST.getlist("case")
    seen = {tick[1]: int(tick[2]) for tick in map(TICK.fullmatch, ticks) if tick}
    if was_sent and _carry_out(request, form, seen):
        return redirect(back)
    wanted = Q(pk__in=[pk.replace("\0", "") for pk in request.GET.getlist("case")])
    if owner := request.GET.get("owner", "").replace("\0", ""):
        wanted = Q(owner=owner, closed_at=None)
    found = Case.objects.with_applicant().select_related("proposal").filter(wanted)
    cases = list(found.order_by(*URGENCY)[: MOST_AT_ONCE + 1])
    context = {
        "cases": cases[:MOST_AT_ONCE],
        "has_more": len(cases) > MOST_AT_ONCE,
        "form": form,
        "ticked": seen if was_sent else {case.id for case in cases},
        "voids": request.POST.getlist("voids"),
        "back": back,
    }
    status = HTTPStatus.UNPROCESSABLE_ENTITY if was_sent else HTTPStatus.OK
    return render(request, "queue/reassign.html", context, status=status)


def _carry_out(request: Request, form: Recipient, seen: dict[str, int]) -> bool:
    """Returns whether the form made sense. Messages say what happened."""
    if not (form.is_valid() and seen):
        slip = "Tick at least one case." if form.is_valid() else "Choose someone from the list."
        messages.error(request, f"Nothing was changed. {slip}")
        return False
    owner = form.people.get(form.cleaned_data["to"])
    report = reassign_many(seen, request.user, owner, voids=request.POST.getlist("voids"))
    if report.moved:
        where = f"to {owner.username}" if owner else "back to the queue"
        messages.success(request, f"{report.moved} case{pluralize(report.moved)} went {where}.")
    for why, references in report.refused.items():
        messages.warning(request, f"Not reassigned: {', '.join(references)}. {why}")
    return True
