"""Staff, their roles and their lending authority."""

from django.contrib.auth.models import AbstractUser
from django.contrib.postgres.fields import ArrayField
from django.db import models


class Role(models.TextChoices):
    UNDERWRITER = "underwriter"
    SUPERVISOR = "supervisor"
    COMPLIANCE = "compliance"
    ENGINEER = "engineer"


DECIDERS = (Role.UNDERWRITER, Role.SUPERVISOR)


class User(AbstractUser):
    """Authority comes from roles alone: being a superuser grants none over a loan."""

    roles = ArrayField(models.CharField(choices=Role), default=list, blank=True)
    lending_limit = models.DecimalField(
        max_digits=14,
        decimal_places=2,
        default=0,
        help_text="The largest loan that this person may approve or countersign.",
    )

    def has_role(self, *roles: Role) -> bool:
        return self.is_active and any(role in self.roles for role in roles)
