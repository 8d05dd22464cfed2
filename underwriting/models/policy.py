"""Lending policy: published versions, and the drafts that lead to them."""

from datetime import datetime
from functools import lru_cache

from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.lending.policy import Policy
from underwriting.plumbing.prepared import all_rows, row_by_key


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
        latest = f"{published} ORDER BY number DESC LIMIT 1"
        return next(iter(all_rows(cls, latest, timezone.now(), without=("content",))), None)

    @classmethod
    def numbered(cls, number: int) -> "PolicyVersion":
        return row_by_key(cls, number, without=("content",))

    @cached_property
    def policy(self) -> Policy:
        if "content" in self.get_deferred_fields():
            return _policy_of(self.number, self.published_at)
        return Policy.stored(self.content)


@lru_cache(maxsize=32)
def _policy_of(number: int, _published_at: datetime) -> Policy:
    """Every case reads its policy, and a version never changes, so each is read once.

    After a restore a number may be given out again, but not with the same time.
    """
    return row_by_key(PolicyVersion, number).policy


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
