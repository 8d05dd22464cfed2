from collections import Counter, defaultdict
from contextlib import suppress
from http import HTTPStatus
from uuid import UUID, uuid4

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from reviews.access import CASE_READERS, Request, role_required
from reviews.notices.forms import SentForm
from reviews.notices.views import log_download, pdf_response
from underwriting.models import DECIDERS, Case, MailBatch, Notice, SendingMethod
from underwriting.notices import issuing, pdf
from underwriting.notices import mail as service

CASES_ON_A_PAGE = 150  # a day's letters, and few enough to check each on every load
BATCHES_ON_A_PAGE = 8
MOST_NAMED = 30  # in one message


@require_GET
@role_required(*CASE_READERS)
def mail(request: Request) -> HttpResponse:
    cases = Paginator(service.owing_cases(), CASES_ON_A_PAGE).get_page(request.GET.get("page"))
    owed = service.owed_by(list(cases))
    unsent = Counter(notice.batch_id for _, notice in owed.issued if notice.batch_id)
    all_batches = Paginator(MailBatch.objects.order_by("-id"), BATCHES_ON_A_PAGE)
    batches = all_batches.get_page(request.GET.get("batches"))
    sent = Notice.objects.filter(batch__in=list(batches), sent_on__isnull=False)
    sent_counts = Counter(sent.values_list("batch_id", flat=True))
    interrupted = MailBatch.objects.filter(
        is_complete=False, issued_by=request.user.username
    ).last()
    context = {
        "cases": cases,
        "is_capped": cases.paginator.count == service.MOST_CASES_LOOKED_AT,
        "owed": owed,
        "issued_singly": [(draft, notice) for draft, notice in owed.issued if not notice.batch_id],
        "unsent_batches": MailBatch.objects.filter(pk__in=unsent).order_by("id"),
        "batches": batches,
        "batch_rows": [(each, sent_counts[each.id]) for each in batches],
        "key": interrupted.key if interrupted else uuid4(),
        "most_in_a_batch": service.MOST_IN_A_BATCH,
        "may_send": issuing.may_send_notices(request.user),
    }
    return render(request, "mail/page.html", context)


@require_POST
@role_required(*DECIDERS)
def issue(request: Request) -> HttpResponse:
    try:
        key = UUID(request.POST.get("key", ""))
    except ValueError:
        raise BadRequest("The form has no key.") from None
    issued, problems = service.issue_batch(request.user, key)
    _report(request, "Not issued", problems)
    if not issued:
        messages.info(request, "Nothing was issued: no other letter is ready.")
        return redirect("mail:page")
    if issued.size >= service.MOST_IN_A_BATCH:
        messages.info(request, "This batch is full. Any other letters go in the next.")
    return redirect("mail:batch", issued.id)


@require_GET
@role_required(*CASE_READERS)
def batch(request: Request, number: int) -> HttpResponse:
    return _batch_page(request, get_object_or_404(MailBatch, pk=number))


@require_GET
@role_required(*CASE_READERS)
def download(request: Request, number: int, sent: bool) -> HttpResponse:
    """The letters that are still to go out, or else copies of those that have gone."""
    shown, user = get_object_or_404(MailBatch, pk=number), request.user
    letters = service.letters_in(shown) if shown.is_complete else []
    notices = [it.notice for it in letters if (it.notice.sent_on if sent else it.is_to_send)]
    stored = dict(Notice.objects.filter(pk__in=[it.id for it in notices]).values_list("id", "pdf"))
    files = []
    for notice in notices:
        with suppress(Case.DoesNotExist):  # purged this moment
            log_download(user.username, notice, batch=shown.id)
            files.append(bytes(stored[notice.id]))
    if not files:
        messages.info(request, "The batch has no such letters to download.")
        return redirect("mail:batch", number)
    content = pdf.joined(files)
    if not sent and issuing.may_send_notices(user):
        service.note_download(shown, user)
    return pdf_response(content, f"mail-{number}{'-sent' * sent}.pdf", attachment=True)


@require_POST
@role_required(*DECIDERS)
def mark_sent(request: Request, number: int) -> HttpResponse:
    shown = get_object_or_404(MailBatch, pk=number)
    last = shown.notices.defer("pdf").order_by("issued_at").last()
    if not (last and shown.downloaded_at):
        messages.error(request, "Nothing was marked sent. Download and mail the letters first.")
        return redirect("mail:batch", number)
    form = SentForm(last, request.POST)
    if form.is_valid() and (problem := issuing.day_problem(last, form.cleaned_data["sent_on"])):
        form.add_error("sent_on", problem)
    if form.errors:
        return _batch_page(request, shown, form)
    method, day = SendingMethod(form.cleaned_data["method"]), form.cleaned_data["sent_on"]
    _report(request, "Held back", service.mark_batch_sent(shown, request.user, method, day))
    if count := shown.notices.filter(sent_on__isnull=False).count():
        messages.success(request, f"{count} letter{pluralize(count, ' is,s are')} marked sent.")
    return redirect("mail:batch", number)


def _batch_page(request: Request, shown: MailBatch, form: SentForm | None = None) -> HttpResponse:
    letters = service.letters_in(shown)
    to_send = [it.notice for it in letters if it.is_to_send]
    # Issuing also downloads the PDF: once, and with no script.
    is_mine = shown.is_complete and shown.issued_by == request.user.username
    downloads_now = is_mine and to_send and not shown.downloaded_at
    context = {
        "batch": shown,
        "downloads_now": downloads_now,
        "letters": letters,
        "to_send": len(to_send),
        "sent": sum(bool(it.notice.sent_on) for it in letters),
        "held_back": [it for it in letters if it.held_back],
        "purged": shown.size - len(letters),
        "form": form or (to_send and SentForm(to_send[0])),
        "may_send": issuing.may_send_notices(request.user),
    }
    status = HTTPStatus.UNPROCESSABLE_ENTITY if form else HTTPStatus.OK
    response = render(request, "mail/batch.html", context, status=status)
    if downloads_now:
        response["Refresh"] = f"0; url={reverse('mail:to_send', args=[shown.id])}"
    return response


def _report(request: Request, what: str, problems: service.Problems) -> None:
    """By reference only: a message travels in a cookie, where no applicant's name may be."""
    references = defaultdict(list)
    for reference, why in dict.fromkeys(problems):
        references[why].append(reference)
    for why, named in references.items():
        messages.warning(request, f"{what}: {_some_of(named)}. {why}")


def _some_of(references: list[str]) -> str:
    named, others = references[:MOST_NAMED], references[MOST_NAMED:]
    return ", ".join(named) + (f" and {len(others):,} more" if others else "")
