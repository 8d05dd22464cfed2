"""A case: one loan application, and where it stands."""

from datetime import UTC, date, datetime
from decimal import Decimal
from hashlib import sha256
from typing import Self

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce, Lower
from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.lending.facts import Adjustments
from underwriting.lending.rules import Recommendation
from underwriting.lending.worksheet import ConfirmedIncome
from underwriting.models.applicants import Applicant
from underwriting.models.base import Record, dti_field, money_field, one_of, rate_field
from underwriting.models.search import ReferenceKey, ReferenceNumbers

JOINT_KEY = "co_stated_annual_income"  # what is supplied has it if, and only if, two apply
MOST_REFERRALS_KEPT = 35  # as many of the longest names as an index entry can hold
UNLISTED = "[unlisted]"  # stands for a purpose that is free text: see `models.purpose`
RECOMMENDATIONS = [(value.value, value.capitalize()) for value in Recommendation]


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running", "Gathering evidence"
    AWAITING_REVIEW = "awaiting_review", "Awaiting review"
    AWAITING_APPLICANT = "awaiting_applicant", "Waiting on applicant"
    BLOCKED = "blocked"
    COMPLETED = "completed"
    CANCELLED = "cancelled"


CLOSED = (Status.COMPLETED, Status.CANCELLED)
OPEN = tuple(status for status in Status if status not in CLOSED)
GATHERING = (Status.QUEUED, Status.RUNNING)


class Outcome(models.TextChoices):
    APPROVED = "approved"
    DENIED = "denied"
    WITHDRAWN = "withdrawn"
    INCOMPLETE = "incomplete"


class Source(models.TextChoices):
    FORM = "form"
    IMPORT = "import"
    API = "api", "API"


class Blocker(models.TextChoices):
    EVIDENCE = "evidence", "Evidence unavailable"
    CREDIT_ORDER = "credit_order", "Credit order needs a person"
    POLICY = "policy", "No valid policy"
    PURPOSE = "purpose", "Purpose not in the policy"
    FAULT = "fault", "Processing fault"
    DIVERGED = "diverged", "Decision missing from the database"


LACKS_EVIDENCE = (Blocker.EVIDENCE, Blocker.CREDIT_ORDER)
LACKS_POLICY = (Blocker.POLICY, Blocker.PURPOSE)


class NoticeKind(models.TextChoices):
    APPROVAL = "approval", "Approval"
    ADVERSE_ACTION = "adverse_action", "Adverse action"
    COUNTEROFFER = "counteroffer", "Counteroffer"
    INCOMPLETENESS = "incompleteness", "Incomplete application"
    CONDITIONAL_APPROVAL = "conditional_approval", "Conditional approval"


# The order in which open cases are worked: escalated ones, then by legal deadline, then by age.
URGENCY: tuple[models.Expression | F, ...] = (
    models.ExpressionWrapper(Q(escalated_at__isnull=True), models.BooleanField()),
    Coalesce("due_on", models.Value(date.max)),
    F("created_at"),
    F("id"),
)


def ending(closed_at: str = "closed_at") -> Coalesce:
    """When a case closed, or the far future if it is open.

    With this, one index range finds every case that was still open after a given time.
    """
    return Coalesce(closed_at, models.Value(datetime(9999, 1, 1, tzinfo=UTC)))


def case_id_for(reference: str) -> str:
    return sha256(reference.encode()).hexdigest()[:24]


class Chain(models.Model):
    """The end of an audit chain. Its seal shows if the last events have been removed."""

    event_count = models.PositiveIntegerField(default=0)
    audit_head = models.TextField(default="")
    audit_seal = models.TextField(default="")

    # Not stored: new rows that the chain's next event is to vouch for, whatever its kind.
    awaiting_event: tuple[models.Model, ...] = ()

    class Meta:
        abstract = True


class CaseQuerySet(models.QuerySet["Case"]):
    def with_applicant(self) -> Self:
        """Reads each case's `applicant` in the same query, for a list."""
        first = Q(applicants__position=Applicant.Position.FIRST)
        joined = self.annotate(applicant=models.FilteredRelation("applicants", condition=first))
        return joined.select_related("applicant")


