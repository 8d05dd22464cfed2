"""The change feed's outbox and bookkeeping. Kept outside `agent_ops`."""

from django.contrib.postgres.fields import ArrayField
from django.db import models


class Feed(models.Model):
    """One row, from the first time that the feed is switched on or off."""

    on = models.BooleanField()
    destination = models.TextField()
    # Each with when the feed left it, in seconds since 1970. `purge` clears these too.
    former_destinations = models.JSONField(default=dict)
    polled_at = models.DateTimeField(null=True)
    last_batch_at = models.DateTimeField(null=True)
    last_batch_rows = models.BigIntegerField(default=0)
    last_error = models.TextField(default="")

    class Meta:
        db_table = "feed"


class FeedTable(models.Model):
    """How far one table has been exported."""

    name = models.TextField(primary_key=True)
    needs_snapshot = models.BooleanField(default=True)
    shape = models.TextField(default="")  # its columns when Delta last had all of their values
    written = models.BigIntegerField(default=0)  # the last `_sort_by` in Delta

    # The batch under way, and what `written` becomes if Delta has taken it.
    claimed = ArrayField(models.BigIntegerField(), default=list)
    claimed_through = models.BigIntegerField(default=0)

    class Meta:
        db_table = "feed_tables"


class FeedChange(models.Model):
    """One image of a row, put here by a trigger and removed once it is in Delta."""

    table_name = models.TextField(db_collation="C")
    change_type = models.TextField()
    image = models.TextField()  # JSON; as text, so that writers do not pay to parse it
    lsn = models.BigIntegerField()
    xid = models.IntegerField()
    captured_at = models.DateTimeField()

    class Meta:
        db_table = "feed_changes"
        indexes = [models.Index(fields=["table_name", "id"], name="changes_by_table")]


class UnfinishedPurge(models.Model):
    """A case that has left Postgres, and may still be in Temporal or Delta."""

    case_id = models.TextField(primary_key=True, db_collation="C")

    class Meta:
        db_table = "unfinished_purges"
