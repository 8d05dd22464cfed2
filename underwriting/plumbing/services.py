"""Calling outside services safely: checking addresses, limiting time, and reading replies."""

import asyncio
import json
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from decimal import Decimal
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

if TYPE_CHECKING:
    import httpx2

LONGEST_RETRY_AFTER_SECONDS = 3600
SHARE_OF_TIME_LIMIT = 0.8  # the rest is for queueing and the database


class CallFailed(Exception):
    """A call to an outside service failed.

    The message is stored and shown to staff, so it must not quote what the service wrote.
    """

    def __init__(self, cause: str, *, retry: bool = True, retry_after_seconds: float = 0) -> None:
        super().__init__(cause)
        self.retry = retry
        self.retry_after_seconds = retry_after_seconds


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def is_private_enough(url: str) -> bool:
    """Whether the address uses https or is on this machine, and has no password in it.

    A password in an address would show in error messages.
    """
    parts = urlsplit(url)
    schemes = ("https", "http") if is_loopback(url) else ("https",)
    return parts.scheme in schemes and "@" not in parts.netloc


def check_address(url_setting: str) -> None:
    if not is_private_enough(getattr(settings, url_setting)):
        raise ImproperlyConfigured(
            f"UNDERWRITING_{url_setting} must be an https:// address with no password in it "
            "(http:// is allowed only to localhost)."
        )


def check_service(url_setting: str, secret_setting: str) -> None:
    """Anywhere but on this machine, a service needs https and a secret."""
    check_address(url_setting)
    url, secret = getattr(settings, url_setting), getattr(settings, secret_setting)
    if not re.fullmatch("[!-~]*" if is_loopback(url) else "[!-~]+", secret):
        raise ImproperlyConfigured(
            f"UNDERWRITING_{secret_setting} must be set, in ASCII with no spaces or line breaks."
        )


def http_client(
    url: str, headers: dict[str, str], transport: "httpx2.AsyncBaseTransport | None" = None
) -> "httpx2.AsyncClient":
    """For a provider of evidence. Use it inside `time_limit`."""
    import httpx2  # The settings import this module, and most processes call no provider.

    return httpx2.AsyncClient(
        base_url=url,
        # Uncompressed, so that the size limit is on what is held in memory.
        headers={"Accept-Encoding": "identity", **headers},
        timeout=httpx2.Timeout(None, connect=5),
        limits=httpx2.Limits(max_connections=None),
        follow_redirects=False,
        trust_env=not is_loopback(url),  # plain http must not leave by way of a proxy
        transport=transport,
        # Loading the certificate authorities is slow. For plain http, trust none.
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.startswith("http:") else True,
    )


@asynccontextmanager
async def time_limit(who: str) -> AsyncIterator[None]:
    """One limit for the whole exchange, which a reply that trickles in cannot outlast."""
    try:
        async with asyncio.timeout(settings.TOOL_TIMEOUT_SECONDS * SHARE_OF_TIME_LIMIT):
            yield
    except TimeoutError as error:
        raise CallFailed(f"{who} did not answer in time") from error


def refused(who: str, status: int, retry_after: object, detail: str = "") -> CallFailed:
    passing = status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    wait = seconds_to_wait(str(retry_after))
    return CallFailed(f"{who} answered {status}{detail}", retry=passing, retry_after_seconds=wait)


def seconds_to_wait(retry_after: str) -> float:
    """From a number of seconds or an HTTP date; anything else asks for no wait."""
    seconds = 0.0
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        seconds = float(retry_after)
    else:
        with suppress(ValueError, TypeError, OverflowError):
            seconds = (parsedate_to_datetime(retry_after) - timezone.now()).total_seconds()
    return min(max(seconds, 0), LONGEST_RETRY_AFTER_SECONDS)


async def read_object(who: str, chunks: AsyncIterator[bytes], most_bytes: int) -> dict[str, Any]:
    return object_in(who, await read_at_most(who, chunks, most_bytes))


async def read_at_most(who: str, chunks: AsyncIterator[bytes], most_bytes: int) -> bytes:
    """Stops reading as soon as the reply is too large."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > most_bytes:
            raise CallFailed(f"{who}'s reply was over {most_bytes // 1024} KiB", retry=False)
    return bytes(body)


def object_in(who: str, body: bytes) -> dict[str, Any]:
    if (found := parse_object(body)) is None:
        raise CallFailed(f"{who}'s reply was not a JSON object", retry=False)
    return found


def parse_object(text: str | bytes) -> dict[str, Any] | None:
    """Numbers with a fraction become Decimals, never floats."""
    try:
        found = json.loads(text, parse_float=Decimal, parse_constant=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
