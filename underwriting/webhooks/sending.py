"""Posting events to an endpoint."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from http import HTTPStatus

import httpx2

from underwriting.models import WebhookEndpoint
from underwriting.plumbing.services import CallFailed, is_loopback, read_at_most, refused
from underwriting.webhooks.changes import Event
from underwriting.webhooks.outbox import Batch, Gone
from underwriting.webhooks.signing import signed_headers

TIMEOUT_SECONDS = 15
CASES_AT_ONCE = 8
LONGEST_REPLY_BYTES = 64 * 1024
WHO = "The endpoint"


def client_for(endpoint: WebhookEndpoint) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        headers={"Content-Type": "application/json"},
        follow_redirects=False,
        timeout=None,  # `_post` limits the whole exchange, which the client cannot
        trust_env=not is_loopback(endpoint.url),  # plain http must not leave by way of a proxy
    )


async def send(client: httpx2.AsyncClient, batch: Batch) -> dict[str, CallFailed | None]:
    """By each event's id: why it failed, or None. One case's events go one after another."""
    by_case = defaultdict(list)
    for event in batch.events:
        by_case[event.data.reference].append(event)
    results: dict[str, CallFailed | None] = {}
    turns = asyncio.Semaphore(CASES_AT_ONCE)

    async def send_in_order(events: list[Event]) -> None:
        async with turns:
            failure = None
            for event in events:
                # After a failure the rest wait too, so that they arrive in order.
                results[event.id] = failure = failure or await _attempt(client, batch, event)

    await asyncio.gather(*map(send_in_order, by_case.values()))
    return results


async def _attempt(client: httpx2.AsyncClient, batch: Batch, event: Event) -> CallFailed | None:
    try:
        await _post(client, batch.endpoint, event)
    except CallFailed as failure:
        return failure
    except TimeoutError:
        return CallFailed(f"{WHO} gave no answer in {TIMEOUT_SECONDS} s")
    except httpx2.HTTPError as error:
        return CallFailed(f"{WHO} could not be reached: {type(error).__name__}")
    return None


async def _post(client: httpx2.AsyncClient, endpoint: WebhookEndpoint, event: Event) -> None:
    body = event.model_dump_json()
    headers = signed_headers(endpoint, event.id, body)
    async with (
        asyncio.timeout(TIMEOUT_SECONDS),
        client.stream("POST", endpoint.url, content=body, headers=headers) as reply,
    ):
        with suppress(CallFailed):  # It is read only so that the connection can be used again.
            await read_at_most(WHO, reply.aiter_raw(), LONGEST_REPLY_BYTES)
    if reply.status_code == HTTPStatus.GONE:
        raise Gone(f"{WHO} answered 410")
    if not reply.is_success:
        raise refused(WHO, reply.status_code, reply.headers.get("Retry-After"))
