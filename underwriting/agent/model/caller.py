"""One call to the model: from the stored conversation to a reply that is safe to store.

Each call is a single request, because Temporal owns the retries.
"""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import (
    ModelAPIError,
    ModelConnectionError,
    ModelHTTPError,
    UnexpectedModelBehavior,
)
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters

from underwriting.agent.model import translation
from underwriting.agent.model.connection import WHO, Connection
from underwriting.agent.model.vendors import library_model
from underwriting.agent.replies import Reply
from underwriting.agent.transcript import Transcript
from underwriting.lending.masking import Mask
from underwriting.models import Message
from underwriting.plumbing.prepared import rows_with
from underwriting.plumbing.services import CallFailed, refused
from underwriting.record.callers import Caller
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call

SHARE_OF_TIME_LIMIT = 0.4  # so that a request which hangs leaves time for another
CODE = re.compile(r"[A-Za-z_]{1,50}")


@dataclass(frozen=True)
class Question:
    messages: list[ModelMessage]
    tools: ModelRequestParameters
    mask: Mask


class Model(Caller):
    prepare_only_reads = True

    def __init__(self) -> None:
        self.connection = Connection()
        if not settings.MODEL_NAME:
            raise ImproperlyConfigured("UNDERWRITING_MODEL_NAME must say which model to call.")
        self.turns = asyncio.Semaphore(settings.MODEL_CONCURRENCY)
        self._model = library_model(self.connection)

    def stored(self, call: Call) -> dict[str, Any] | None:
        return next((Reply.of(each).as_json() for each in rows_with(Message, id=call.id)), None)

    def prepare(self, file: CaseFile, call: Call) -> Question | None:
        transcript = Transcript(file)
        if call.id != transcript.next_reply_id:
            return None
        messages = translation.conversation(transcript, self._model.system)
        return Question(messages, translation.tools_on_offer(transcript), file.mask)

    async def perform(self, call: Call, prepared: Question) -> dict[str, Any]:
        return (await self._reply_to(prepared)).as_json()

    async def ask_once(self, instructions: str, text: str, tool: dict[str, Any]) -> Reply:
        """A question that is no part of a case's conversation. `text` must be masked already."""
        asked = ModelRequest([SystemPromptPart(instructions), UserPromptPart(text)])
        return await self._reply_to(Question([asked], translation.offer([tool]), Mask("")))

    async def _reply_to(self, prepared: Question) -> Reply:
        try:
            async with asyncio.timeout(settings.MODEL_TIMEOUT_SECONDS * SHARE_OF_TIME_LIMIT):
                response = await model_request(
                    self._model,
                    prepared.messages,
                    model_request_parameters=prepared.tools,
                    instrument=False,
                )
        except TimeoutError as error:
            raise CallFailed(f"{WHO} did not answer in time") from error
        except ModelHTTPError as error:
            raise _refusal(error, prepared.mask) from None
        except ModelConnectionError as error:
            raise CallFailed(f"{WHO} could not be reached") from error
        except UnexpectedModelBehavior:
            response = ModelResponse(parts=[])  # The turn asks again, as after any useless reply.
        except ModelAPIError as error:
            code = _codes(prepared.mask, error.provider_error_code)
            raise CallFailed(f"{WHO} reported a failure{code}") from None
        return translation.reply(response, prepared.mask)

    def store(self, file: CaseFile, call: Call, result: dict[str, Any]) -> None:
        Reply.model_validate(result).record(file, call.id)


def _refusal(error: ModelHTTPError, mask: Mask) -> CallFailed:
    """The status, the provider's code for it and the parameter that it blames."""
    match error.body:
        case [{"error": dict(said)}, *_] | dict(said):  # Gemini puts its error in a list.
            pass
        case _:
            said = {}
    # Databricks gives the wait in the body.
    wait = (error.headers or {}).get("retry-after", said.get("retry_after"))
    names = (said.get(key) for key in ("code", "error_code", "status", "type"))
    code = next((name for name in names if isinstance(name, str)), None)
    return refused(WHO, error.status_code, wait, _codes(mask, code, said.get("param")))


def _codes(mask: Mask, *given: object) -> str:
    """Only what looks like a code is shown. A provider's sentences can quote a key or a request."""
    codes = [
        code
        for code in given
        if isinstance(code, str) and CODE.fullmatch(code) and mask.whole(code) == code
    ]
    return f" ({', '.join(codes)})" if codes else ""
