"""Making, recognising and revoking the API's tokens. Only a token's digest is stored."""

import re
import secrets
from datetime import timedelta
from hashlib import sha256

from django.db import transaction
from django.utils import timezone

from underwriting.models import ApiToken, EventKind
from underwriting.plumbing.prepared import first_row
from underwriting.record.chain import log_installation_event

NAME = re.compile(r"\w[\w.@+ -]{0,63}(?<! )")
USE_NOTED_EVERY = timedelta(minutes=1)  # which spares most requests a write


def new_token() -> str:
    return f"uw_{secrets.token_hex(32)}"


def digest_of(token: str) -> str:
    """A token is 256 random bits, so unlike a password it needs no salt and no slow hash."""
    return sha256(token.encode()).hexdigest()


@transaction.atomic
def add_token(name: str, token: str, *, read_only: bool = False, actor: str) -> None:
    ApiToken.objects.create(name=name, digest=digest_of(token), read_only=read_only)
    said = f"Made {'a read-only' if read_only else 'an'} API token for {name}."
    log_installation_event(EventKind.SETTING_CHANGED, actor=actor, reason=said)


@transaction.atomic
def revoke_tokens(name: str, *, keep_newest: bool = False, actor: str) -> int:
    """Returns how many were revoked."""
    newest_first = ApiToken.objects.live().filter(name=name).order_by("-id").values("id")
    chosen = ApiToken.objects.filter(pk__in=newest_first[int(keep_newest) :])
    if revoked := chosen.update(revoked_at=timezone.now()):
        said = f"Revoked {'all but the newest' if keep_newest else 'every'} API token of {name}."
        log_installation_event(EventKind.SETTING_CHANGED, actor=actor, reason=said)
    return revoked


def recognise(token: str) -> ApiToken | None:
    """Never cached, so a revocation holds from the next request."""
    found = first_row(ApiToken, "WHERE digest = %s AND revoked_at IS NULL", digest_of(token))
    if not found:
        return None
    now = timezone.now()
    if not found.last_used_at or now - found.last_used_at > USE_NOTED_EVERY:
        ApiToken.objects.filter(pk=found.pk).update(last_used_at=now)
    return found
