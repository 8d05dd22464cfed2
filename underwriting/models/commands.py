"""What people ask of a case, and the decisions that come of it."""

from decimal import Decimal

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from underwriting.lending.apr import apr_of
from underwriting.lending.money import Terms
from underwriting.models.agent import Review
from underwriting.models.base import Record, dti_field, money_field, rate_field
from underwriting.models.case import Case


class Verdict(models.TextChoices):
    PENDING = "pending", "Recording"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class VerdictCause(models.TextChoices):
    """Why a command got its verdict."""

    DONE = "done"
    PROPOSED = "proposed", "Waits for a second signature"
    STALE = "stale", "The case had moved on"
    RACED = "raced", "Another command came first"
    NOT_OWNER = "not_owner", "The case is someone else's"
    NO_AUTHORITY = "no_authority", "Outside the sender's authority"
    NOT_ALLOWED = "not_allowed", "Not allowed on this case"
    FAULT = "fault", "Processing fault"


CONFLICTS = (VerdictCause.STALE, VerdictCause.RACED, VerdictCause.NOT_OWNER)


class Command(Record):
    """The sender chooses the id, so sending it again is harmless. Its text is masked."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="commands")
    review_id = models.TextField()
    action = models.TextField()  # the name of one of `underwriting.cases.actions`
    actor = models.TextField()
    rationale = models.TextField()
    arguments = models.JSONField(default=dict)
    submitted_at = models.DateTimeField(default=timezone.now)

    status = models.TextField(choices=Verdict, default=Verdict.PENDING)
    ground = models.TextField(choices=VerdictCause, default="")
    reason = models.TextField(default="")
    settled_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "agent_commands"
        constraints = [
            models.CheckConstraint(
                condition=Q(status="pending", settled_at__isnull=True)
                | Q(status__in=["accepted", "rejected"], settled_at__isnull=False) & ~Q(reason=""),
                name="command_verdict_has_a_reason",
            ),
            models.UniqueConstraint(
                fields=["case"], condition=Q(status="pending"), name="one_pending_command"
            ),
        ]
        indexes = [
            models.Index(fields=["submitted_at"], name="commands_by_time"),
            models.Index(fields=["actor", "submitted_at"], name="commands_by_actor"),
            models.Index(fields=["action", "submitted_at"], name="commands_by_action"),
            models.Index(
                fields=["submitted_at"], condition=Q(status="rejected"), name="rejected_commands"
            ),
        ]


class TypedCommand(models.Model):
    """A command's text as it was typed. Kept outside `agent_ops`."""

    command = models.OneToOneField(Command, models.PROTECT, primary_key=True, related_name="typed")
    rationale = models.TextField()
    arguments = models.JSONField(default=dict)

    class Meta:
        db_table = "typed_commands"


class Override(models.TextChoices):
    LOW_SIDE = "low_side", "Low side: lent where the rules decline"
    HIGH_SIDE = "high_side", "High side: denied where the rules approve"


class Decision(Record):
    """How a round ended. Its review holds what the decider saw.

    Only a denial of a case that no policy covered has no review.
    """

    case = models.ForeignKey(Case, models.PROTECT, related_name="decisions")
    review = models.OneToOneField(Review, models.PROTECT, null=True)
    command = models.ForeignKey(Command, models.DO_NOTHING, db_index=False, db_constraint=False)
    action = models.TextField()
    decided_by = models.TextField()
    countersigned_by = models.TextField(default="")
    batch = models.TextField(default="")  # the id that approvals signed together share
    rationale = models.TextField()
    recommendation = models.TextField()
    override = models.TextField(choices=Override, default="")
    reasons = models.JSONField(default=list)  # [{"code", "text"}], worded as on the day
    respond_by = models.DateField(null=True)
    decided_at = models.DateTimeField(default=timezone.now)

    # The terms that were approved or offered.
    amount = money_field(null=True)
    term_months = models.PositiveSmallIntegerField(null=True)
    annual_rate = rate_field(null=True)
    fee = rate_field(null=True)  # a fraction of the amount, taken from the proceeds
    monthly_payment = money_field(null=True)
    dti = dti_field()

    class Meta:
        db_table = "agent_review_decisions"
        constraints = [
            models.CheckConstraint(
                condition=~Q(decided_by="") & ~Q(countersigned_by=F("decided_by")),
                name="checker_is_not_the_maker",
            )
        ]
        indexes = [
            models.Index(
                fields=["decided_at"],
                include=["case", "action", "decided_by"],  # all that the team page reads
                name="decisions_by_time",
            ),
            models.Index(fields=["decided_by", "decided_at"], name="decisions_by_person"),
            models.Index(
                fields=["countersigned_by", "decided_at"],
                condition=~Q(countersigned_by=""),
                name="decisions_by_second_signer",
            ),
            models.Index(fields=["action", "decided_at"], name="decisions_by_action"),
            models.Index(
                fields=["override", "decided_at"], condition=~Q(override=""), name="overrides"
            ),
        ]

    @staticmethod
    def id_for(case_id: str, round_number: int) -> str:
        return f"{case_id}:r{round_number}:decision"

    @property
    def signed_in_batch(self) -> bool:
        return bool(self.batch)

    @property
    def terms(self) -> Terms | None:
        if self.amount is None or self.term_months is None:
            return None
        return Terms(
            amount=self.amount,
            term_months=self.term_months,
            annual_rate=self.annual_rate,
            fee=self.fee,
        )

    @property
    def apr(self) -> Decimal | None:
        terms, payment = self.terms, self.monthly_payment
        return None if terms is None or payment is None else apr_of(terms, payment)


class DenialReason(models.Model):
    """A principal reason that an underwriter may give. Compliance manages the list."""

    code = models.SlugField(primary_key=True)
    text = models.CharField(max_length=200, help_text="As the applicant will read it.")
    active = models.BooleanField(default=True)

    class Meta:
        db_table = "denial_reasons"
        ordering = ["text"]

    def __str__(self) -> str:
        return self.text
