import json
import threading
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from tests.support.cases import assessed, eventually, take_in
from tests.support.commands import manage
from tests.support.database import sql
from tests.support.receiver import Receiver
from tests.support.worker import running_in_a_thread
from underwriting.models import WebhookEndpoint, WebhookMessage
from underwriting.plumbing.services import CallFailed
from underwriting.webhooks import changes, outbox
from workflows.webhook_sender import WebhookSender

pytestmark = pytest.mark.usefixtures("transactional_db", "policy")


def sending():
    """The worker's sender alone, with no Temporal."""
    return running_in_a_thread(WebhookSender().run())


def endpoint_where(**state):
    return eventually(WebhookEndpoint.objects.filter(**state).first, state)


def backlog_empties():
    eventually(lambda: not WebhookMessage.objects.exists(), "the backlog to empty")


def test_each_change_arrives_signed_in_order_and_with_no_personal_data(receiver):
    with sending():
        assessed(reference="H-1")
        receiver.hears("H-1", "awaiting_review")
        backlog_empties()
    first, second, third = (each["sequence"] for each in receiver.about("H-1"))
    assert 1 == first < second < third
    headers, body = receiver.tries[-1]
    event = json.loads(body)
    assert event == {
        "id": headers["webhook-id"],
        "type": "case.awaiting_review",
        "timestamp": event["timestamp"],
        "data": {
            "reference": "H-1",
            "status": "awaiting_review",
            "outcome": None,
            "sequence": third,
        },
    }
    with pytest.raises(WebhookVerificationError):
        Webhook(receiver.secret).verify(body.replace("H-1", "H-2"), headers)
    assert receiver.secret[6:] not in str(sql("TABLE webhook_endpoints"))


def test_a_redirect_is_not_followed_and_the_retry_has_the_same_id(receiver):
    with Receiver().serving() as elsewhere, sending():
        replies = iter([(307, {"Location": elsewhere.url}), (200, {})])
        receiver.answer = lambda event: next(replies)
        take_in(reference="H-1")
        receiver.hears("H-1", "queued")
    (first, body), (second, same_body) = receiver.tries
    assert (first["webhook-id"], body, elsewhere.tries) == (second["webhook-id"], same_body, [])
    assert "answered 307" in manage("webhook", "list")


def test_after_an_outage_the_backlog_follows_at_once(receiver, client, engineer, settings):
    receiver.answer = lambda event: (503, {})
    for number in range(10):
        take_in(reference=f"H-{number}")
    with sending():
        endpoint_where(failures__gte=10)
    in_days = timezone.now() + timedelta(days=3)
    assert WebhookMessage.objects.filter(failures__gt=0).update(due_at=in_days) == 10

    client.force_login(engineer)
    settings.METRICS_TOKEN = "m" * 32
    page = client.get("/operations/").text
    metrics = client.get("/metrics", headers={"Authorization": f"Bearer {'m' * 32}"}).text
    number = WebhookEndpoint.objects.get().pk
    assert all(words in page for words in ("is failing", "10 events waiting", "answered 503"))
    assert f'underwriting_webhook_backlog{{endpoint="{number}"}} 10.0' in metrics
    assert 'error="The endpoint answered 503"' in metrics

    receiver.answer = lambda event: (200, {})
    with sending():
        take_in(reference="NEW")
        backlog_empties()
    assert len({event["id"] for event in receiver.events}) == 11


def test_an_endpoint_that_is_down_is_sent_one_at_a_time_and_retry_after_is_honoured(receiver):
    receiver.answer = lambda event: (429, {"Retry-After": 600})
    for number in range(10):
        take_in(reference=f"H-{number}")
    with sending():
        endpoint = endpoint_where(paused_until__gt=timezone.now() + timedelta(seconds=590))
    WebhookMessage.objects.update(due_at=timezone.now())
    assert outbox.claim(endpoint.pk) is None
    in_flight = WebhookMessage.objects.first().change_id
    outbox.settle(endpoint.pk, {in_flight: CallFailed("Another worker's try timed out")})
    assert WebhookEndpoint.objects.get().paused_until >= endpoint.paused_until
    WebhookEndpoint.objects.update(paused_until=None)
    assert len(outbox.claim(endpoint.pk).events) == 1


