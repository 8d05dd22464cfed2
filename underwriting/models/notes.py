"""Staff's notes on a case."""

from django.db import models

from underwriting.models.base import Record
from underwriting.models.case import Case


class Note(Record):
    """A note or a hold's reason as typed, and so outside `agent_ops`. Its event has the author."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="notes")
    position = models.PositiveIntegerField()  # the number of the event that recorded it
    text = models.TextField()

    class Meta:
        db_table = "notes"
