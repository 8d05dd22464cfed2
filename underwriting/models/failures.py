"""Database work that failed, noted for the operations page. Kept outside `agent_ops`."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from underwriting.models.case import Case
from underwriting.plumbing.outages import DatabaseTrouble


class DatabaseFailureQuerySet(models.QuerySet["DatabaseFailure"]):
    def current(self) -> "DatabaseFailureQuerySet":
        return self.filter(last_at__gte=timezone.now() - DatabaseFailure.CURRENT_FOR)


class DatabaseFailure(models.Model):
    """One error, on one case or on none, for as long as it keeps happening."""

    CURRENT_FOR = timedelta(minutes=1)  # several times the longest pause between a step's tries

    id = models.TextField(primary_key=True, db_collation="C")
    # A constraint would have to lock the case, whose lock may be the trouble.
    case = models.ForeignKey(
        Case, models.CASCADE, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    trouble = models.TextField(choices=DatabaseTrouble)
    error = models.TextField()  # such as "DiskFull (53100)"
    first_at = models.DateTimeField(default=timezone.now)
    last_at = models.DateTimeField(default=timezone.now)

    objects = DatabaseFailureQuerySet.as_manager()

    class Meta:
        db_table = "database_failures"
