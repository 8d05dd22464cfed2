"""Publishing policy versions, and which one a case is assessed under."""

import tomllib
from datetime import datetime
from decimal import Decimal

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone
from pydantic import ValidationError

from underwriting import rows
from underwriting.audit.chain import log_installation_event
from underwriting.lending.policy import Policy
from underwriting.lending.values import problems
from underwriting.models import Act, PolicyVersion


class NoPolicy(Exception):
    """There is no valid policy to assess under. The message says why."""


class InvalidPolicy(Exception):
    pass


def parse_policy(toml: str) -> Policy:
    try:
        return Policy.model_validate(tomllib.loads(toml, parse_float=Decimal))
    except tomllib.TOMLDecodeError as error:
        raise InvalidPolicy(f"not valid TOML: {error}") from error
    except ValidationError as error:
        raise InvalidPolicy("; ".join(problems(error))) from error


def current_version() -> PolicyVersion:
    """Never cached, so a new version needs no restart. Raises NoPolicy."""
    found = rows.select(
        PolicyVersion, "effective_at <= %s ORDER BY effective_at DESC LIMIT 1", timezone.now()
    )
    if not found:
        raise NoPolicy("No policy has been published.")
    return found[0]


def recalled_versions() -> set[int]:
    """The versions that a later one, published as applying to open cases, has replaced."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT number FROM agent_policy_versions WHERE effective_at < ("
            " SELECT max(effective_at) FROM agent_policy_versions"
            " WHERE applies_to_open_cases AND effective_at <= %s)",
            [timezone.now()],
        )
        return {number for (number,) in cursor.fetchall()}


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
) -> PolicyVersion:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('publish policy'))")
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
    )
    log_installation_event(
        Act.POLICY_PUBLISHED,
        actor=published_by,
        reason=note,
        covers=[version],
        data={"version": version.number, "source": source},
    )
    return version
