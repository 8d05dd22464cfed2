"""What an applicant sent. These tables hold names, so they are outside `agent_ops`.

A `Document` is permanent. Its file and its reading go when it is withdrawn.
"""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone

from underwriting.models.base import Record
from underwriting.models.case import Case


class Document(Record):
    case = models.ForeignKey(Case, models.PROTECT, related_name="documents")
    number = models.PositiveIntegerField()  # from 1, within its case
    sha256 = models.TextField()
    media_type = models.TextField()
    size_bytes = models.PositiveIntegerField()
    pages = models.PositiveSmallIntegerField()
    added_by = models.TextField()
    added_at = models.DateTimeField(default=timezone.now)
    withdrawn = models.BooleanField(default=False)

    changing_fields = ("withdrawn",)

    class Meta:
        db_table = "documents"
        constraints = [
            # Its index also finds the same file on other cases.
            models.UniqueConstraint(
                fields=["sha256", "case"], condition=Q(withdrawn=False), name="one_copy_of_a_file"
            )
        ]

    @staticmethod
    def id_for(case_id: str, number: int) -> str:
        return f"{case_id}:document:{number}"

    @property
    def export_name(self) -> str:
        """Made by us, for the name that it came with could be anything."""
        extension = "".join(filter(str.isalpha, self.media_type.rpartition("/")[2]))
        return f"document-{self.number}.{extension}"


class WithoutContent(models.Manager["DocumentFile"]):
    def get_queryset(self) -> models.QuerySet["DocumentFile"]:
        return super().get_queryset().defer("content")


class DocumentFile(Record):
    """The file as it came. It has its document's id."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="document_files")
    name = models.TextField()
    content = models.BinaryField()

    objects = WithoutContent()

    changing_fields = ("content",)  # its document's SHA-256 vouches for that

    class Meta:
        db_table = "document_files"


class DocumentReading(Record):
    """What the reader made of a file. It has its document's id."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="document_readings")
    result = models.JSONField()  # a `Reading`
    # One for each stub or W-2, made from its figures, to know it again under another name.
    fingerprints = ArrayField(models.TextField(), default=list)

    class Meta:
        db_table = "document_readings"
        indexes = [GinIndex(fields=["fingerprints"], name="readings_by_fingerprint")]


class UnreadDocument(models.Model):
    """A document that a worker must read. The row stays until the reading is stored.

    Temporal is told only this row's random id, so it holds nothing that a purge must remove.
    """

    id = models.UUIDField(primary_key=True, default=uuid4)
    document = models.OneToOneField(Document, models.PROTECT, related_name="+")
    due_at = models.DateTimeField(default=timezone.now)  # when to start its workflow, or again

    class Meta:
        db_table = "unread_documents"
