"""Quality control: a second person's look at decisions drawn at random. Outside `agent_ops`."""

import secrets
from decimal import Decimal
from hashlib import sha256
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from underwriting.models.base import Record
from underwriting.models.case import Case
from underwriting.models.commands import Decision

LOTS = 1000  # shares go in tenths of a percent


class DecisionGroup(models.TextChoices):
    """Each has its own share, in the field of `QualityShares` with its name."""

    ORDINARY = "ordinary"
    BATCH = "batch", "Signed in a batch"
    EXCEPTION = "exception", "Exception or override"


def _share_field(label: str, **options: Any) -> "models.DecimalField[Any, Any]":
    within = [MinValueValidator(0), MaxValueValidator(100)]
    return models.DecimalField(label, max_digits=4, decimal_places=1, validators=within, **options)


class QualityShares(models.Model):
    """One row: how many decisions in a hundred are drawn. Without it, none are."""

    ID = 1

    id = models.PositiveSmallIntegerField(primary_key=True, default=ID, editable=False)
    ordinary = _share_field("ordinary decisions (%)", default=Decimal(0))
    batch = _share_field("approvals signed in a batch (%)", default=Decimal(0))
    exception = _share_field("exceptions and overrides (%)", default=Decimal(0))

    class Meta:
        db_table = "quality_shares"
        verbose_name = verbose_name_plural = "quality control shares"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_set_of_shares")]

    def __str__(self) -> str:
        return "Shares of decisions drawn"

    def clean(self) -> None:
        higher = {"batch": self.batch, "exception": self.exception}
        if lower := [name for name, share in higher.items() if share < self.ordinary]:
            raise ValidationError(dict.fromkeys(lower, "Give at least the ordinary share."))
        if any(higher.values()) and not self.ordinary:
            why = "Draw some of these too, or the report could not speak for all decisions."
            raise ValidationError({"ordinary": why})


class QualityLot(models.Model):
    """The random number that decides whether a decision gets a quality review.

    It is stored together with the decision, so each has exactly one. A worker uses it up once the
    case has closed. No page shows it.
    """

    # The reviewer must see the case as it was decided. These fields can change afterwards, so they
    # are copied.
    KEPT_FIELDS = (
        *("round", "event_count", "policy_version_id", "adjustments", "underwriters_rate"),
        *("document_count", "confirmed_income", "credit_score", "fraud_alert"),
        "identity_verified_by",
    )

    decision = models.OneToOneField(
        Decision, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+"
    )
    number = models.PositiveSmallIntegerField()
    case_as_decided = models.JSONField()

    class Meta:
        db_table = "quality_lots"

    @classmethod
    def cast_for(cls, decision: Decision, case: Case) -> Self:
        kept = {name: getattr(case, name) for name in cls.KEPT_FIELDS}
        return cls(decision_id=decision.id, number=secrets.randbelow(LOTS), case_as_decided=kept)


class QualityStage(models.TextChoices):
    WAITING = "waiting"
    ANSWERED = "answered"
    FINISHED = "finished"  # its findings are noted too


class QualityReview(Record):
    """A decision that was drawn. Only who holds it and how far it has come can change."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="quality_reviews")
    decision = models.OneToOneField(Decision, models.PROTECT, related_name="+")
    group = models.TextField(choices=DecisionGroup)
    share = _share_field("share (%)")  # the chance that it had, by which the report weighs it
    case_as_decided = models.JSONField()
    drawn_at = models.DateTimeField(default=timezone.now)

    holder = models.TextField(default="")
    taken_at = models.DateTimeField(null=True)
    # It follows from the answer and the finding, and is kept so that an index can find open ones.
    stage = models.TextField(choices=QualityStage, default=QualityStage.WAITING)

    changing_fields = ("holder", "taken_at", "stage")

    class Meta:
        db_table = "quality_reviews"
        indexes = [
            models.Index(
                fields=["stage"], condition=~Q(stage="finished"), name="open_quality_reviews"
            )
        ]

    @staticmethod
    def id_for(decision_id: str) -> str:
        """It goes in addresses, and does not tell the case or the round."""
        return sha256(f"{decision_id}:quality".encode()).hexdigest()[:24]


class QualityGlimpse(models.Model):
    """When someone last saw, in a list, a decided case whose review had yet to be answered."""

    # A constraint would wait for the case's lock.
    case = models.ForeignKey(
        Case, models.CASCADE, db_constraint=False, db_index=False, related_name="+"
    )
    actor = models.TextField()
    at = models.DateTimeField()

    class Meta:
        db_table = "quality_glimpses"
        constraints = [models.UniqueConstraint(fields=("case", "actor"), name="one_glimpse_each")]


class Answer(models.TextChoices):
    """Named as the actions are that they stand for."""

    APPROVE = "approve"
    APPROVE_WITH_CONDITIONS = "approve_with_conditions", "Approve with conditions"
    COUNTEROFFER = "counteroffer"
    DENY = "deny"


class QualityAnswer(Record):
    """What the second person would have decided. It has its review's id."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="quality_answers")
    quality_review = models.OneToOneField(QualityReview, models.PROTECT, related_name="answer")
    choice = models.TextField(choices=Answer)
    rationale = models.TextField()
    had_looked = models.BooleanField()  # they may have known the decision or the recommendation
    answered_by = models.TextField()
    answered_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        db_table = "quality_answers"


class Severity(models.TextChoices):
    NONE = "none", "Nothing wrong"
    MINOR = "minor", "Minor fault"
    SERIOUS = "serious", "Serious fault"


class QualityFinding(Record):
    """What the second person made of the comparison. It has its review's id."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="quality_findings")
    quality_review = models.OneToOneField(QualityReview, models.PROTECT, related_name="finding")
    severity = models.TextField(choices=Severity)
    text = models.TextField(default="")
    noted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "quality_findings"
