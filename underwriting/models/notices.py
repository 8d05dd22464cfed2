"""Notices to applicants, and what they are made from. All kept outside `agent_ops`."""

from datetime import date

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from underwriting.models.agent import Review
from underwriting.models.applicants import Applicant
from underwriting.models.base import Record
from underwriting.models.case import Case, NoticeKind


def _round_field() -> "models.ForeignKey[Review]":
    """Names a round by its review's id. A case denied while blocked has the id and no review."""
    return models.ForeignKey(Review, models.DO_NOTHING, db_constraint=False, related_name="+")


def _applicant_field() -> "models.PositiveSmallIntegerField[int]":
    """The position of the applicant whom the notice is for."""
    position = Applicant.Position
    return models.PositiveSmallIntegerField(choices=position, default=position.FIRST.value)


class Lender(models.Model):
    """One row: who sends the notices."""

    ID = 1

    id = models.PositiveSmallIntegerField(primary_key=True, default=ID, editable=False)
    name = models.CharField(max_length=100, help_text="The creditor's legal name.")
    address = models.TextField(max_length=200, help_text="Up to four lines.")
    phone = models.CharField(max_length=40)
    agency_name = models.CharField(
        "supervising agency",
        max_length=200,
        help_text="The federal agency that Appendix A of Regulation B names for this lender.",
    )
    agency_address = models.TextField("agency's address", max_length=300)
    tells_of_approvals = models.BooleanField(
        "do not mail approvals",
        default=False,
        help_text="Tick this only if your own system tells each approved applicant on the same "
        "day. Under a policy with a price grid they are still mailed, for the credit score "
        "disclosure. Approvals that are already owed stay owed.",
    )

    class Meta:
        db_table = "lender"
        verbose_name = verbose_name_plural = "lender's details"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_lender")]

    def __str__(self) -> str:
        return self.name


class CreditBureau(models.Model):
    """Offered when a case's figures came without the name of their bureau."""

    name = models.CharField(max_length=200, unique=True)
    address = models.TextField(max_length=300)
    phone = models.CharField(max_length=40, help_text="Toll-free, for a nationwide bureau.")
    active = models.BooleanField(default=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        db_table = "credit_bureaus"
        ordering = [F("last_used_at").desc(nulls_last=True), "name"]

    def __str__(self) -> str:
        return self.name


class NoticeWording(models.Model):
    """The lender's own words, around the parts that the law requires."""

    kind = models.TextField(primary_key=True, choices=NoticeKind)
    opening = models.TextField(max_length=2000)
    closing = models.TextField(max_length=2000, blank=True)

    class Meta:
        db_table = "notice_wording"
        ordering = ["kind"]
        verbose_name_plural = "notice wording"

    def __str__(self) -> str:
        return self.get_kind_display()


class NoticeFacts(Record):
    """What a person entered because the record lacked it. An applicant's latest row has it all."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="notice_facts")
    review = _round_field()
    position = models.PositiveIntegerField()  # the number of the event that recorded it
    applicant = _applicant_field()
    facts = models.JSONField()
    entered_by = models.TextField()
    entered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "notice_facts"


class SendingMethod(models.TextChoices):
    MAIL = "mail"
    HAND = "hand", "Hand delivery"
    ELECTRONIC = "electronic", "Electronic delivery, with consent"


class MailBatch(models.Model):
    """Letters that are issued, printed and mailed together. It says nothing of any applicant."""

    key = models.UUIDField(unique=True)  # from the form, so the same form goes on with this batch
    size = models.PositiveIntegerField(default=0)  # with the letters that were purged since
    issued_by = models.TextField()
    issued_at = models.DateTimeField(default=timezone.now)
    # Until then it cannot be printed, and from then on it takes no more letters.
    is_complete = models.BooleanField(default=False)
    downloaded_by = models.TextField(default="")  # the last to fetch it for mailing
    downloaded_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "mail_batches"


class Notice(Record):
    """A letter exactly as issued. The database allows one change: marking it sent."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="notices")
    number = models.PositiveIntegerField()  # within the case
    position = models.PositiveIntegerField()  # the number of the event that recorded it
    review = _round_field()
    kind = models.TextField(choices=NoticeKind)
    applicant = _applicant_field()
    letter = models.JSONField()
    pdf = models.BinaryField()
    issued_by = models.TextField()
    issued_at = models.DateTimeField()
    due_on = models.DateField(null=True)
    batch = models.ForeignKey(
        MailBatch, models.PROTECT, null=True, db_index=False, related_name="notices"
    )

    sent_on = models.DateField(null=True)
    sent_method = models.TextField(choices=SendingMethod, default="")
    sent_by = models.TextField(default="")

    changing_fields = ("sent_on", "sent_method", "sent_by")

    class Meta:
        db_table = "notices"
        constraints = [
            models.CheckConstraint(
                condition=Q(sent_on__isnull=True, sent_method="", sent_by="")
                | Q(sent_on__isnull=False, sent_method__in=SendingMethod.values) & ~Q(sent_by=""),
                name="notice_is_sent_somehow_by_someone",
            )
        ]
        indexes = [
            models.Index(
                fields=["sent_on"], condition=Q(sent_on__isnull=False), name="notices_by_day_sent"
            ),
            models.Index(
                fields=["batch"], condition=Q(batch__isnull=False), name="notices_by_batch"
            ),
        ]

    @property
    def issued_on(self) -> date:
        return timezone.localdate(self.issued_at)

    @property
    def was_late(self) -> bool:
        return bool(self.sent_on and self.due_on and self.sent_on > self.due_on)
