from http import HTTPStatus

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET, require_POST

from reviews.access import CASE_READERS, Request, role_required
from reviews.case.lookup import case_or_404, opened_by, position_asked
from reviews.notices.forms import FactsForm, SentForm
from reviews.notices.panel import Panel, panels_of
from underwriting.models import DECIDERS, Case, EventKind, Notice, SendingMethod
from underwriting.notices import issuing, pdf
from underwriting.notices.compose import Blocked, compose
from underwriting.notices.draft import Draft, owed_to
from underwriting.record.readings import log_reading

CORRECTION_TYPED = (
    "You typed a correction, which the issued letter does not have. Issue the notice again, or "
    "take the correction out before you mark it sent."
)


@require_GET
@role_required(*CASE_READERS)
def notices(request: Request, reference: str) -> HttpResponse:
    case = opened_by(request.user, reference)
    panels = panels_of(case, request.user)
    response = _page(request, panels)
    # Issuing also downloads the PDF: once, and with no script.
    just_issued = request.session.pop("notice_to_download", None)
    for waiting in (panel.waiting for panel in panels):
        if waiting and waiting.id == just_issued:
            address = reverse("notices:download", args=[reference, waiting.number])
            response["Refresh"] = f"0; url={address}"
    return response


@require_POST
@role_required(*DECIDERS)
def prepare(request: Request, reference: str) -> HttpResponse:
    """Keeps the facts that were entered, then previews or issues the notice."""
    case, user = case_or_404(reference), request.user
    panels, owed = panels_of(case, user), request.POST.get("owed", "")
    try:
        draft = issuing.draft_for(case, user, owed)
        form = panels[draft.position - 1].facts_form = FactsForm(draft, request.POST)
        if not form.is_valid():
            return _page(request, panels, HTTPStatus.UNPROCESSABLE_ENTITY)
        issuing.enter_facts(case.id, user, owed, form.facts())
        if "issue" in request.POST:
            request.session["notice_to_download"] = issuing.issue(case.id, user, owed).id
    except Blocked as why:
        return _refused(request, case, why)
    return redirect("notices:page", reference)


@require_POST
@role_required(*DECIDERS)
def mark_sent(request: Request, reference: str, number: int) -> HttpResponse:
    case = case_or_404(reference)
    notice = get_object_or_404(case.notices.defer("pdf"), number=number)
    panels, form = panels_of(case, request.user), SentForm(notice, request.POST)
    panel = panels[notice.applicant - 1]
    if panel.draft and notice == panel.waiting:
        panel.sent_form = form
        # The fields for correcting the notice come in the same form.
        if "owed" in request.POST and (facts := FactsForm(panel.draft, request.POST)).has_changed():
            panel.facts_form = facts
            facts.add_error(None, CORRECTION_TYPED)
            return _page(request, panels, HTTPStatus.UNPROCESSABLE_ENTITY)
    if not form.is_valid():
        if notice != panel.waiting:
            messages.error(request, "Nothing was saved. Give the method and the day of sending.")
        return _page(request, panels, HTTPStatus.UNPROCESSABLE_ENTITY)
    method, day = SendingMethod(form.cleaned_data["method"]), form.cleaned_data["sent_on"]
    try:
        issuing.mark_sent(case.id, request.user, number, method, day)
    except Blocked as why:
        return _refused(request, case, why)
    messages.success(request, f"{notice.get_kind_display()} notice for {reference} marked sent.")
    return redirect("notices:page", reference)


@require_GET
@role_required(*CASE_READERS)
def preview(request: Request, reference: str) -> HttpResponse:
    case = opened_by(request.user, reference)
    position = position_asked(request, case)
    if position not in owed_to(case):
        return redirect("notices:page", reference)
    try:
        letter = compose(Draft(case, position))
    except Blocked as why:
        return _refused(request, case, why)
    content = pdf.render(letter, preview=True)
    return pdf_response(content, f"{reference}-preview.pdf", attachment=False)


@require_GET
@role_required(*CASE_READERS)
def download(request: Request, reference: str, number: int) -> HttpResponse:
    case = case_or_404(reference)
    return download_by(request.user.username, get_object_or_404(case.notices, number=number))


def download_by(actor: str, notice: Notice) -> HttpResponse:
    log_download(actor, notice)
    name = f"{notice.case.reference}-{notice.number}-{notice.kind}.pdf"
    return pdf_response(bytes(notice.pdf), name, attachment=True)


def log_download(actor: str, notice: Notice, *, batch: int | None = None) -> None:
    reason = f"Downloaded notice number {notice.number}{f', with batch {batch}' if batch else ''}."
    log_reading(notice.case_id, EventKind.EXPORTED, actor=actor, reason=reason, notice=notice.id)


def pdf_response(content: bytes, name: str, *, attachment: bool) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(attachment, name)}
    return HttpResponse(content, "application/pdf", headers=headers)


def _refused(request: Request, case: Case, why: Blocked) -> HttpResponse:
    messages.error(request, str(why))
    case.refresh_from_db()
    return _page(request, panels_of(case, request.user), HTTPStatus.CONFLICT)


def _page(request: Request, panels: list[Panel], status: int = HTTPStatus.OK) -> HttpResponse:
    shown = [panel for panel in panels if panel.draft or panel.notices]
    context = {"case": panels[0].case, "panels": shown}
    return render(request, "notices/page.html", context, status=status)
