from http import HTTPStatus

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from reviews.access import CASE_READERS, Request, role_required
from reviews.case.lookup import case_or_404, opened_by
from reviews.credit.forms import AttachForm, IdentityForm
from underwriting.cases.actions.action import Refused
from underwriting.cases.attaching import attach_report
from underwriting.cases.identity import correct_identity
from underwriting.evidence.bureau_reports import original_for_reading
from underwriting.lending.people import Identifiers
from underwriting.models import DECIDERS, EventKind
from underwriting.record.encryption import CannotDecrypt
from underwriting.record.readings import log_reading

PLAIN_TEXT = "text/plain; charset=utf-8"
SANDBOX = "default-src 'none'; frame-ancestors 'none'; sandbox"


@role_required(*CASE_READERS)
@require_safe
def original(request: Request, reference: str, position: int) -> HttpResponse:
    """As plain text in a sandbox, so that nothing in a report can run or load anything."""
    case = case_or_404(reference)
    kept = get_object_or_404(case.bureau_reports.exclude(original=""), position=position)
    try:
        shown = original_for_reading(kept)
    except CannotDecrypt as why:
        said = f"The original cannot be read: {why}."
        return HttpResponse(said, PLAIN_TEXT, status=HTTPStatus.SERVICE_UNAVAILABLE)
    log_reading(case.id, EventKind.REPORT_VIEWED, actor=request.user.username, report=kept.id)
    return HttpResponse(shown, PLAIN_TEXT, headers={"Content-Security-Policy": SANDBOX})


@role_required(*DECIDERS)
@require_http_methods(["GET", "HEAD", "POST"])
def attach(request: Request, reference: str) -> HttpResponse:
    case = opened_by(request.user, reference)
    if request.method != "POST":
        form = AttachForm(initial={"review_id": case.review_id})
    elif (form := AttachForm(request.POST, request.FILES)).is_valid():
        content, review_id = form.cleaned_data["file"], form.cleaned_data["review_id"]
        try:
            command = attach_report(case, request.user, content, review_id=review_id)
            return redirect(reverse("case", args=[reference], query={"command": command.id}))
        except Refused as refusal:
            form.add_error("file" if review_id == case.review_id else None, str(refusal))
    context = {"case": case, "form": form}
    return render(request, "credit/attach.html", context, status=422 if form.errors else 200)


@role_required(*DECIDERS)
@require_http_methods(["GET", "HEAD", "POST"])
def identity(request: Request, reference: str, position: int) -> HttpResponse:
    case = opened_by(request.user, reference)
    applicant = get_object_or_404(case.applicants, position=position)
    form = IdentityForm(request.POST or None, initial={"applicant_address": applicant.address})
    if form.is_valid():
        given = form.cleaned_data
        try:
            correct_identity(
                case.id,
                request.user,
                position,
                Identifiers(given["ssn"], given["date_of_birth"]),
                address=given["applicant_address"],
                reason=given["reason"],
            )
            messages.success(request, "The details are corrected. The earlier ones stay on file.")
            return redirect("case", reference)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context = {"case": case, "applicant": applicant, "form": form}
    return render(request, "credit/identity.html", context, status=422 if form.errors else 200)
