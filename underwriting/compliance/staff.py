"""Changing what a member of staff may do. Admin, `add_user` and single sign-on all come here."""

from collections.abc import Iterable
from decimal import Decimal

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied
from django.db import transaction

from underwriting.cases.leavers import free_cases_of
from underwriting.lending.money import dollars
from underwriting.models import EventKind, Role, User
from underwriting.record.chain import log_installation_event

AUTHORITY = ("roles", "lending_limit", "is_active", "is_staff")
NOT_YOUR_OWN = "Nobody changes their own roles or lending limit. Ask a colleague."


@transaction.atomic
def set_authority(
    user: User,
    *,
    actor: str,
    roles: Iterable[str] | None = None,
    lending_limit: Decimal | int | None = None,
    is_active: bool | None = None,
    reason: str = "",
) -> str:
    """Changes what is given, on a saved user. Returns what became of their cases, if anything."""
    stored = User.objects.select_for_update().get(pk=user.pk)
    before = _in_words(stored)
    if roles is not None:
        wanted = set(map(Role, roles))
        stored.roles = [role.value for role in Role if role in wanted]
    if lending_limit is not None:
        if lending_limit < 0:
            raise ValueError("A lending limit cannot be negative.")
        stored.lending_limit = Decimal(lending_limit)
    if is_active is not None:
        stored.is_active = is_active
    stored.is_staff = stored.is_superuser or Role.COMPLIANCE in stored.roles

    after = _in_words(stored)
    if after != before and actor == stored.username:
        raise PermissionDenied(NOT_YOUR_OWN)
    stored.save(update_fields=AUTHORITY)
    user.refresh_from_db(fields=AUTHORITY)
    if after["active"] != before["active"]:
        _end_sessions(stored)
    about_cases = free_cases_of(stored, actor=actor)
    if after != before:
        data = {"user": stored.username, "before": before, "after": after}
        log_installation_event(EventKind.ROLES_CHANGED, actor=actor, reason=reason, data=data)
    return about_cases


def _end_sessions(user: User) -> None:
    """On reactivation too, for a sign-in that was under way as the person was deactivated."""
    theirs = [
        s.pk for s in Session.objects.all() if s.get_decoded().get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=theirs).delete()


def _in_words(user: User) -> dict[str, str | bool]:
    return {
        "roles": ", ".join(sorted(user.roles)),
        "lending_limit": dollars(user.lending_limit),
        "active": user.is_active,
    }
