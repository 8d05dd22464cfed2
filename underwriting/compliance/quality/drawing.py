"""Which decisions get a second look. Each has a random lot, and the low lots are drawn.

A lot waits until its case has closed. Only then is it known whether the loan was an exception,
since a condition can be waived long after the signature.
"""

from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from django.db import transaction
from django.db.models import Case as FirstThatHolds
from django.db.models import F, Q, Value, When

from underwriting.models import DecisionGroup, EventKind, QualityLot, QualityReview, QualityShares
from underwriting.models.quality import LOTS
from underwriting.record.impatient import CaseLocked, open_case_or_give_up

LOTS_AT_ONCE = 5000

_LENT_OUTSIDE_POLICY = Q(decision__review__round=F("decision__case__round")) & ~Q(
    decision__case__exceptions=[]
)
_GROUP = FirstThatHolds(
    When(_LENT_OUTSIDE_POLICY | ~Q(decision__override=""), then=Value(DecisionGroup.EXCEPTION)),
    When(~Q(decision__batch=""), then=Value(DecisionGroup.BATCH)),
    default=Value(DecisionGroup.ORDINARY),
)


class Drawn(NamedTuple):
    decision_id: str
    case_id: str
    group: str
    share: Decimal


def draw() -> list[Drawn]:
    """Chooses which decisions on closed cases get a quality review, and deletes the other lots.

    A chosen lot stays until `open_quality_review` has used it.
    """
    due = QualityLot.objects.filter(decision__case__closed_at__isnull=False).annotate(group=_GROUP)
    lots = list(due.values_list("pk", "decision__case_id", "group", "number")[:LOTS_AT_ONCE])
    if not lots:
        return []
    shares = QualityShares.objects.first() or QualityShares()
    drawn, passed_over = [], []
    for decision_id, case_id, group, number in lots:
        share = getattr(shares, group)
        if number < share * LOTS / 100:
            drawn.append(Drawn(decision_id, case_id, group, share))
        else:
            passed_over.append(decision_id)
    QualityLot.objects.filter(pk__in=passed_over).delete()
    return drawn


@transaction.atomic
def open_quality_review(drawn: Drawn) -> None:
    """Uses up the lot, so of several workers only one opens the review.

    If the case is locked the lot stays, and the next `draw` comes to the same result.
    """
    lots = QualityLot.objects.filter(pk=drawn.decision_id)
    if not (lot := lots.select_for_update(skip_locked=True).first()):
        return
    review = QualityReview(
        id=QualityReview.id_for(drawn.decision_id),
        case_as_decided=lot.case_as_decided,
        **drawn._asdict(),
    )
    with suppress(CaseLocked), open_case_or_give_up(drawn.case_id) as file:
        file.log(EventKind.QUALITY_DRAWN, review, quality_review=review.id)
        lot.delete()
