"""Whether the database may have gone back in time. See `compliance.restores`."""

from django.db import models


class CheckedDatabase(models.Model):
    """One row: the copy of the database in which the legal holds are known to be complete."""

    ID = 1

    identity = models.TextField()  # empty once the reconciler has found that changes were lost

    class Meta:
        db_table = "checked_database"
