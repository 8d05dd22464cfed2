"""What second people made of the decisions that were drawn for quality control."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from math import sqrt
from typing import NamedTuple

from django.utils import timezone

from underwriting.compliance.quality.comparing import (
    agent_took_a_side,
    same_side,
    second_person_agrees,
)
from underwriting.compliance.reports.tables import Scope, Table, tenths
from underwriting.models import Answer, DecisionGroup, QualityReview, Severity

FEWEST_FOR_A_RATE = 10
Z = 1.96  # for a range that holds the true rate 95 times in 100
EVERYONE = "(everyone)"  # no user name can hold brackets

_COUNTS = ("Drawn", "Waiting", "Not blind", "Compared", "Agreed")
_RATE = ("Agreement (%)", "Likely range (%)")
_FAULTS = ("Minor faults", "Serious faults")

Reviews = Sequence[QualityReview]


class Estimate(NamedTuple):
    percent: Decimal | None
    likely_range: str


def estimate(reviews: Reviews, holds: Callable[[QualityReview], bool]) -> Estimate:
    """How often something holds among all decisions, judging by those that were drawn.

    One that had a 5% chance stands for 20. The range is Wilson's interval, on the number of
    equally weighted reviews that would tell as much (Kish's effective sample size).
    """
    if len(reviews) < FEWEST_FOR_A_RATE:
        return Estimate(None, "Too few")
    weights = [1 / float(review.share) for review in reviews]
    rate = sum(w for w, review in zip(weights, reviews, strict=True) if holds(review))
    rate /= sum(weights)
    size = sum(weights) ** 2 / sum(w * w for w in weights)
    middle = rate + Z**2 / (2 * size)
    spread = Z * sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2))
    low, high = (100 * (middle + way * spread) / (1 + Z**2 / size) for way in (-1, 1))
    return Estimate(tenths(100 * rate), f"{round(low)} to {round(high)}")


def quality_control(scope: Scope) -> list[Table]:
    drawn = list(
        QualityReview.objects.filter(
            **scope.during("decision__decided_at"),
            **scope.narrowed(underwriter="decision__decided_by", purpose="case__purpose__given"),
        )
        .select_related("case", "decision", "answer", "finding")
        .order_by("-decision__decided_at")
    )
    by_person: dict[str, list[QualityReview]] = {}
    for review in drawn:
        by_person.setdefault(review.decision.decided_by, []).append(review)
    people = [*sorted(by_person.items()), (EVERYONE, drawn)] if drawn else []
    groups = [(it.label, [each for each in drawn if each.group == it]) for it in DecisionGroup]
    return [
        Table(
            "By underwriter",
            ("Underwriter", *_COUNTS, *_RATE, *_FAULTS),
            [(who, *_agreement(theirs)) for who, theirs in people],
            note="How often a second person came to the same decision, conditions aside. Some "
            "kinds of decision are drawn more often, so each review is weighted by its chance: "
            "the rate estimates all decisions, and need not equal Agreed over Compared. It takes "
            f"{FEWEST_FOR_A_RATE} reviews. Where two ranges overlap, the difference may be luck. "
            "An answer is not blind, and is left out, if its author may have seen the decision.",
        ),
        Table(
            "With the agent",
            (
                *("Underwriter", "Compared", "Underwriter agreed (%)", "Underwriter's range (%)"),
                *("Second person agreed (%)", "Second person's range (%)"),
                "Only the underwriter agreed",
            ),
            [(who, *_with_the_agent(theirs)) for who, theirs in people],
            note="The underwriter saw the recommendation, and the second person did not. If "
            "underwriters agree with it clearly more often, they may be merely following it. "
            "Weighted as above. Referrals and recommendations on other terms are left out.",
        ),
        Table(
            "By kind of decision",
            ("Kind", *_COUNTS, *_RATE, *_FAULTS),
            [(label, *_agreement(theirs)) for label, theirs in groups if theirs],
        ),
        Table(
            "Each review",
            (
                *("Case", "Decided", "Underwriter", "Kind", "Chance (%)", "Recommended"),
                *("Decision", "Second person", "Answer", "Blind"),
            ),
            _answered(drawn),
            _in_full,
        ),
        Table(
            "Findings",
            ("Case", "Underwriter", "Second person", "Finding", "Noted"),
            [review for review in drawn if hasattr(review, "finding")],
            lambda review: (
                *(review.case.reference, review.decision.decided_by, review.answer.answered_by),
                *(review.finding.get_severity_display(), review.finding.text),
            ),
        ),
    ]


def _answered(reviews: Reviews) -> Reviews:
    return [review for review in reviews if hasattr(review, "answer")]


def _blind(reviews: Reviews) -> Reviews:
    return [review for review in _answered(reviews) if not review.answer.had_looked]


def _agreement(drawn: Reviews) -> tuple[object, ...]:
    answered, blind = _answered(drawn), _blind(drawn)
    found = [review.finding.severity for review in answered if hasattr(review, "finding")]
    return (
        *(len(drawn), len(drawn) - len(answered), len(answered) - len(blind), len(blind)),
        sum(map(second_person_agrees, blind)),
        *estimate(blind, second_person_agrees),
        *(found.count(Severity.MINOR), found.count(Severity.SERIOUS)),
    )


def _with_the_agent(drawn: Reviews) -> tuple[object, ...]:
    def by_underwriter(review: QualityReview) -> bool:
        return same_side(review.decision.action, review.decision.recommendation)

    def by_second_person(review: QualityReview) -> bool:
        return same_side(review.answer.choice, review.decision.recommendation)

    compared = list(filter(agent_took_a_side, _blind(drawn)))
    return (
        len(compared),
        *estimate(compared, by_underwriter),
        *estimate(compared, by_second_person),
        sum(by_underwriter(review) and not by_second_person(review) for review in compared),
    )


def _in_full(review: QualityReview) -> tuple[object, ...]:
    decision, answer = review.decision, review.answer
    return (
        *(review.case.reference, timezone.localdate(decision.decided_at), decision.decided_by),
        *(review.get_group_display(), review.share, decision.recommendation.capitalize()),
        *(Answer(decision.action).label, answer.answered_by, answer.get_choice_display()),
        "No" if answer.had_looked else "Yes",
    )
