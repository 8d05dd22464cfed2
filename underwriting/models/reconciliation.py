"""What the reconciler last found. Kept outside `agent_ops`."""

from datetime import timedelta

from django.db import models
from django.utils import timezone


class DivergenceKind(models.TextChoices):
    NO_WORKFLOW = "no_workflow", "Case with no workflow"
    NO_CASE = "no_case", "Workflow with no case"
    WORKFLOW_ENDED = "workflow_ended", "Workflow ended under an open case"
    WORKFLOW_STUCK = "workflow_stuck", "Workflow that cannot proceed"
    PROJECTION_BEHIND = "projection_behind", "Database behind the history"
    HISTORY_BEHIND = "history_behind", "Database effect missing from the history"
    UNANSWERED_COMMAND = "unanswered_command", "Unanswered command"
    LOST_DECISION = "lost_decision", "Decision missing from the database"


class Divergence(models.Model):
    """A difference between Postgres and Temporal that still stands. The row goes when it does."""

    case_id = models.TextField(primary_key=True, db_collation="C")  # there may be no such case
    kind = models.TextField(choices=DivergenceKind)
    detail = models.TextField()
    next_step = models.TextField()
    first_seen = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "divergences"


class Reconciliation(models.Model):
    """One row: the last pass that finished, and which worker may make the next."""

    ID = 1
    INTERVAL = timedelta(minutes=1)

    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)  # empty until a first pass has finished
    changes_read_to = models.DateTimeField(null=True)
    open_cases = models.PositiveIntegerField(default=0)
    repaired = models.PositiveIntegerField(default=0)
    claimed_until = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "reconciliation"
