"""Measurements per workflow, agent turn and activity attempt."""

from django.db import models
from django.utils import timezone

from underwriting.models.base import Record
from underwriting.models.case import Case


class WorkflowMetric(Record):
    """Written when a case closes, with the case's id."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="+")
    rounds = models.PositiveIntegerField()
    queued_ms = models.BigIntegerField()
    agent_ms = models.BigIntegerField()
    blocked_ms = models.BigIntegerField()
    review_ms = models.BigIntegerField()
    applicant_ms = models.BigIntegerField()
    closed_at = models.DateTimeField(db_index=True)

    class Meta:
        db_table = "agent_workflow_metrics"


class TurnMetric(Record):
    """Written when a review opens, with the review's id. Tokens are null unless a model said."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="turns")
    round = models.PositiveIntegerField()
    model = models.TextField(default="")
    prompt_version = models.TextField(default="")
    model_calls = models.PositiveIntegerField(default=0)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    fell_back = models.BooleanField(default=False)
    duration_ms = models.BigIntegerField()
    finished_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        db_table = "agent_turn_metrics"


class AttemptMetric(Record):
    case = models.ForeignKey(Case, models.PROTECT, related_name="attempts")
    activity = models.TextField()
    attempt = models.PositiveIntegerField()
    failure = models.TextField(default="")
    duration_ms = models.BigIntegerField()
    lag_ms = models.BigIntegerField(null=True)  # since the workflow ordered the first attempt
    finished_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        db_table = "agent_attempt_metrics"
