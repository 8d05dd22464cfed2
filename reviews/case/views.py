from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from reviews.access import CASE_READERS, Request, role_required
from reviews.case.decision import DecisionPanel
from reviews.case.forms import CommandForm, NameForm, NoteForm, ReassignForm, TermsForm
from reviews.case.lookup import case_or_404, opened_by, position_asked
from reviews.case.watch import Seen, Watch
from underwriting.cases import ownership, timeline
from underwriting.cases.choices import Choices, choices_for
from underwriting.cases.commands.submit import CommandIdReused, submit_command
from underwriting.cases.dossier import Dossier
from underwriting.models import (
    CONFLICTS,
    DECIDERS,
    Case,
    Command,
    Role,
    Status,
    User,
    Verdict,
    case_id_for,
)
from underwriting.plumbing.prepared import execute
from underwriting.record.applicants import correct_applicant
from underwriting.record.casefile import open_case

PRESETS = ("action", "amount", "term_months")  # what a link may fill in


@role_required(*CASE_READERS)
@require_safe
def case_page(request: Request, reference: str) -> HttpResponse:
    case = opened_by(request.user, reference)
    followed = request.GET.get("command", "").replace("\0", "") or case.pending_command_id
    return _page(request, case, Seen(), _own_command(request, case, followed))


@role_required(*CASE_READERS)
@require_safe
def poll(request: Request, reference: str) -> HttpResponse:
    seen = _seen(request, reference, request.GET)
    # Nearly every poll ends here, so it is spared the ORM.
    found = execute("SELECT revision FROM agent_runs WHERE id = %s", case_id_for(reference))
    if found and seen.still_holds(*found[0]):
        return HttpResponse(status=204)
    case = case_or_404(reference)
    return _update(request, case, seen, _own_command(request, case, seen.command_id))


@role_required(*DECIDERS)
@require_POST
def command(request: Request, reference: str) -> HttpResponse:
    dossier = Dossier(case_or_404(reference))
    case_id, form = dossier.case.id, CommandForm(request.POST, dossier=dossier)
    seen = _seen(request, reference, request.POST)
    answer = _update if request.htmx else _page
    if not form.is_valid():
        return answer(request, case_or_404(reference), seen, sent=form, status=422)
    try:
        stored = submit_command(case_id, request.user, form.request)
    except CommandIdReused as error:
        form.refuse_id(str(error))
        return answer(request, case_or_404(reference), seen, sent=form, status=409)

    seen = seen.model_copy(update={"verdict_due": True})
    if stored.status == Verdict.PENDING and request.htmx and seen.form_stamp:
        # The verdict is moments away, and the page is drawn again when it comes.
        watch = Watch(stored.case, request.user, Choices(), seen, stored, draws_case=False)
        context = {"case": stored.case, "watch": watch}
        return render(request, "case/status.html", context, status=202)

    # The command is read after the case, so its verdict is never older than the state shown.
    case = case_or_404(reference)
    stored.refresh_from_db()
    if stored.status == Verdict.REJECTED:
        status = 409 if stored.ground in CONFLICTS else 422
        if request.htmx:
            return _update(request, case, seen, stored, status=status)
        return _page(request, opened_by(request.user, reference), Seen(), stored, status=status)
    if request.htmx:
        return _update(request, case, seen, stored, status=202)
    return redirect(reverse("case", args=[reference], query={"command": stored.id}))


@role_required(*DECIDERS)
@require_safe
def what_if(request: Request, reference: str) -> HttpResponse:
    case, terms = case_or_404(reference), TermsForm(request.GET)
    if case.status != Status.AWAITING_REVIEW:
        return HttpResponse(status=204)
    trial = terms.trial(Dossier(case), request.user)
    return render(request, "case/trial.html", {"terms": terms, "trial": trial})


@role_required(*CASE_READERS)
@require_safe
def earlier_events(request: Request, reference: str, before: int) -> HttpResponse:
    case = opened_by(request.user, reference)
    template = "case/" + ("entries.html" if request.htmx else "earlier.html")
    return render(request, template, {"case": case, "timeline": timeline.latest(case, before)})


