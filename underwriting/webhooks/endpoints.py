"""What an operator does with endpoints. Each change is in the audit trail."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import httpx2
from django.db import connection, transaction
from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from underwriting.models import EventKind, StatusChange, WebhookEndpoint
from underwriting.plumbing.prepared import execute
from underwriting.plumbing.services import is_private_enough
from underwriting.record.chain import log_installation_event
from underwriting.webhooks.changes import CHANNEL, LOCK, publish
from underwriting.webhooks.signing import encrypted, new_secret

BOTH_SECRETS_SIGN_FOR = timedelta(hours=24)


class InvalidEndpoint(Exception):
    pass


@dataclass(frozen=True)
class Backlog:
    endpoint: WebhookEndpoint
    messages: int
    oldest_at: datetime | None


def backlogs() -> list[Backlog]:
    counted = WebhookEndpoint.objects.annotate(
        messages=Count("backlog"), oldest_at=Min("backlog__queued_at")
    )
    return [Backlog(each, each.messages, each.oldest_at) for each in counted.order_by("id")]


def add(url: str, *, actor: str) -> str:
    """Returns the secret. The endpoint is told of changes from now on."""
    _check(url)
    _publish_all()
    with transaction.atomic():
        secret = new_secret()
        endpoint, is_new = WebhookEndpoint.objects.get_or_create(
            url=url, defaults={"secret": encrypted(secret)}
        )
        if not is_new:
            raise InvalidEndpoint(
                f"That is already endpoint {endpoint.pk}. "
                f"For a new secret, run `webhook rotate {endpoint.pk}`."
            )
        _log(f"Added webhook endpoint {endpoint}.", actor)
    return secret


@transaction.atomic
def rotate(endpoint: WebhookEndpoint, *, actor: str) -> str:
    """Returns the new secret."""
    secret = new_secret()
    endpoint.refresh_from_db(from_queryset=WebhookEndpoint.objects.select_for_update(no_key=True))
    endpoint.former_secret, endpoint.secret = endpoint.secret, encrypted(secret)
    endpoint.former_secret_until = timezone.now() + BOTH_SECRETS_SIGN_FOR
    endpoint.save(update_fields=["secret", "former_secret", "former_secret_until"])
    _log(f"Gave webhook endpoint {endpoint} a new secret.", actor)
    return secret


@transaction.atomic
def remove(endpoint: WebhookEndpoint, *, actor: str) -> int:
    """Returns how many messages it had yet to acknowledge."""
    execute(LOCK)  # or the publisher could queue one more for it
    dropped, _ = endpoint.backlog.all().delete()
    said = f"Removed webhook endpoint {endpoint}, with {dropped:,} undelivered."
    endpoint.delete()
    _log(said, actor)
    return dropped


def resend(endpoint: WebhookEndpoint, changes: QuerySet[StatusChange], *, actor: str) -> int:
    """Sends those changes again, and the backlog now. Returns how many messages wait."""
    _publish_all()
    chosen, parameters = changes.values("id").query.sql_with_params()
    with transaction.atomic(), connection.cursor() as cursor:
        WebhookEndpoint.objects.filter(pk=endpoint.pk).update(
            gone=False, paused_until=None, failures=0
        )
        endpoint.backlog.update(due_at=timezone.now())
        cursor.execute(
            "INSERT INTO webhook_messages (endpoint_id, change_id, queued_at, due_at, failures)"
            " SELECT %s, id, now(), now(), 0 FROM status_changes"
            f" WHERE id IN ({chosen}) AND position IS NOT NULL ORDER BY position"
            " ON CONFLICT DO NOTHING",
            [endpoint.pk, *parameters],
        )
        cursor.execute(f"NOTIFY {CHANNEL}")
        waiting = endpoint.backlog.count()
        _log(f"Had {waiting:,} sent again to webhook endpoint {endpoint}.", actor)
    return waiting


def _check(url: str) -> None:
    try:
        address = httpx2.URL(url)
        is_usable = address.host and 0 < (address.port or 1) < 2**16 and is_private_enough(url)
    except (httpx2.InvalidURL, ValueError):
        is_usable = False
    if not is_usable or url.split() != [url]:
        raise InvalidEndpoint(
            "Give an https:// address with no password in it (http:// only to localhost)."
        )


def _publish_all() -> None:
    while publish():
        pass


def _log(said: str, actor: str) -> None:
    log_installation_event(EventKind.SETTING_CHANGED, actor=actor, reason=said)
