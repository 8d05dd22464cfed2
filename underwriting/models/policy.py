"""Published lending policy."""

from functools import cached_property

from django.db import models
from django.utils import timezone

from underwriting.lending.policy import Policy


class PolicyVersion(models.Model):
    """Immutable. The one in force is the last to have taken effect."""

    number = models.PositiveIntegerField(primary_key=True)
    content = models.JSONField()
    source = models.TextField()
    note = models.TextField(default="")
    author = models.TextField()
    published_by = models.TextField()
    published_at = models.DateTimeField(default=timezone.now)
    effective_at = models.DateTimeField(unique=True)
    applies_to_open_cases = models.BooleanField(default=False)

    class Meta:
        db_table = "agent_policy_versions"

    def __str__(self) -> str:
        return f"Policy version {self.number}"

    @cached_property
    def policy(self) -> Policy:
        return Policy.model_validate(self.content)
