"""From the record's messages to the library's, and from its response to a reply that we store."""

import re
from itertools import zip_longest
from typing import Any

from django.conf import settings
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from underwriting.agent.replies import Reply, ToolRequest
from underwriting.agent.transcript import Transcript
from underwriting.lending.masking import Mask
from underwriting.models import Message, Speaker
from underwriting.plumbing.text import strip_controls

LONGEST_TEXT = 8000
LONGEST_NAME = 100
MOST_TOOL_CALLS = 4
MOST_TOKENS = 100_000_000  # a turn's sum must fit its column
BASE64 = re.compile(r"[A-Za-z0-9+/=_-]{1,200000}")


def conversation(transcript: Transcript, provider: str) -> list[ModelMessage]:
    messages: list[ModelMessage] = []
    stored = transcript.messages
    for number, (message, after) in enumerate(zip_longest(stored, stored[1:])):
        if message.role == Speaker.SYSTEM:
            messages.append(ModelRequest([SystemPromptPart(message.content)]))
        elif message.role == Speaker.USER:
            messages.append(ModelRequest([UserPromptPart(message.content)]))
        elif after and after.role == Speaker.TOOL:
            # An id of our own says nothing of the case, and any server takes it.
            messages += _tool_use(message, after, f"call{number:05}", provider)
        elif message.role == Speaker.ASSISTANT:
            messages.append(ModelResponse([TextPart(message.content or "(nothing usable)")]))
    return messages


def _tool_use(said: Message, answer: Message, call_id: str, provider: str) -> list[ModelMessage]:
    asked = Reply.of(said).tool_calls[0]
    call = ToolCallPart(asked.name, asked.arguments or "{}", call_id)
    if asked.signature:
        signed = {"google": {"thought_signature": asked.signature}}
        call.provider_name, call.provider_details = provider, {"extra_content": signed}
    text = [TextPart(said.content)] if said.content else []
    return [
        ModelResponse([*text, call], provider_name=provider),
        ModelRequest([ToolReturnPart(asked.name, answer.content, call_id)]),
    ]


def tools_on_offer(transcript: Transcript) -> ModelRequestParameters:
    return offer([tool["function"] for tool in transcript.noted("tools")[-1]])


def offer(functions: list[dict[str, Any]]) -> ModelRequestParameters:
    return ModelRequestParameters(
        function_tools=[
            ToolDefinition(
                name=function["name"],
                description=function["description"],
                parameters_json_schema=function["parameters"],
                strict=False,
            )
            for function in functions
        ]
    )


def reply(response: ModelResponse, mask: Mask) -> Reply:
    def safe(text: str | None, longest: int) -> str:
        return mask.whole(strip_controls((text or "")[:longest]))

    refusal = (response.provider_details or {}).get("refusal")
    return Reply(
        model=strip_controls((response.model_name or "")[:LONGEST_NAME]) or settings.MODEL_NAME,
        content=safe(response.text or refusal, LONGEST_TEXT),
        tool_calls=tuple(
            ToolRequest(
                name=safe(call.tool_name, LONGEST_NAME),
                arguments=safe(call.args if isinstance(call.args, str) else "", LONGEST_TEXT),
                signature=_signature(call),
            )
            for call in response.tool_calls[:MOST_TOOL_CALLS]
        ),
        refused=response.finish_reason == "content_filter",
        cut_short=response.finish_reason == "length",
        input_tokens=_count(response.usage.input_tokens),
        output_tokens=_count(response.usage.output_tokens),
    )


def _signature(call: ToolCallPart) -> str | None:
    match call.provider_details:
        case {"extra_content": {"google": {"thought_signature": str(signature)}}}:
            return signature if BASE64.fullmatch(signature) else None
    return None


def _count(tokens: int) -> int | None:
    """The library gives 0 when the server reported nothing."""
    return tokens if 0 < tokens <= MOST_TOKENS else None
