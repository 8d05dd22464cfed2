"""Text from a lender's own fields that could identify someone, and so is outside `agent_ops`."""

from django.db import models

from underwriting.models.base import Record
from underwriting.models.case import Case


class OwnText(Record):
    """Its id is the key in the stand-in that the case's figures have in its place."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="own_texts")
    text = models.TextField()

    class Meta:
        db_table = "own_texts"
