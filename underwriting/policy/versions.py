"""Publishing policy versions, and which one a case is assessed under."""

import tomllib
from datetime import datetime
from decimal import Decimal
from importlib.resources import files
from typing import IO

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from pydantic import ValidationError

from underwriting.lending.policy import Policy
from underwriting.lending.values import problems
from underwriting.models import SYSTEM, DenialReason, EventKind, PolicyVersion
from underwriting.plumbing.prepared import execute
from underwriting.plumbing.toml import InvalidToml, read_toml
from underwriting.policy.errors import NoPolicy
from underwriting.policy.synced_table import TABLE, with_synced_limits
from underwriting.record.chain import log_installation_event

# Finds the versions whose open cases must be assessed again: those older than one that was
# published as applying to open cases. A version made from the synced table counts as the published
# one that it was made from. So the version in force is never recalled, and each case gets just one
# new round.
_RECALLED = """
SELECT number FROM agent_policy_versions WHERE coalesce(settings_from_id, number) < (
    SELECT max(number) FROM agent_policy_versions recall
    WHERE applies_to_open_cases AND effective_at <= %s AND NOT EXISTS (
        SELECT FROM agent_policy_versions WHERE settings_from_id IS NULL
        AND number > recall.number AND effective_at <= recall.effective_at))
"""


class InvalidPolicy(Exception):
    pass


def read_policy(file: IO[bytes]) -> Policy:
    try:
        return Policy.model_validate(read_toml(file))
    except InvalidToml as error:
        raise InvalidPolicy(f"it {error}") from error
    except ValidationError as error:
        raise InvalidPolicy("; ".join(problems(error))) from error


def check_reasons(policy: Policy) -> None:
    """Raises InvalidPolicy if a rule gives a reason that is not on compliance's list."""
    given = {name: row.reason for name, row in policy.rules.items() if row.reason}
    listed = sorted(DenialReason.objects.values_list("code", flat=True))
    if faults := [
        f"rules.{name}: there is no reason {code}"
        for name, code in given.items()
        if code not in listed
    ]:
        raise InvalidPolicy(
            f"{'; '.join(faults)}. Add it under Denial reasons, or use: {', '.join(listed)}"
        )


def current_version() -> PolicyVersion:
    """What a new case is assessed under. Never cached, so it needs no restart. Raises NoPolicy."""
    published = _published_or_fail()
    return _synced_version(published) if settings.POLICY_FROM_TABLE else published


def current_version_if_any() -> PolicyVersion | None:
    """None if no policy is published, or the synced table cannot be used."""
    try:
        return current_version()
    except NoPolicy:
        return None


def current_policy() -> Policy:
    """The content of `current_version`, found without recording a version. Raises NoPolicy."""
    policy = _published_or_fail().policy
    return with_synced_limits(policy) if settings.POLICY_FROM_TABLE else policy


def _published_or_fail() -> PolicyVersion:
    if (published := published_in_force()) is None:
        raise NoPolicy("No policy has been published.")
    return published


def published_in_force() -> PolicyVersion | None:
    return PolicyVersion.in_force()


def scheduled() -> list[PolicyVersion]:
    """The versions that are still to take effect, soonest first."""
    overtaken = published_versions().filter(
        number__gt=OuterRef("number"), effective_at__lte=OuterRef("effective_at")
    )
    to_come = published_versions().filter(~Exists(overtaken), effective_at__gt=timezone.now())
    return list(to_come.order_by("number"))


def published_versions() -> QuerySet[PolicyVersion]:
    """Leaves out the versions that were made from the synced table."""
    return PolicyVersion.objects.filter(settings_from=None)


def recalled_versions() -> set[int]:
    """The versions that a later one, published as applying to open cases, has replaced."""
    return {number for (number,) in execute(_RECALLED, timezone.now())}


def lock_versions() -> None:
    """Nobody else adds a version until this transaction ends."""
    execute("SELECT pg_advisory_xact_lock(hashtext('publish policy'))")


def _synced_version(published: PolicyVersion) -> PolicyVersion:
    policy = with_synced_limits(published.policy)
    same = PolicyVersion.objects.filter(settings_from=published, content=policy.as_json())
    if found := same.first():
        return found
    with transaction.atomic():
        lock_versions()
        if found := same.first():  # another worker was first
            return found
        return publish(
            policy,
            source=f"Limits from {TABLE}, the rest from version {published.number}",
            author=SYSTEM,
            published_by=SYSTEM,
            settings_from=published,
        )


@transaction.atomic
def publish(
    policy: Policy,
    *,
    source: str,
    author: str,
    published_by: str,
    note: str = "",
    effective_at: datetime | None = None,
    applies_to_open_cases: bool = False,
    settings_from: PolicyVersion | None = None,
) -> PolicyVersion:
    lock_versions()
    now = timezone.now()
    version = PolicyVersion.objects.create(
        number=PolicyVersion.objects.aggregate(last=Max("number", default=0))["last"] + 1,
        content=policy.as_json(),
        source=source,
        note=note,
        author=author,
        published_by=published_by,
        published_at=now,
        effective_at=max(effective_at or now, now),
        applies_to_open_cases=applies_to_open_cases,
        settings_from=settings_from,
    )
    log_installation_event(
        EventKind.POLICY_PUBLISHED,
        actor=published_by,
        reason=note,
        covers=[version],
        data={"version": version.number, "source": source},
    )
    return version


def starter_policy() -> Policy:
    toml = (files("underwriting.policy") / "starter.toml").read_text("utf-8")
    return Policy.model_validate(tomllib.loads(toml, parse_float=Decimal))
