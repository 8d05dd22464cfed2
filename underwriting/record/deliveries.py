"""Deliveries: rows that ask for a case's workflow to be started or woken.

Each is saved in the same transaction as the change that calls for it, so a crash cannot lose it.
"""

from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from underwriting.models import Case, Lane
from underwriting.plumbing.prepared import execute

CHANNEL = "deliveries"
WAKE = "wake"  # the Signal's content when no command is behind it
MOST_WOKEN_AT_ONCE = 20_000  # keeps the statement within its time limit; later sweeps do the rest
# A burst from the API must not slow people down, so its cases wait for a slot as imported ones do.
# But an applicant may be waiting, so they stand in line as if they had come this much earlier.
AHEAD_OF_IMPORTS = timedelta(days=30)

# Picks the deliveries to send now. Each is sent again, at growing intervals, until the workflow has
# acted and removed it. Bulk work (lane 2) must not slow people down, so only a few such cases hold
# a slot at once. A stuck case loses its slot after five minutes. The advisory lock stops two
# workers from giving out the same free slot. The commit need not be durable, because a lost claim
# is simply made again.
_CLAIM = """
SET LOCAL synchronous_commit = off;
SELECT pg_advisory_xact_lock(hashtext('claim deliveries'));
WITH under_way AS (
    SELECT case_id FROM deliveries
    WHERE (lane < 2 OR attempts > 0) AND (attempts = 0 OR due_at <= now())
    ORDER BY lane, due_at LIMIT 200 FOR UPDATE SKIP LOCKED
), next_in_line AS (
    SELECT case_id FROM deliveries WHERE lane = 2 AND attempts = 0 AND due_at <= now() - %(waited)s
    ORDER BY due_at
    LIMIT least(%(most)s, greatest(0, %(slots)s - (
        SELECT count(*) FROM deliveries WHERE attempts > 0 AND slot_until > now())))
    FOR UPDATE SKIP LOCKED
)
UPDATE deliveries SET
    attempts = attempts + 1,
    due_at = now() + interval '1 second' * least(
        CASE lane WHEN 0 THEN 2 ELSE 5 END * 2 ^ least(attempts, 5), 20),
    slot_until = CASE WHEN lane = 2 THEN coalesce(slot_until, now() + interval '5 minutes') END
WHERE case_id = ANY (ARRAY(TABLE under_way UNION ALL TABLE next_in_line))
RETURNING lane, case_id, signal, attempts
"""


class Claimed(NamedTuple):
    lane: int
    case_id: str
    signal: str
    attempts: int


class Imports(Enum):
    """How many imported cases one claim may start. A mass wake-up counts as an import."""

    NONE = auto()
    ONE = auto()
    ALL_THAT_FIT = auto()  # in the free slots


def claim_due(imports: Imports = Imports.ALL_THAT_FIT) -> list[Claimed]:
    """The most urgent first."""
    limits: dict[str, Any] = {
        "slots": settings.BULK_SLOTS,
        "most": 1 if imports is Imports.ONE else None,
        # Only the API's cases seem to have waited this long.
        "waited": AHEAD_OF_IMPORTS if imports is Imports.NONE else timedelta(0),
    }
    with connection.cursor() as cursor:
        cursor.execute(_CLAIM, limits)
        return sorted(Claimed(*row) for row in cursor.set_result(-1).fetchall())


def notify() -> None:
    """Rouses the dispatchers when this transaction commits."""
    execute(f"NOTIFY {CHANNEL}")


def send(
    case_id: str,
    lane: Lane,
    signal: str = WAKE,
    at: datetime | None = None,
    not_before: datetime | None = None,
) -> None:
    """Replaces the case's delivery, if it has one, and so frees its slot.

    `wake_in_bulk` may bring it forward from `at`, but only as far as `not_before`.
    """
    execute(
        "INSERT INTO deliveries (case_id, lane, signal, due_at, not_before, attempts)"
        " VALUES (%s, %s, %s, %s, %s, 0) ON CONFLICT (case_id) DO UPDATE SET"
        " lane = excluded.lane, signal = excluded.signal, due_at = excluded.due_at,"
        " not_before = excluded.not_before, attempts = 0, slot_until = NULL"
        f" RETURNING pg_notify('{CHANNEL}', '')",
        *(case_id, int(lane), signal, at or timezone.now(), not_before),
    )


def wake_in_bulk(cases: QuerySet[Case]) -> None:
    """Puts the cases in line now. Deliveries that are already under way are left alone."""
    ids, parameters = cases.values("id").query.sql_with_params()
    with connection.cursor() as cursor:
        # Skipping locked cases cannot deadlock, and such a case is being worked on anyway.
        cursor.execute(
            "INSERT INTO deliveries (case_id, lane, signal, due_at, attempts)"
            f" SELECT id, 2, '{WAKE}', now(), 0 FROM agent_runs WHERE id IN ({ids})"
            " AND NOT EXISTS (SELECT FROM deliveries WHERE case_id = id"
            "  AND (lane < 2 OR attempts > 0 OR due_at <= greatest(now(), not_before)))"
            f" LIMIT {MOST_WOKEN_AT_ONCE} FOR SHARE SKIP LOCKED"
            " ON CONFLICT (case_id) DO UPDATE SET due_at = greatest(now(), deliveries.not_before)"
            " WHERE deliveries.lane = 2 AND deliveries.attempts = 0",
            parameters,
        )
        if cursor.rowcount:
            notify()


def postpone(case_id: str) -> None:
    """The workflow has begun its calls, so it needs no reminder soon. The case keeps its slot."""
    execute(
        "UPDATE deliveries SET due_at = now() + interval '1 minute'"
        " WHERE case_id = %s AND attempts > 0",
        case_id,
    )


def done(case_id: str) -> None:
    """The workflow has acted. If that frees a slot, the next case in line may start."""
    execute(
        "WITH gone AS (DELETE FROM deliveries WHERE case_id = %s RETURNING slot_until)"
        f" SELECT pg_notify('{CHANNEL}', '') FROM gone WHERE slot_until IS NOT NULL",
        case_id,
    )
