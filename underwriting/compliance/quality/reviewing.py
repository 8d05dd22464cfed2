"""The second person's part: taking a drawn decision, answering it, and noting findings."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from underwriting.cases.ownership import DeskRefusal
from underwriting.models import (
    Command,
    Event,
    EventKind,
    QualityAnswer,
    QualityFinding,
    QualityGlimpse,
    QualityReview,
    User,
    Verdict,
    WaitingReading,
)
from underwriting.models.quality import QualityStage
from underwriting.record.casefile import CaseFile, open_case

HELD_FOR = timedelta(days=3)  # then someone else may take it, in case its holder is away
KEPT_FOR_FRESH_EYES = timedelta(days=7)  # then even someone who has seen the case may take it
GLIMPSE_COUNTS_FOR = timedelta(days=7)  # whereas having opened the case counts for good

# Any other event of a person's on a case means that they may know how it was decided.
_SHOWS_ONLY_EVIDENCE = Q(kind=EventKind.VIEWED, data__has_key="document") | Q(
    kind__in=(EventKind.RECEIVED, EventKind.REPORT_VIEWED, EventKind.QUALITY_VIEWED)
)


def unanswered() -> QuerySet[QualityReview]:
    return QualityReview.objects.filter(stage=QualityStage.WAITING)


def held_by(user: User) -> QualityReview | None:
    return unanswered().filter(holder=user.username).select_related("case").first()


def has_looked(user: User, review: QualityReview) -> bool:
    return QualityReview.objects.filter(_looked_at_by(user), pk=review.pk).exists()


def open_to(user: User) -> QuerySet[QualityReview]:
    """Oldest first, so nobody chooses. Never a case that they signed, or had any other say in."""
    now, theirs = timezone.now(), {"case": OuterRef("case"), "actor": user.username}
    return (
        unanswered()
        .filter(Q(holder="") | Q(taken_at__lt=now - HELD_FOR))
        .exclude(Exists(Command.objects.filter(status=Verdict.ACCEPTED, **theirs)))
        .exclude(Exists(Event.objects.filter(kind=EventKind.QUALITY_HANDED_BACK, **theirs)))
        .alias(seen=_looked_at_by(user))
        .filter(Q(seen=False) | Q(drawn_at__lt=now - KEPT_FOR_FRESH_EYES))
        .order_by("seen", "drawn_at", "id")
    )


@transaction.atomic
def take_next_review(user: User) -> QualityReview | None:
    """A person holds one at a time, so this may be the one that they have already."""
    _lock(user)
    if review := held_by(user):
        return review
    if review := open_to(user).select_for_update(skip_locked=True, of=["self"]).first():
        review.holder, review.taken_at = user.username, timezone.now()
        review.save(update_fields=("holder", "taken_at"))
    return review


def hand_back(review: QualityReview, user: User) -> None:
    """For someone who knows the applicant, say. They are not given the case again."""
    with _letting_go(review, user) as file:
        file.log(EventKind.QUALITY_HANDED_BACK, actor=user.username, quality_review=review.id)


def record_answer(review: QualityReview, user: User, *, choice: str, rationale: str) -> None:
    with _letting_go(review, user) as file:
        answer = QualityAnswer(
            id=review.id,
            case_id=review.case_id,
            quality_review_id=review.id,
            choice=choice,
            rationale=rationale,
            had_looked=has_looked(user, review),
            answered_by=user.username,
        )
        file.log(EventKind.QUALITY_ANSWERED, answer, actor=user.username, quality_review=review.id)
        QualityReview.objects.filter(pk=review.id).update(stage=QualityStage.ANSWERED)


def record_finding(review: QualityReview, user: User, *, severity: str, text: str) -> None:
    with open_case(review.case_id) as file:
        if not QualityAnswer.objects.filter(pk=review.id, answered_by=user.username).exists():
            raise DeskRefusal("Only the person who answered this review notes its findings.")
        if QualityFinding.objects.filter(pk=review.id).exists():
            raise DeskRefusal("The findings have been recorded already, and cannot be changed.")
        found = QualityFinding(
            id=review.id,
            case_id=review.case_id,
            quality_review_id=review.id,
            severity=severity,
            text=text,
        )
        file.log(EventKind.QUALITY_FINISHED, found, actor=user.username, quality_review=review.id)
        QualityReview.objects.filter(pk=review.id).update(stage=QualityStage.FINISHED)


@contextmanager
def _letting_go(review: QualityReview, user: User) -> Iterator[CaseFile]:
    with transaction.atomic():
        _lock(user)
        held = QualityReview.objects.filter(pk=review.id, holder=user.username)
        if not held.update(holder="", taken_at=None):
            if QualityAnswer.objects.filter(pk=review.id).exists():
                raise DeskRefusal("This review has been answered, and that cannot be changed.")
            raise DeskRefusal("This review is not with you any more.")
        with open_case(review.case_id) as file:
            yield file


def _lock(user: User) -> None:
    """So that what one person sends from two tabs is done in turn."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)


def _looked_at_by(user: User) -> Q:
    theirs = Q(case=OuterRef("case"), actor=user.username)
    opened, lately = theirs & ~_SHOWS_ONLY_EVIDENCE, timezone.now() - GLIMPSE_COUNTS_FOR
    return (
        Q(Exists(Event.objects.filter(opened)))
        | Exists(WaitingReading.objects.filter(opened))
        | Exists(QualityGlimpse.objects.filter(theirs, at__gt=lately))
    )
