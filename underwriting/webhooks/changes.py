"""Putting committed status changes in one order, for the API's cursor and for the endpoints.

A number taken inside the case's transaction would not do: a reader could pass it before a slow
transaction had committed, and so skip that change. So changes are numbered afterwards, by one
publisher at a time.
"""

from datetime import datetime

from django.db import connection
from django.db.models import QuerySet
from pydantic import BaseModel, Field

from underwriting.models import Outcome, Status, StatusChange

CHANNEL = "status_changes"  # a trigger notifies it, if there is any endpoint
LOCK = "SELECT pg_advisory_xact_lock(hashtext('publish status changes'))"
AT_ONCE = 2000

# Positions follow the clock, so a cursor from before a restored backup still skips nothing. Each
# is looked up in a JSON object: with old statistics, a join would compare every pair of changes.
_PUBLISH = f"""
{LOCK};
WITH waiting AS (
    SELECT id, at, sequence FROM status_changes WHERE position IS NULL
    ORDER BY at, sequence LIMIT {AT_ONCE}
), numbered AS (
    SELECT id, row_number() OVER (ORDER BY at, sequence) + greatest(
        (SELECT max(position) FROM status_changes WHERE position IS NOT NULL),
        (extract(epoch FROM now()) * 1000000)::bigint) AS position
    FROM waiting
), published AS (
    UPDATE status_changes
    SET position = ((SELECT jsonb_object_agg(id, position) FROM numbered) ->> id::text)::bigint
    WHERE id = ANY (ARRAY(SELECT id FROM waiting))
    RETURNING id, position
), queued AS (
    INSERT INTO webhook_messages (endpoint_id, change_id, queued_at, due_at, failures)
    SELECT endpoint.id, published.id, now(), now(), 0 FROM published, webhook_endpoints endpoint
    ORDER BY published.position
)
SELECT count(*) FROM published
"""


class EventData(BaseModel):
    reference: str
    status: Status
    outcome: Outcome | None = Field(description="Given once the status is `completed`.")
    sequence: int = Field(description="Rises, with gaps, in each case. The highest is the latest.")


class Event(BaseModel):
    """A change of a case's status. It holds no personal data."""

    id: str = Field(description="The same as the `webhook-id` header.")
    type: str = Field(description="`case.` and the new status.", examples=["case.completed"])
    timestamp: datetime
    data: EventData


def publish() -> bool:
    """Numbers some changes and queues them for every endpoint. Returns whether more may wait."""
    with connection.cursor() as cursor:
        cursor.execute(_PUBLISH)
        return bool(cursor.set_result(-1).fetchone()[0] == AT_ONCE)


def published() -> QuerySet[StatusChange]:
    return StatusChange.objects.filter(position__isnull=False).order_by("position")


def events_of(changes: QuerySet[StatusChange]) -> list[Event]:
    wanted = ("id", "at", "status", "sequence", "case__reference", "case__outcome")
    return [
        Event(
            id=change_id,
            type=f"case.{status}",
            timestamp=at,
            data=EventData(
                reference=reference,
                status=Status(status),
                # A completed case never changes, so its outcome now was its outcome then.
                outcome=Outcome(outcome) if status == Status.COMPLETED else None,
                sequence=sequence,
            ),
        )
        for change_id, at, status, sequence, reference, outcome in changes.values_list(*wanted)
    ]
