"""Who agreed with whom. As in the other reports, conditions do not change an approval's side."""

from underwriting.models import Answer, QualityReview

_SIDES: dict[str, str] = {Answer.APPROVE_WITH_CONDITIONS: Answer.APPROVE, "decline": Answer.DENY}


def same_side(one: str, other: str) -> bool:
    """Each is an action, an answer or a recommendation."""
    return _SIDES.get(one, one) == _SIDES.get(other, other)


def second_person_agrees(review: QualityReview) -> bool:
    return same_side(review.answer.choice, review.decision.action)


def tried_other_terms(review: QualityReview) -> bool:
    """If so, the recommendation is about another loan than the one that the second person saw."""
    return bool({"amount", "term_months"} & review.case_as_decided["adjustments"].keys())


def agent_took_a_side(review: QualityReview) -> bool:
    advice = review.decision.recommendation
    return advice in ("approve", "decline") and not tried_other_terms(review)
