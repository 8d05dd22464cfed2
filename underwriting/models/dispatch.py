"""What the web process and the workers tell each other. Kept outside `agent_ops`."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from underwriting.models.base import one_of
from underwriting.models.case import Case
from underwriting.models.events import EventKind
from underwriting.plumbing.outages import DatabaseTrouble


class Lane(models.IntegerChoices):
    """In the order served."""

    COMMAND = 0
    FORM = 1
    BULK = 2  # imports and mass wake-ups; each waits for a slot


class Delivery(models.Model):
    """A request to start or wake a case's workflow. It stays until the workflow has acted."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, db_constraint=False)
    lane = models.PositiveSmallIntegerField(choices=Lane)
    signal = models.TextField(default="")  # the id to send; empty for a new case
    due_at = models.DateTimeField(default=timezone.now)
    not_before = models.DateTimeField(null=True)  # a provider asked to be left alone until then
    attempts = models.PositiveIntegerField(default=0)
    slot_until = models.DateTimeField(null=True)

    class Meta:
        db_table = "deliveries"
        indexes = [
            models.Index(
                fields=["due_at"], condition=Q(lane=2, attempts=0), name="deliveries_in_line"
            ),
            models.Index(
                fields=["lane", "due_at"],
                condition=Q(lane__lt=2) | Q(attempts__gt=0),
                name="deliveries_under_way",
            ),
        ]


class WaitingReading(models.Model):
    """Someone read a case while it was locked. A worker moves this into the case's audit trail."""

    # A constraint would wait for the case's lock.
    case = models.ForeignKey(Case, models.CASCADE, db_constraint=False, related_name="+")
    kind = models.TextField()
    actor = models.TextField()
    reason = models.TextField(default="")
    data = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "waiting_readings"
        constraints = [
            one_of(
                "kind",
                [
                    EventKind.VIEWED,
                    EventKind.REPORT_VIEWED,
                    EventKind.EXPORTED,
                    EventKind.QUALITY_VIEWED,
                ],
                name="reading_kind",
            )
        ]


class TaskQueue(models.Model):
    """One row: Temporal's task queue on which the open cases' workflows run."""

    ID = 1

    name = models.TextField()

    class Meta:
        db_table = "task_queue"


class WorkerHealth(models.Model):
    """A worker's heartbeat: how the pages know about workers, and about Temporal."""

    INTERVAL = timedelta(seconds=2)
    SILENT_AFTER = 5 * INTERVAL

    name = models.TextField(primary_key=True)
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    temporal_reachable = models.BooleanField()

    # The last time that it was without the database, which it can report only afterwards.
    database_trouble = models.TextField(choices=DatabaseTrouble, default="")
    trouble_began_at = models.DateTimeField(null=True)
    trouble_ended_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "worker_health"

    @property
    def trouble_lasted(self) -> timedelta | None:
        began, ended = self.trouble_began_at, self.trouble_ended_at
        return ended - began if began and ended else None
