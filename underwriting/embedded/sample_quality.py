"""Quality reviews of the demo's history: the older ones finished, and the newest waiting."""

import random
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from underwriting.compliance.quality import reviewing
from underwriting.compliance.quality.comparing import same_side
from underwriting.compliance.quality.drawing import draw, open_quality_review
from underwriting.embedded.sample_history import Clock
from underwriting.models import (
    DECIDERS,
    Answer,
    Case,
    QualityLot,
    QualityReview,
    QualityShares,
    Severity,
    User,
)
from underwriting.models.quality import LOTS

TAKEN_UP_AFTER = timedelta(days=3)
RATIONALES: dict[str, str] = {
    Answer.APPROVE: "The payment is affordable, and the file shows that debts get paid.",
    Answer.COUNTEROFFER: "The payment is too high. I would lend less, over a longer term.",
    Answer.DENY: "The debts and the credit record leave too little room.",
}


def load_quality_reviews(clock: Clock) -> None:
    """The shares are far above a real lender's, so that a few weeks fill the report."""
    QualityShares.objects.create(ordinary=50, batch=75, exception=100)
    dice = random.Random(7)
    for lot in QualityLot.objects.order_by("pk"):  # so that every demo shows the same
        lot.number = dice.randrange(LOTS)
        lot.save()
    now = timezone.now() + clock.behind
    last_seen = dict(Case.objects.values_list("pk").annotate(Max("events__at")))
    for drawn in sorted(draw(), key=lambda each: last_seen[each.case_id]):
        clock.behind = now - last_seen[drawn.case_id]
        open_quality_review(drawn)
        if clock.wait(TAKEN_UP_AFTER):
            _review_the_next(dice)


def _review_the_next(dice: random.Random) -> None:
    people = list(User.objects.filter(roles__overlap=list(DECIDERS)).order_by("pk"))
    for person in dice.sample(people, len(people)):
        if review := reviewing.take_next_review(person):
            _finish(review, person, dice)
            return


def _finish(review: QualityReview, person: User, dice: random.Random) -> None:
    decided = review.decision.action
    others = [choice for choice in RATIONALES if not same_side(choice, decided)]
    doubt = 0.35 if review.decision.recommendation == "refer" else 0.1
    choice = dice.choice(others) if dice.random() < doubt else decided
    reviewing.record_answer(review, person, choice=choice, rationale=RATIONALES[choice])
    if choice == decided:
        reviewing.record_finding(review, person, severity=Severity.NONE, text="")
    else:
        text = "The decision can be defended, but its rationale does not weigh the debts."
        reviewing.record_finding(review, person, severity=Severity.MINOR, text=text)
