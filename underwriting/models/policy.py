"""Lending policy: published versions, and the drafts that lead to them."""

from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.lending.policy import Policy
from underwriting.plumbing.prepared import first_row


class PolicyVersion(models.Model):
    """Immutable. Of the published ones whose time has come, the highest number is in force."""

    number = models.PositiveIntegerField(primary_key=True)
    content = models.JSONField()
    source = models.TextField()
    note = models.TextField(default="")
    author = models.TextField()
    published_by = models.TextField()
    published_at = models.DateTimeField(default=timezone.now)
    effective_at = models.DateTimeField()
    applies_to_open_cases = models.BooleanField(default=False)
    # Set on a version whose limits were read from the synced table: where the rest came from.
    settings_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    class Meta:
        db_table = "agent_policy_versions"

    def __str__(self) -> str:
        return f"Policy version {self.number}"

    @classmethod
    def in_force(cls) -> "PolicyVersion | None":
        """The last to be published wins, so a scheduled version never undoes a later one."""
        published = "WHERE settings_from_id IS NULL AND effective_at <= %s"
        return first_row(cls, f"{published} ORDER BY number DESC LIMIT 1", timezone.now())

    @cached_property
    def policy(self) -> Policy:
        return Policy.stored(self.content)


class DraftState(models.TextChoices):
    OPEN = "open", "Waits for a second person"
    PUBLISHED = "published"
    DISCARDED = "discarded"


class PolicyDraft(models.Model):
    """Always a valid policy. Change one only through `underwriting.policy.drafts`."""

    content = models.JSONField()
    note = models.TextField("reason for the change")
    # The version that was in force when the draft was begun.
    base = models.ForeignKey(PolicyVersion, models.PROTECT, null=True, related_name="+")
    editors = models.JSONField(default=list)
    revision = models.PositiveIntegerField(default=0)
    edited_at = models.DateTimeField("last edited", default=timezone.now)
    state = models.TextField(choices=DraftState, default=DraftState.OPEN)
    published_as = models.ForeignKey(PolicyVersion, models.PROTECT, null=True, related_name="+")

    class Meta:
        db_table = "policy_drafts"

    def __str__(self) -> str:
        return f"Policy draft {self.pk}"

    @property
    def policy(self) -> Policy:
        return Policy.stored(self.content)

    @property
    def is_open(self) -> bool:
        return self.state == DraftState.OPEN