class Case(Record, Chain):
    """Change one only through `underwriting.record.casefile.open_case`."""

    # The application, as supplied. It never changes.
    reference = models.TextField(unique=True, db_collation="C")
    purpose = models.TextField()
    amount = money_field()
    term_months = models.PositiveSmallIntegerField(null=True)
    annual_rate = rate_field(null=True)
    stated_annual_income = money_field()
    supplied = models.JSONField(default=dict)
    received_on = models.DateField()
    source = models.TextField(choices=Source)
    entered_by = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now)

    status = models.TextField(choices=Status, default=Status.QUEUED)
    status_since = models.DateTimeField(default=timezone.now)
    status_sequence = models.PositiveIntegerField(default=1)  # the number of its last StatusChange
    milliseconds_by_status = models.JSONField(default=dict)
    round = models.PositiveIntegerField(default=1)
    revision = models.PositiveIntegerField(default=0)  # rises when the case page would change
    attempt_count = models.PositiveIntegerField(default=0)
    outcome = models.TextField(choices=Outcome, default="")
    closed_at = models.DateTimeField(null=True)
    blocked_on = models.TextField(choices=Blocker, default="")
    blocked_detail = models.TextField(default="")
    # A review falls overdue, an applicant's time ends, or a provider is to be asked again.
    wake_at = models.DateTimeField(null=True)

    # What the current round is to be assessed on.
    policy_version = models.ForeignKey(
        "PolicyVersion", models.PROTECT, null=True, db_index=False, related_name="cases"
    )
    adjustments = models.JSONField(default=dict)  # read it as `adjustments_in_force`
    adjusted_by = models.JSONField(default=list)  # who corrected figures or named payoffs
    underwriters_rate = rate_field(null=True)  # one that an underwriter set, in percent
    evidence_to_refresh = models.JSONField(default=list)
    evidence_waived = models.JSONField(default=list)  # a person took the case without these
    evidence_failures = models.PositiveIntegerField(default=0)
    credit_order = models.JSONField(default=dict)  # see evidence/credit_orders.py
    document_count = models.PositiveIntegerField(default=0)  # withdrawn ones included
    confirmed_income = models.JSONField(default=dict)  # read it as `income_as_confirmed`

    # The latest review's result, here for the queue and for exports.
    recommendation = models.TextField(choices=RECOMMENDATIONS, default="")
    main_concern = models.TextField(default="")
    credit_score = models.PositiveSmallIntegerField(null=True)
    monthly_payment = money_field(null=True)
    dti = dti_field()
    review_is_clean = models.BooleanField(default=False)  # see `underwriting.cases.clean`
    referred_by = models.JSONField(default=list)  # the rules that referred it, in any round

    conditions = models.JSONField(default=list)  # see `underwriting.cases.conditions`
    conditions_due = models.DateField(null=True)  # once this round has approved subject to them
    # When a document last came for the conditions, until the owner has acted on them.
    document_came_at = models.DateTimeField(null=True)
    exceptions = models.JSONField(default=list)  # once it is lent: each `PolicyException`

    # The desk.
    owner = models.TextField(default="")
    escalated_at = models.DateTimeField(null=True)
    fraud_alert = models.BooleanField(default=False)
    identity_verified_by = models.TextField(default="")
    decision_count = models.PositiveIntegerField(default=0)
    pending_command = models.ForeignKey(
        "Command",
        models.DO_NOTHING,
        null=True,
        db_index=False,
        db_constraint=False,
        related_name="+",
    )
    proposal = models.ForeignKey(  # a first signature that waits for a second
        "Command",
        models.DO_NOTHING,
        null=True,
        db_index=False,
        db_constraint=False,
        related_name="+",
    )

    # What is owed to the applicant.
    due_on = models.DateField(null=True)  # the legal deadline, while one runs
    notice_owed = models.TextField(choices=NoticeKind, default="")
    notice_sent_to_one = models.TextField(default="")  # its key, while the other's is still owed
    notified_on = models.DateField(null=True)
    on_hold = models.BooleanField("on legal hold", default=False)

    objects = CaseQuerySet.as_manager()

    APPLICATION_FIELDS = (
        *("id", "reference", "purpose", "amount", "term_months", "annual_rate"),
        *("stated_annual_income", "supplied", "received_on", "source", "entered_by", "created_at"),
    )
    # Bookkeeping. The audit seal vouches for every other column, a newly added one included.
    UNSEALED_FIELDS = (
        *("status_since", "milliseconds_by_status", "revision", "attempt_count", "blocked_on"),
        *("blocked_detail", "wake_at", "evidence_to_refresh", "evidence_waived"),
        *("evidence_failures", "main_concern", "escalated_at", "decision_count"),
        *("status_sequence", "referred_by"),
    )

    class Meta:
        db_table = "agent_runs"
        constraints = [
            one_of("status", Status.values, name="case_status"),
            one_of("recommendation", ["", *Recommendation], name="case_recommendation"),
            models.CheckConstraint(
                condition=Q(status="completed", outcome__in=Outcome.values)
                | (~Q(status="completed") & Q(outcome="")),
                name="case_has_outcome_when_completed",
            ),
            models.CheckConstraint(
                condition=Q(status="blocked", blocked_on__in=Blocker.values)
                | (~Q(status="blocked") & Q(blocked_on="")),
                name="case_has_cause_when_blocked",
            ),
            models.CheckConstraint(
                condition=~Q(status="awaiting_review") & ~Q(outcome="approved")
                | Q(policy_version__isnull=False),
                name="case_is_reviewed_under_a_policy",
            ),
            models.CheckConstraint(
                condition=Q(amount__gt=0, stated_annual_income__gte=0), name="case_amounts"
            ),
        ]
        indexes = [
            models.Index(
                *URGENCY,
                # With these, the queue's tabs are counted and paged from the index alone.
                include=[
                    *("status", "owner", "proposal", "pending_command"),
                    *("escalated_at", "due_on", "purpose", "recommendation", "closed_at"),
                ],
                condition=Q(closed_at__isnull=True),
                name="open_cases_by_urgency",
            ),
            models.Index(
                *URGENCY,
                condition=Q(status="awaiting_review", review_is_clean=True),
                name="clean_cases_by_urgency",
            ),
            models.Index(
                fields=["status", "status_since"],
                include=[
                    *("id", "blocked_on", "escalated_at", "pending_command"),
                    *("owner", "proposal"),
                ],
                condition=Q(closed_at__isnull=True),
                name="open_cases_by_state",
            ),
            models.Index(
                fields=["owner"],
                condition=Q(closed_at__isnull=True) & ~Q(owner=""),
                name="open_cases_by_owner",
            ),
            models.Index(
                fields=["id"],
                condition=Q(closed_at__isnull=True, proposal__isnull=False),
                name="cases_with_one_signature",
            ),
            models.Index(
                fields=["closed_at", "id"],
                condition=Q(closed_at__isnull=False),
                name="closed_cases",
            ),
            models.Index(
                fields=["purpose", "closed_at", "id"],
                condition=Q(closed_at__isnull=False),
                name="closed_cases_by_purpose",
            ),
            models.Index(
                fields=["owner", "closed_at", "id"],
                condition=Q(closed_at__isnull=False),
                name="closed_cases_by_owner",
            ),
            models.Index(
                fields=["due_on", "created_at", "id"],
                condition=~Q(notice_owed=""),
                name="cases_that_owe_a_notice",
            ),
            models.Index(fields=["created_at", "id"], name="cases_by_time"),
            models.Index(Lower("reference"), name="cases_by_reference_in_any_case"),
            # Not unique, because release 0.1.0 stored `901` beside `000901`.
            models.Index(ReferenceKey("reference"), F("reference"), name="cases_by_reference_key"),
            GinIndex(ReferenceNumbers("reference"), name="cases_by_reference_numbers"),
            models.Index(
                fields=["outcome", "created_at"],
                condition=Q(status="cancelled") | Q(outcome__in=["withdrawn", "incomplete"]),
                name="cases_that_ended_undecided",
            ),
            models.Index(fields=["created_at"], condition=Q(on_hold=True), name="cases_on_hold"),
            # These three are for the reports and the team page.
            models.Index(
                ending(),
                include=["id", "created_at", "closed_at", "outcome"],
                name="cases_by_ending",
            ),
            models.Index(
                fields=["created_at"],
                include=["referred_by"],
                condition=~Q(referred_by=[]),
                name="referred_cases",
            ),
            models.Index(
                fields=["closed_at"], condition=~Q(exceptions=[]), name="loans_outside_policy"
            ),
        ]

    def __str__(self) -> str:
        return self.reference

    @cached_property
    def applicant(self) -> Applicant:
        """The first applicant. For many cases, use `Case.objects.with_applicant()`."""
        return self.applicants.get(position=Applicant.Position.FIRST)

    @cached_property
    def purpose_given(self) -> str:
        """It costs a query only if it is free text."""
        return self.notes.get(position=1).text if self.purpose == UNLISTED else self.purpose

    @property
    def adjustments_in_force(self) -> Adjustments:
        return Adjustments.model_validate(self.adjustments)

    @property
    def income_as_confirmed(self) -> ConfirmedIncome | None:
        stored = self.confirmed_income
        return ConfirmedIncome.model_validate(stored) if stored else None

    @property
    def is_joint(self) -> bool:
        return JOINT_KEY in self.supplied

    @property
    def positions(self) -> list[int]:
        """Those of its applicants, without a query."""
        return Applicant.Position.values[: 2 if self.is_joint else 1]

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED

    @property
    def awaits_conditions(self) -> bool:
        """It is approved and signed, subject to conditions that are still open."""
        return self.status == Status.AWAITING_APPLICANT and self.conditions_due is not None

    @property
    def given_rate(self) -> Decimal | None:
        """The rate that stands on any terms, if there is one. Otherwise the policy sets it."""
        rate: Decimal | None = self.underwriters_rate
        return self.annual_rate if rate is None else rate

    @property
    def is_in_flight(self) -> bool:
        """A worker is about to change it, with no more from anyone."""
        return self.status in GATHERING or self.pending_command_id is not None

    @property
    def review_id(self) -> str:
        """The current round's review, open or not. Ids within the round start with it."""
        return f"{self.id}:r{self.round}"


class Tombstone(models.Model):
    """All that remains of a purged case. It has no date, because a reference gives its id away."""

    case_id = models.TextField(primary_key=True, db_collation="C")

    class Meta:
        db_table = "tombstones"