@role_required(*DECIDERS)
@require_POST
def note(request: Request, reference: str) -> HttpResponse:
    case, form = case_or_404(reference), NoteForm(request.POST)
    context = {"case": case, "note_form": form}
    if not form.is_valid():
        if request.htmx:
            return render(request, "case/note_form.html", context, status=422)
        return _page(
            request, opened_by(request.user, reference), Seen(), status=422, note_form=form
        )
    ownership.add_note(case.id, request.user, form.cleaned_data["note"])
    if not request.htmx:
        return redirect(reverse("case", args=[reference], fragment="history"))
    response = render(request, "case/note_form.html", {"case": case})
    response["HX-Trigger"] = "noted"
    return response


@role_required(*DECIDERS)
@require_POST
def owner(request: Request, reference: str) -> HttpResponse:
    case, form = case_or_404(reference), ReassignForm(request.POST)
    voids = request.POST.get("voids", "")
    try:
        match request.POST.get("change"):
            case "claim":
                ownership.claim(case.id, request.user)
            case "release":
                ownership.release(case.id, request.user, voids=voids)
            case "reassign" if form.is_valid():
                ownership.reassign(case.id, request.user, form.cleaned_data["owner"], voids=voids)
            case _:
                messages.error(request, "Choose an owner from the list.")
    except ownership.DeskRefusal as refusal:
        messages.error(request, str(refusal))
    return redirect("case", reference)


@role_required(*DECIDERS)
@require_http_methods(["GET", "POST"])
def applicant_name(request: Request, reference: str) -> HttpResponse:
    """Not a command, for a closed case may still owe a letter with the name on it."""
    case = opened_by(request.user, reference)
    applicant = case.applicants.get(position=position_asked(request, case))
    form = NameForm(request.POST or None, initial={"name": applicant.name})
    if form.is_valid():
        if "name" in form.changed_data:
            with open_case(case.id) as file:
                actor = request.user.username
                locked = file.applicants[applicant.position - 1]
                correct_applicant(file, locked, actor=actor, **form.cleaned_data)
            messages.success(request, "The name is corrected. The earlier one stays on file.")
            return redirect("case", reference)
        form.add_error("name", "This is the name on file. Change it first.")
    context = {"case": case, "applicant": applicant, "form": form}
    return render(request, "case/name.html", context, status=422 if form.errors else 200)


def _seen(request: Request, reference: str, data: QueryDict) -> Seen:
    """What the sender's page is showing.

    A request that comes from no open page is logged as opening the case, since its answer shows it.
    """
    seen = Seen.read(data.get("seen", ""), request.user, case_id_for(reference))
    if seen is None:
        opened_by(request.user, reference)
    return seen or Seen()


def _own_command(request: Request, case: Case, command_id: str | None) -> Command | None:
    if not command_id:
        return None
    own = case.commands.select_related("typed").filter(actor=request.user.username)
    command = own.filter(pk=command_id).first()
    if command and command.status != Verdict.PENDING and case.pending_command_id == command.id:
        case.refresh_from_db()  # it was settled between the two reads
    return command


def _page(
    request: Request,
    case: Case,
    seen: Seen,
    command: Command | None = None,
    *,
    sent: CommandForm | None = None,
    status: int = 200,
    **extra: Any,
) -> HttpResponse:
    preset = {name: request.GET[name] for name in PRESETS if name in request.GET}
    if command and command.status == Verdict.REJECTED:
        preset["rationale"] = command.typed.rationale
    context = _context(request.user, case, seen, command, preset, sent)
    context["timeline"] = timeline.latest(case)
    return render(request, "case/page.html", context | extra, status=status)


def _update(
    request: Request,
    case: Case,
    seen: Seen,
    command: Command | None = None,
    *,
    sent: CommandForm | None = None,
    status: int = 200,
) -> HttpResponse:
    news = timeline.since(case, seen.event_count or case.event_count)
    context = _context(request.user, case, seen, command, {}, None) | {
        "timeline": news,
        "sent": sent,
    }
    return render(request, "case/update.html", context, status=status)


def _context(
    user: User,
    case: Case,
    seen: Seen,
    command: Command | None,
    preset: dict[str, Any],
    sent: CommandForm | None,
) -> dict[str, Any]:
    dossier = Dossier(case)
    choices = choices_for(dossier, user)
    return {
        "case": case,
        "dossier": dossier,
        "choices": choices,
        "panel": DecisionPanel(dossier, user, choices, preset, sent),
        "watch": Watch(case, user, choices, seen, command),
        "shortfall": dossier.shortfall(user),
        "sent": sent,
        "works_cases": user.has_role(*DECIDERS),
        "reassigns": user.has_role(Role.SUPERVISOR),
        "colleagues": ownership.lending_limits,
    }
