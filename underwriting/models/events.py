"""The audit trail."""

from django.db import models
from django.db.models import Q

from underwriting.models.base import Record
from underwriting.models.case import Case, Chain

SYSTEM = "(system)"  # no user name can hold brackets


class EventKind(models.TextChoices):
    RECEIVED = "received", "Application received"
    STARTED = "started", "Assessment started"
    TOOL_CALLED = "tool_called", "Tool call"
    MESSAGE = "message", "Message"
    REVIEW_OPENED = "review_opened", "Review opened"
    ROUND_STARTED = "round_started", "New round"
    BLOCKED = "blocked", "Blocked"
    RESUMED = "resumed", "Resumed"
    ESCALATED = "escalated", "Overdue: escalated to supervisors"
    AWAITING_APPLICANT = "awaiting_applicant", "Waiting on the applicant"
    CLOSED = "closed", "Case closed"
    CONFLICT = "conflict", "Conflicting write refused"
    REPAIRED = "repaired", "Repaired by the reconciler"

    COMMAND_ACCEPTED = "command_accepted", "Command accepted"
    COMMAND_REJECTED = "command_rejected", "Command rejected"
    DECIDED = "decided", "Decision recorded"
    PROPOSAL_VOIDED = "proposal_voided", "Request for a second signature voided"

    CLAIMED = "claimed", "Claimed"
    RELEASED = "released", "Released"
    REASSIGNED = "reassigned", "Reassigned"
    NOTED = "noted", "Note added"
    VIEWED = "viewed", "Case opened"

    DOCUMENT_ADDED = "document_added", "Document added"
    DOCUMENT_READ = "document_read", "Document read"
    DOCUMENT_WITHDRAWN = "document_withdrawn", "Document withdrawn"

    APPLICANT_CORRECTED = "applicant_corrected", "Applicant's details corrected"
    ITEMS_CORRECTED = "items_corrected", "Items asked for corrected"
    ORDERING = "ordering", "Ordering a credit report"
    ORDERED = "ordered", "Credit report ordered"
    REPORT_KEPT = "report_kept", "Credit report received"
    REPORT_VIEWED = "report_viewed", "Original credit report opened"
    TEXT_KEPT = "text_kept", "A field's text kept from analysts"
    EVIDENCE_SKIPPED = "evidence_skipped", "Check skipped"

    NOTICE_FACTS_ENTERED = "notice_facts_entered", "Details for the notice entered"
    NOTICE_ISSUED = "notice_issued", "Notice issued"
    NOTICE_SENT = "notice_sent", "Notice sent"
    NOTICE_LEFT_TO_LENDER = "notice_left_to_lender", "Approval not mailed"
    HOLD_CHANGED = "hold_changed", "Legal hold changed"

    QUALITY_DRAWN = "quality_drawn", "Drawn for quality control"
    QUALITY_VIEWED = "quality_viewed", "Evidence opened for quality control"
    QUALITY_HANDED_BACK = "quality_handed_back", "Quality review handed back"
    QUALITY_ANSWERED = "quality_answered", "Quality review answered"
    QUALITY_FINISHED = "quality_finished", "Quality review finished"

    INTAKE = "intake", "Applications taken in"
    POLICY_DRAFTED = "policy_drafted", "Policy draft changed"
    POLICY_PUBLISHED = "policy_published", "Policy published"
    ROLES_CHANGED = "roles_changed", "Roles or limit changed"
    SETTING_CHANGED = "setting_changed", "Setting changed"
    EXPORTED = "exported", "Exported"
    PURGED = "purged", "Cases purged"


ROUTINE = ["received", "started", "tool_called", "review_opened"]  # every case has these
QUALITY_CONTROL = tuple(kind for kind in EventKind if kind.startswith("quality_"))


class Event(Record):
    """One link of a case's chain or, with no case, of the installation's."""

    case = models.ForeignKey(Case, models.PROTECT, null=True, db_index=False, related_name="events")
    number = models.PositiveIntegerField()
    kind = models.TextField(choices=EventKind)
    actor = models.TextField()
    reason = models.TextField(default="")
    data = models.JSONField(default=dict)
    covers = models.JSONField(default=dict)  # "<table>/<id>": that row's keyed digest
    at = models.DateTimeField()
    hash = models.TextField()

    changing_fields = ("hash",)

    class Meta:
        db_table = "agent_events"
        indexes = [
            models.Index(fields=["case", "number"], name="events_in_order"),
            models.Index(fields=["at"], name="events_by_time"),
            # Most events are left out: the newest of those are never far back in time.
            models.Index(
                fields=["kind", "at"], condition=~Q(kind__in=ROUTINE), name="rarer_events"
            ),
            models.Index(
                fields=["actor", "at"], condition=~Q(actor=SYSTEM), name="events_by_actor"
            ),
        ]
        constraints = [models.CheckConstraint(condition=~Q(actor=""), name="event_has_an_actor")]


class Installation(Record, Chain):
    """One row: the chain of intakes, and of events that belong to no case."""

    ID = "installation"

    class Meta:
        db_table = "installation"
