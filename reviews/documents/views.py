from http import HTTPStatus

from django.contrib import messages
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from reviews.access import CASE_READERS, Request, role_required
from reviews.case.lookup import case_or_404, opened_by
from reviews.documents.forms import WithdrawalForm, WorksheetForm
from underwriting.cases.actions.income import CONFIRM_INCOME
from underwriting.cases.choices import why_not
from underwriting.cases.commands.submit import CommandIdReused, submit_command
from underwriting.cases.documents import keeping
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.cases.ownership import DeskRefusal
from underwriting.evidence.documents import files
from underwriting.evidence.documents.formats import MAX_BYTES, Unreadable
from underwriting.models import CONFLICTS, DECIDERS, Case, EventKind, Verdict
from underwriting.record.caserecord import CaseRecord
from underwriting.record.readings import log_reading
from underwriting.record.workers import hindrance


@role_required(*CASE_READERS)
@require_safe
def worksheet(request: Request, reference: str) -> HttpResponse:
    return _page(request, opened_by(request.user, reference))


@role_required(*CASE_READERS)
@require_safe
def poll(request: Request, reference: str) -> HttpResponse:
    """For a worksheet that waits for the reader, or for a review to open."""
    if request.GET.get("revision") == str(case_or_404(reference).revision):
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    return _page(request, opened_by(request.user, reference))


@role_required(*DECIDERS)
@require_POST
def add(request: Request, reference: str) -> HttpResponse:
    """Each file is taken or refused by itself, so a bad one loses none of the others."""
    case, uploads = case_or_404(reference), request.FILES.getlist("file")
    if not uploads:
        messages.error(request, "No file arrived, so nothing was added. Choose it again.")
    for upload in uploads:
        name, content = upload.name or "", upload.read(MAX_BYTES + 1)
        try:
            document, is_new = keeping.add_document(
                case.id, name, content, actor=request.user.username
            )
        except (Unreadable, DeskRefusal) as why:
            messages.error(request, f"{name} was not added. {why}")
        else:
            if not is_new:
                messages.info(request, f"{name} is already here, as document {document.number}.")
    return redirect("worksheet", reference)


@role_required(*DECIDERS)
@require_POST
def total(request: Request, reference: str) -> HttpResponse:
    """What the worksheet would come to. It stores nothing: a POST keeps pay out of URLs."""
    form = WorksheetForm(CheckedWorksheet(CaseRecord(case_or_404(reference))), request.POST)
    return render(request, "documents/total.html", {"form": form})


@role_required(*DECIDERS)
@require_POST
def confirm(request: Request, reference: str) -> HttpResponse:
    case = case_or_404(reference)
    form = WorksheetForm(CheckedWorksheet(CaseRecord(case)), request.POST)
    if not form.is_valid():
        return _page(request, opened_by(request.user, reference), form, status=422)
    try:
        command = submit_command(case.id, request.user, form.request)
    except CommandIdReused:
        refusal, status = "This page has been sent before, with other figures.", 409
    else:
        if command.status != Verdict.REJECTED:
            return redirect(reverse("case", args=[reference], query={"command": command.id}))
        refusal, status = command.reason, 409 if command.ground in CONFLICTS else 422

    # What was typed is kept, on a form that answers the case as it is now shown.
    case = opened_by(request.user, reference)
    sheet = CheckedWorksheet(CaseRecord(case))
    again = WorksheetForm(sheet, _with_new_ids(request.POST, WorksheetForm(sheet)))
    again.add_error(None, refusal)
    return _page(request, case, again, status=status)


def _with_new_ids(sent: QueryDict, fresh: WorksheetForm) -> QueryDict:
    data = sent.copy()
    for name, value in fresh.initial.items():
        data[name] = str(value)
    return data


@role_required(*CASE_READERS)
@require_safe
def page_image(request: Request, reference: str, number: int, page: int) -> HttpResponse:
    """A picture that we drew. The file itself never goes to a browser."""
    case = case_or_404(reference)
    document = get_object_or_404(case.documents, number=number, withdrawn=False, pages__gte=page)
    turns = {"1": 1, "2": 2, "3": 3}.get(request.GET.get("turns", ""), 0)
    try:
        image = files.page_image(keeping.content_of(document.id) or b"", page, turns)
    except Unreadable:
        raise Http404 from None
    what = f"Document {number}, page {page}."
    log_reading(
        case.id, EventKind.VIEWED, actor=request.user.username, reason=what, document=number
    )
    return HttpResponse(image, content_type=files.PAGE_IMAGE_TYPE)


@role_required(*DECIDERS)
@require_http_methods(["GET", "POST"])
def withdraw(request: Request, reference: str, number: int) -> HttpResponse:
    case = opened_by(request.user, reference)
    document = get_object_or_404(case.documents, number=number)
    form = WithdrawalForm(request.POST or None)
    if form.is_valid():
        try:
            reason = form.cleaned_data["reason"]
            removed = keeping.withdraw_document(case.id, number, request.user, reason)
        except DeskRefusal as refusal:
            form.add_error(None, str(refusal))
        else:
            fate = "Its file is removed." if removed else "A legal hold keeps its file, unseen."
            messages.success(request, f"Document {number} is withdrawn. {fate}")
            return redirect("worksheet", reference)
    stored = case.document_files.filter(pk=document.id).first()
    context = {"case": case, "document": document, "stored": stored, "form": form}
    return render(request, "documents/withdraw.html", context, status=422 if form.errors else 200)


def _page(
    request: Request, case: Case, form: WorksheetForm | None = None, status: int = 200
) -> HttpResponse:
    form = form or WorksheetForm(CheckedWorksheet(CaseRecord(case)))
    waits = bool(form.sheet.unread) or case.is_in_flight
    context = {
        "case": case,
        "sheet": form.sheet,
        "form": form,
        "works_cases": request.user.has_role(*DECIDERS),
        "barred": why_not(form.sheet.record, CONFIRM_INCOME, request.user),
        "waits": waits,
        "stalled": waits and bool(hindrance()),
    }
    return render(request, "documents/worksheet.html", context, status=status)
