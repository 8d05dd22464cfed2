"""How the lender's own systems reach us, and we them. All kept outside `agent_ops`."""

import uuid
from datetime import UTC, datetime
from typing import Self
from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.utils import timezone

from underwriting.models.case import Case, Status
from underwriting.models.people import User

TOKEN_MARK = " (API token)"  # no user name can hold spaces or brackets
SEQUENCE_START = datetime(2025, 1, 1, tzinfo=UTC)  # seconds since then fit the column until 2093


class ApiTokenQuerySet(models.QuerySet["ApiToken"]):
    def live(self) -> Self:
        return self.filter(revoked_at=None)

    def acting_as(self, actor: str) -> Self:
        is_a_token = actor.endswith(TOKEN_MARK)
        return self.filter(name=actor.removesuffix(TOKEN_MARK)) if is_a_token else self.none()


class ApiToken(models.Model):
    """One system's key to the API. While a key is being replaced, two have the same name."""

    name = models.TextField()
    digest = models.TextField(unique=True, db_collation="C")
    read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    objects = ApiTokenQuerySet.as_manager()

    class Meta:
        db_table = "api_tokens"

    @property
    def actor(self) -> str:
        """How the record names it."""
        return self.name + TOKEN_MARK


Sender = User | ApiToken


def actor_of(sender: Sender) -> str:
    return sender.actor if isinstance(sender, ApiToken) else sender.username


class StatusChange(models.Model):
    """News for the lender's systems, stored in the transaction that changed the case."""

    id = models.TextField(primary_key=True, db_collation="C")
    case = models.ForeignKey(
        Case, models.CASCADE, db_constraint=False, db_index=False, related_name="status_changes"
    )
    sequence = models.PositiveIntegerField()  # 1 for the case's first; see `number_after`
    status = models.TextField(choices=Status)
    at = models.DateTimeField()
    # Among all changes. It is given only after the commit: see `underwriting.webhooks.changes`.
    position = models.BigIntegerField(null=True)

    changing_fields = ("position",)

    class Meta:
        db_table = "status_changes"
        constraints = [
            models.UniqueConstraint(fields=["case", "sequence"], name="one_change_a_number"),
            models.UniqueConstraint(
                fields=["position"], condition=Q(position__isnull=False), name="changes_in_order"
            ),
        ]
        indexes = [
            models.Index(
                fields=["at", "sequence"],
                condition=Q(position__isnull=True),
                name="changes_to_publish",
            )
        ]

    @staticmethod
    def number_after(sequence: int, now: datetime) -> int:
        """It follows the clock, so a database restored from a backup never goes back to a number
        that a receiver has already passed."""
        return max(sequence + 1, int((now - SEQUENCE_START).total_seconds()))

    @classmethod
    def latest_of(cls, case: Case) -> Self:
        """The change that gave the case its present status. Its next event will vouch for it."""
        change = cls(
            id=f"msg_{uuid.uuid4().hex}",
            case_id=case.id,
            sequence=case.status_sequence,
            status=case.status,
            at=case.status_since,
        )
        case.awaiting_event += (change,)
        return change


class WebhookEndpoint(models.Model):
    """An address that is told of every status change."""

    url = models.TextField(unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Both encrypted. After a rotation, the former one signs too for a while.
    secret = models.TextField()
    former_secret = models.TextField(default="")
    former_secret_until = models.DateTimeField(null=True)

    last_delivered_at = models.DateTimeField(null=True)
    last_error = models.TextField(default="")
    last_error_at = models.DateTimeField(null=True)
    # Since the last delivery.
    failures = models.PositiveIntegerField(default=0)
    failing_since = models.DateTimeField(null=True)
    paused_until = models.DateTimeField(null=True)
    gone = models.BooleanField(default=False)  # it answered 410, so its messages wait unsent

    class Meta:
        db_table = "webhook_endpoints"
        ordering = ["id"]

    def __str__(self) -> str:
        """Without the rest of the address, which may hold a secret."""
        return f"{self.pk} ({urlsplit(self.url).netloc})"


class WebhookMessage(models.Model):
    """A change that an endpoint has yet to acknowledge."""

    endpoint = models.ForeignKey(
        WebhookEndpoint, models.CASCADE, db_index=False, related_name="backlog"
    )
    change = models.ForeignKey(StatusChange, models.CASCADE, db_index=False, related_name="+")
    queued_at = models.DateTimeField()
    due_at = models.DateTimeField()
    failures = models.PositiveIntegerField(default=0)
    first_failed_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "webhook_messages"
        constraints = [
            models.UniqueConstraint(fields=["change", "endpoint"], name="one_message_an_endpoint")
        ]
        indexes = [models.Index(fields=["endpoint", "due_at", "id"], name="messages_in_line")]
