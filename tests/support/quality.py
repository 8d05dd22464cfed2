"""Having decisions drawn for quality control, and reviewed."""

from underwriting.compliance.quality import reviewing
from underwriting.compliance.quality.drawing import draw, open_quality_review
from underwriting.models import QualityReview, QualityShares


def set_shares(ordinary=100, batch=100, exception=100):
    shares = {"ordinary": ordinary, "batch": batch, "exception": exception}
    QualityShares.objects.update_or_create(defaults=shares)


def run_draw():
    """What a worker does among its chores."""
    for each in draw():
        open_quality_review(each)


def drawn(case):
    """The review of a closed case's first decision, with every decision drawn."""
    set_shares()
    run_draw()
    return QualityReview.objects.filter(case=case).earliest("decision__decided_at")


def answered(user, choice="approve", rationale="The figures are sound."):
    review = reviewing.take_next_review(user)
    reviewing.record_answer(review, user, choice=choice, rationale=rationale)
    return review
