"""Calling an OpenAI-compatible server. Temporal owns the retries."""

import asyncio
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from underwriting.agent.replies import Reply
from underwriting.agent.transcript import Transcript
from underwriting.lending.masking import Mask
from underwriting.models import Message
from underwriting.plumbing.services import (
    CallFailed,
    check_service,
    is_loopback,
    read_object,
    refused,
)
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call

WHO = "the model"
LARGEST_REPLY_BYTES = 1024 * 1024
SHARE_OF_TIME_LIMIT = 0.4  # so that a request which hangs leaves time for another
OUR_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent"}
OUR_HEADERS |= {"x-stainless-raw-response"}  # how the client remembers to stream the reply
# OpenAI's reasoning models refuse `max_tokens`, the only name that every other server knows.
OPENAI_HOSTS = (".openai.com", ".openai.azure.com")


@dataclass(frozen=True)
class Question:
    request: dict[str, Any]
    mask: Mask


class Model:
    def __init__(self) -> None:
        check_service("MODEL_URL", "MODEL_KEY")
        if not settings.MODEL_NAME:
            raise ImproperlyConfigured("UNDERWRITING_MODEL_NAME must say which model to call.")
        self.turns = asyncio.Semaphore(settings.MODEL_CONCURRENCY)
        self._client = openai.AsyncOpenAI(
            base_url=settings.MODEL_URL,
            api_key=settings.MODEL_KEY or "none",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=5),
            http_client=httpx2.AsyncClient(
                event_hooks={"request": [_send_only_our_headers]},
                limits=httpx2.Limits(max_connections=None),
                follow_redirects=False,
                trust_env=not is_loopback(settings.MODEL_URL),
            ),
        )
        self._completions = self._client.chat.completions.with_streaming_response

    def stored(self, call: Call) -> dict[str, Any] | None:
        message = Message.objects.filter(pk=call.id).first()
        return Reply.of(message).as_json() if message else None

    def prepare(self, file: CaseFile, call: Call) -> Question | None:
        transcript = Transcript(file)
        if call.id != transcript.next_reply_id:
            return None
        return Question(transcript.as_request(), file.mask)

    async def perform(self, call: Call, prepared: Question) -> dict[str, Any]:
        try:
            async with asyncio.timeout(settings.MODEL_TIMEOUT_SECONDS * SHARE_OF_TIME_LIMIT):
                completion = await self._ask(prepared.request)
        except TimeoutError as error:
            raise CallFailed(f"{WHO} did not answer in time") from error
        except openai.APIStatusError as error:
            # Databricks gives the wait in the body.
            asked = error.body.get("retry_after") if isinstance(error.body, dict) else None
            wait = error.response.headers.get("Retry-After", asked)
            raise refused(WHO, error.status_code, wait) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise CallFailed(f"{WHO} could not be reached") from error
        return Reply.from_completion(completion, settings.MODEL_NAME, prepared.mask).as_json()

    def store(self, file: CaseFile, call: Call, result: dict[str, Any]) -> None:
        Reply.model_validate(result).record(file, call.id)

    async def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        at_openai = (urlsplit(settings.MODEL_URL).hostname or "").endswith(OPENAI_HOSTS)
        limit = {"max_completion_tokens" if at_openai else "max_tokens": settings.MODEL_MAX_TOKENS}
        request = request | limit | {"model": settings.MODEL_NAME}
        async with self._completions.create(**request) as reply:
            return await read_object(WHO, reply.iter_bytes(), LARGEST_REPLY_BYTES)


async def _send_only_our_headers(request: httpx2.Request) -> None:
    """The client adds whatever OPENAI_* variables it finds, which may be another service's."""
    for name in set(request.headers) - OUR_HEADERS:
        del request.headers[name]
    if settings.MODEL_KEY:
        request.headers["Authorization"] = f"Bearer {settings.MODEL_KEY}"
