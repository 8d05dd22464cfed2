"""Endpoints' secrets, and the signatures of the Standard Webhooks specification.

Whoever has a secret can tell the lender that a loan was approved, so a copy of the database must
not give it away. It is encrypted under the audit keys, which an installation keeps for good.
"""

import secrets
from base64 import b64encode, urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils import timezone
from django.utils.crypto import salted_hmac
from standardwebhooks.webhooks import Webhook

from underwriting.models import WebhookEndpoint
from underwriting.plumbing.services import CallFailed


def new_secret() -> str:
    return f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"


def encrypted(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def signed_headers(endpoint: WebhookEndpoint, message_id: str, body: str) -> dict[str, str]:
    """Raises CallFailed if this process cannot read the secret."""
    now, readable = timezone.now(), [_decrypted(endpoint.secret)]
    if not readable[0]:
        raise CallFailed("Its secret is under an audit key that the worker lacks")
    if endpoint.former_secret_until and now < endpoint.former_secret_until:
        readable.append(_decrypted(endpoint.former_secret))
    signatures = (Webhook(secret).sign(message_id, now, body) for secret in readable if secret)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }


def _decrypted(stored: str) -> str | None:
    try:
        return _cipher().decrypt(stored).decode()
    except InvalidToken:
        return None


def _cipher() -> MultiFernet:
    keys = (
        salted_hmac("webhook secrets", "", key, algorithm="sha256") for key in settings.AUDIT_KEYS
    )
    return MultiFernet([Fernet(urlsafe_b64encode(key.digest())) for key in keys])
