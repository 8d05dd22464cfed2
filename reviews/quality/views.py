from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.access import CASE_READERS, Request, role_required
from reviews.quality.forms import AnswerForm, FindingForm
from underwriting.cases.ownership import DeskRefusal, record_view
from underwriting.compliance.quality import reviewing
from underwriting.compliance.quality.comparing import second_person_agrees, tried_other_terms
from underwriting.compliance.quality.evidence import EvidenceAsDecided
from underwriting.models import (
    EventKind,
    QualityReview,
    QualityShares,
    Role,
    User,
)
from underwriting.models.quality import QualityStage
from underwriting.policy.rule_sentences import rules_in_words
from underwriting.policy.wording import limits_in_words, settings_in_words
from underwriting.record.readings import log_reading

REVIEWS_LISTED = 50


@role_required(*CASE_READERS)
@require_safe
def overview(request: Request) -> HttpResponse:
    """Those that wait are only counted, since a list would say which cases they are."""
    user = request.user
    context = {
        "held": reviewing.held_by(user),
        "waiting": reviewing.unanswered().count(),
        "open_to_them": reviewing.open_to(user).count(),
        "is_drawing": QualityShares.objects.filter(ordinary__gt=0).exists(),
        "answered": [(review, second_person_agrees(review)) for review in _listed_for(user)],
        "most": REVIEWS_LISTED,
    }
    return render(request, "quality/overview.html", context)


@role_required(*CASE_READERS)
@require_POST
def take_next(request: Request) -> HttpResponse:
    if review := reviewing.take_next_review(request.user):
        return redirect("quality:review", review.id)
    messages.info(request, "No review is waiting that you can take.")
    return redirect("quality:overview")


@role_required(*CASE_READERS)
@require_safe
def review_page(request: Request, review_id: str) -> HttpResponse:
    review = get_object_or_404(QualityReview, pk=review_id)
    if review.holder == request.user.username:
        return _evidence_page(request, review, AnswerForm())
    if _readable_by(request.user).filter(pk=review.id).exists():
        return _comparison_page(request, review, FindingForm())
    messages.info(request, "That review is not with you.")
    return redirect("quality:overview")


@role_required(*CASE_READERS)
@require_POST
def answer(request: Request, review_id: str) -> HttpResponse:
    review, form = get_object_or_404(QualityReview, pk=review_id), AnswerForm(request.POST)
    if form.is_valid():
        return _record(request, review, form, reviewing.record_answer)
    if review.holder != request.user.username:
        return _refused(request, review, form, "This review is not with you any more.")
    return _evidence_page(request, review, form)


@role_required(*CASE_READERS)
@require_POST
def hand_back(request: Request, review_id: str) -> HttpResponse:
    try:
        reviewing.hand_back(get_object_or_404(QualityReview, pk=review_id), request.user)
        messages.success(request, "The review is handed back, for someone else to take.")
    except DeskRefusal as refusal:
        messages.error(request, str(refusal))
    return redirect("quality:overview")


@role_required(*CASE_READERS)
@require_POST
def findings(request: Request, review_id: str) -> HttpResponse:
    theirs = QualityReview.objects.filter(answer__answered_by=request.user.username)
    review, form = get_object_or_404(theirs, pk=review_id), FindingForm(request.POST)
    if form.is_valid():
        return _record(request, review, form, reviewing.record_finding)
    return _comparison_page(request, review, form)


def _readable_by(user: User) -> QuerySet[QualityReview]:
    """Answered ones. An underwriter reads their own, and the finished ones of what they signed."""
    answered, name = QualityReview.objects.filter(answer__isnull=False), user.username
    if user.has_role(Role.SUPERVISOR, Role.COMPLIANCE):
        return answered
    signed = Q(decision__decided_by=name) | Q(decision__countersigned_by=name)
    return answered.filter(Q(answer__answered_by=name) | signed & Q(stage=QualityStage.FINISHED))


def _listed_for(user: User) -> list[QualityReview]:
    """Those that they have yet to finish, then the latest. Only these are read in full."""
    unfinished = QualityReview.objects.filter(stage=QualityStage.ANSWERED)
    to_finish = unfinished.filter(answer__answered_by=user.username).order_by(
        "-answer__answered_at"
    )
    latest = _readable_by(user).order_by("-answer__answered_at")[:REVIEWS_LISTED]
    ids = dict.fromkeys(
        [*to_finish.values_list("pk", flat=True), *latest.values_list("pk", flat=True)]
    )
    shown = list(ids)[:REVIEWS_LISTED]
    reviews = QualityReview.objects.select_related("case", "decision", "answer", "finding")
    found = reviews.in_bulk(shown)
    return [found[pk] for pk in shown if pk in found]


def _record(
    request: Request, review: QualityReview, form: forms.Form, record: Callable[..., None]
) -> HttpResponse:
    try:
        record(review, request.user, **form.cleaned_data)
    except DeskRefusal as refusal:
        return _refused(request, review, form, str(refusal))
    return redirect("quality:review", review.id)


def _refused(request: Request, review: QualityReview, form: forms.Form, why: str) -> HttpResponse:
    context = {
        "change": why,
        "page": reverse("quality:review", args=[review.id]),
        "typed": [(field.label, field.data) for field in form if field.data],
    }
    return render(request, "shell/conflict.html", context, status=HTTPStatus.CONFLICT)


def _evidence_page(request: Request, review: QualityReview, form: AnswerForm) -> HttpResponse:
    actor = request.user.username
    log_reading(review.case_id, EventKind.QUALITY_VIEWED, actor=actor, quality_review=review.id)
    has_looked = reviewing.has_looked(request.user, review)
    return _page(request, "quality/answer.html", review, form, has_looked=has_looked)


def _comparison_page(request: Request, review: QualityReview, form: FindingForm) -> HttpResponse:
    record_view(review.case_id, request.user)
    return _page(
        request,
        "quality/comparison.html",
        review,
        form,
        review=review,
        agrees=second_person_agrees(review),
        tried_other_terms=tried_other_terms(review),
    )


def _page(
    request: Request, template: str, drawn: QualityReview, form: forms.Form, **context: Any
) -> HttpResponse:
    dossier = EvidenceAsDecided(drawn)
    context |= {"review_id": drawn.id, "case": dossier.case, "dossier": dossier, "form": form}
    if dossier.policy and dossier.limits:
        context["limits"] = limits_in_words(dossier.limits)
        context["settings"] = settings_in_words(dossier.policy)
        context["rules"] = [rule for rule in rules_in_words(dossier.policy) if not rule.row.off]
    context["documents"] = [
        (filed.number, page, filed.reading.turns_of(page) if filed.reading else 0)
        for filed in dossier.worksheet.files
        for page in range(1, filed.document.pages + 1)
    ]
    status = HTTPStatus.UNPROCESSABLE_ENTITY if form.errors else HTTPStatus.OK
    return render(request, template, context, status=status)
