"""Which messages to send an endpoint next, and what its answers mean for the rest.

A message is tried, ever more slowly, until it is acknowledged. One that the endpoint keeps
refusing holds up no other. An endpoint that refuses everything is sent one message at a time, and
its whole backlog as soon as it takes one.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from underwriting.models import StatusChange, WebhookEndpoint, WebhookMessage
from underwriting.plumbing.prepared import execute
from underwriting.plumbing.services import CallFailed
from underwriting.webhooks.changes import Event, events_of

BATCH = 32
LEASE = timedelta(seconds=20)  # if a worker dies, its messages are sent again after this
LONGEST_BACK_OFF = timedelta(minutes=5)
DOWN_AFTER_FAILURES = 8
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=1), timedelta(seconds=10)

_CLAIM = """
UPDATE webhook_messages SET due_at = now() + %s WHERE id = ANY (ARRAY(
    SELECT id FROM webhook_messages WHERE endpoint_id = %s AND due_at <= now()
    ORDER BY due_at, id LIMIT %s FOR UPDATE SKIP LOCKED))
RETURNING change_id
"""
_BACK_OFF = """
UPDATE webhook_messages SET
    due_at = now() + least(interval '1 second' * 2 ^ least(failures, 20), %s),
    failures = failures + 1, first_failed_at = coalesce(first_failed_at, %s)
WHERE endpoint_id = %s AND change_id = ANY (%s)
"""


class Gone(CallFailed):
    """The endpoint asked, with a 410, to be sent no more."""


class Batch(NamedTuple):
    endpoint: WebhookEndpoint
    events: list[Event]  # the oldest first


def endpoints_with_work() -> list[int]:
    due = WebhookMessage.objects.filter(endpoint=OuterRef("pk"), due_at__lte=timezone.now())
    return list(_listening().filter(Exists(due)).values_list("pk", flat=True))


def claim(endpoint_id: int) -> Batch | None:
    if not (endpoint := _listening().filter(pk=endpoint_id).first()):
        return None
    most = 1 if endpoint.failures >= DOWN_AFTER_FAILURES else BATCH
    if not (ids := [change_id for (change_id,) in execute(_CLAIM, LEASE, endpoint_id, most)]):
        return None
    return Batch(endpoint, events_of(StatusChange.objects.filter(pk__in=ids).order_by("position")))


@transaction.atomic
def settle(endpoint_id: int, results: Mapping[str, CallFailed | None]) -> None:
    """`results` has, by each event's id, why it failed, or None if it was acknowledged."""
    locked = WebhookEndpoint.objects.select_for_update(no_key=True)
    if not (endpoint := locked.filter(pk=endpoint_id).first()):
        return
    now = timezone.now()
    failed = {event_id: failure for event_id, failure in results.items() if failure}
    if delivered := results.keys() - failed.keys():
        endpoint.backlog.filter(change__in=delivered).delete()
        if endpoint.failing_since:
            # Not those that failed while others went through: the fault there is their own.
            held_up = endpoint.backlog.filter(first_failed_at__gte=endpoint.failing_since)
            held_up.filter(due_at__gt=now).update(due_at=now)
        endpoint.last_delivered_at, endpoint.failures, endpoint.failing_since = now, 0, None
    if failed:
        execute(_BACK_OFF, LONGEST_BACK_OFF, now, endpoint_id, list(failed))
        _note_failures(endpoint, list(failed.values()), now)
    endpoint.save()


def _note_failures(endpoint: WebhookEndpoint, failures: list[CallFailed], now: datetime) -> None:
    endpoint.last_error, endpoint.last_error_at = str(failures[-1]), now
    endpoint.failures += len(failures)
    endpoint.failing_since = endpoint.failing_since or now
    endpoint.gone |= any(isinstance(failure, Gone) for failure in failures)
    pause = timedelta(seconds=max(failure.retry_after_seconds for failure in failures))
    if endpoint.failures >= DOWN_AFTER_FAILURES:
        pause = max(pause, SHORTEST_PAUSE, min((now - endpoint.failing_since) / 10, LONGEST_PAUSE))
    # Another worker may just have been asked for a longer pause.
    endpoint.paused_until = max(now + pause, endpoint.paused_until or now)


def _listening() -> QuerySet[WebhookEndpoint]:
    not_paused = Q(paused_until=None) | Q(paused_until__lte=timezone.now())
    return WebhookEndpoint.objects.filter(not_paused, gone=False)