def test_an_event_that_is_always_refused_holds_up_no_other(receiver):
    receiver.answer = lambda event: (500 if event["data"]["reference"] == "BAD" else 200, {})
    with sending():
        take_in(reference="BAD")
        endpoint_where(failures__gt=0)
        take_in(reference="GOOD")
        receiver.hears("GOOD", "queued")
        eventually(lambda: WebhookMessage.objects.count() == 1)
    assert WebhookMessage.objects.get().change.case.reference == "BAD"


def test_a_hung_endpoint_delays_no_other(receiver):
    released = threading.Event()
    with Receiver().serving() as hung, sending():
        hung.secret = manage("webhook", "add", hung.url).strip()
        hung.answer = lambda event: released.wait(60) and (200, {})
        take_in(reference="H-1")
        eventually(lambda: hung.tries)
        assessed(reference="H-2")
        receiver.hears("H-2", "awaiting_review")
        assert (len(hung.tries), hung.events) == (1, [])
        released.set()
        hung.hears("H-2", "awaiting_review")


def test_what_a_dead_worker_had_claimed_is_sent_when_its_lease_ends(receiver):
    take_in(reference="H-1")
    changes.publish()
    endpoint = WebhookEndpoint.objects.get()
    assert outbox.claim(endpoint.pk)
    assert outbox.claim(endpoint.pk) is None
    sql("UPDATE webhook_messages SET due_at = due_at - %s", [outbox.LEASE])
    with sending():
        receiver.hears("H-1", "queued")


def test_410_stops_an_endpoint_until_resend_which_also_replays(receiver):
    with sending():
        take_in(reference="H-1")
        receiver.hears("H-1", "queued")
        receiver.answer = lambda event: (410, {})
        take_in(reference="H-2")
        endpoint = endpoint_where(gone=True)
        WebhookMessage.objects.update(due_at=timezone.now())
        assert outbox.claim(endpoint.pk) is None
        receiver.answer = lambda event: (200, {})
        assert "2 to send" in manage("webhook", "resend")
        backlog_empties()
        assert "1 to send" in manage("webhook", "resend", receiver.url, "--reference", "H-2")
        backlog_empties()
        assert "0 to send" in manage("webhook", "resend", endpoint.pk, "--since", "2999-01-01")
    assert (len(receiver.events), len({event["id"] for event in receiver.events})) == (4, 2)


def test_after_a_rotation_both_secrets_sign_for_a_day(receiver):
    old, receiver.secret = receiver.secret, manage("webhook", "rotate", receiver.url).strip()
    with sending():
        take_in(reference="H-1")
        receiver.hears("H-1", "queued")
        WebhookEndpoint.objects.update(former_secret_until=timezone.now())
        take_in(reference="H-2")
        receiver.hears("H-2", "queued")
    (headers, body), (later_headers, later_body) = receiver.tries
    assert Webhook(old).verify(body, headers)["data"]["reference"] == "H-1"
    with pytest.raises(WebhookVerificationError):
        Webhook(old).verify(later_body, later_headers)


def test_a_secret_outlives_a_new_audit_key(receiver, settings):
    settings.AUDIT_KEYS = ["a-newer-key-" + "0123456789" * 4, *settings.AUDIT_KEYS]
    with sending():
        take_in(reference="H-1")
        receiver.hears("H-1", "queued")


def test_an_endpoint_hears_only_from_its_adding_to_its_removal():
    take_in(reference="BEFORE")
    with Receiver().serving() as receiver:
        manage("webhook", "add", receiver.url)
        with pytest.raises(CommandError, match="already"):
            manage("webhook", "add", receiver.url)
        take_in(reference="DURING")
        changes.publish()
        assert WebhookMessage.objects.get().change.case.reference == "DURING"
        assert "1 undelivered" in manage("webhook", "remove", receiver.url)
    assert manage("webhook", "list") == "There are no endpoints.\n"


@pytest.mark.parametrize(
    "url",
    [
        *("http://lender.invalid/", "https://me:pw@lender.invalid/", "lender.invalid", "https://"),
        *("ftp://localhost/", "https://lender.invalid:99999/", "https://[", "https://a b/"),
    ],
)
def test_an_unsafe_or_malformed_address_is_refused(url):
    with pytest.raises(CommandError, match="https://"):
        manage("webhook", "add", url)
    assert not WebhookEndpoint.objects.exists()
