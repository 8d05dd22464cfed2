"""A model's reply, whatever shape it came in, cut down to what is safe to store."""

import json
from typing import Any, Self

from underwriting.lending.masking import Mask
from underwriting.lending.values import Value
from underwriting.models import Message, Speaker
from underwriting.plumbing.text import strip_controls
from underwriting.record.casefile import CaseFile

LONGEST_TEXT = 8000
LONGEST_NAME = 100
MOST_TOOL_CALLS = 4
MOST_TOKENS = 100_000_000  # a turn's sum must fit its column


class ToolRequest(Value):
    name: str
    arguments: str  # as the model wrote them, which need not be JSON


class Reply(Value):
    model: str
    content: str
    tool_calls: tuple[ToolRequest, ...] = ()
    refused: bool = False
    cut_short: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None

    @classmethod
    def from_completion(cls, completion: dict[str, Any], asked: str, mask: Mask) -> Self:
        def text(value: Any, longest: int) -> str:
            return mask.whole(strip_controls(_text(value)[:longest]))

        choice = _at(completion, "choices", 0)
        message, finish = _at(choice, "message"), _at(choice, "finish_reason")
        functions = [_at(message, "tool_calls", n, "function") for n in range(MOST_TOOL_CALLS)]
        refusal = _at(message, "refusal")
        return cls(
            model=strip_controls(_text(completion.get("model"))[:LONGEST_NAME]) or asked,
            content=text(_at(message, "content") or refusal, LONGEST_TEXT),
            tool_calls=tuple(
                ToolRequest(
                    name=text(_at(function, "name"), LONGEST_NAME),
                    arguments=text(_arguments(_at(function, "arguments")), LONGEST_TEXT),
                )
                for function in filter(None, functions)
            ),
            refused=bool(refusal) or finish == "content_filter",
            cut_short=finish == "length",
            input_tokens=_count(_at(completion, "usage", "prompt_tokens")),
            output_tokens=_count(_at(completion, "usage", "completion_tokens")),
        )

    @classmethod
    def of(cls, message: Message) -> Self:
        return cls(model=message.author, content=message.content, **message.data)

    def record(self, file: CaseFile, message_id: str) -> None:
        data = self.as_json()
        content, author = data.pop("content"), data.pop("model")
        file.record_message(message_id, Speaker.ASSISTANT, content, author=author, data=data)


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(content: Any) -> str:
    """Content is a string, null, or a list of typed parts of which only some are text."""
    parts = [_at(part, "text") for part in content] if isinstance(content, list) else [content]
    return "".join(part for part in parts if isinstance(part, str))


def _arguments(given: Any) -> Any:
    """Some servers send an object where the API has a string."""
    return json.dumps(given, default=str, ensure_ascii=False) if isinstance(given, dict) else given


def _count(tokens: Any) -> int | None:
    return tokens if type(tokens) is int and 0 <= tokens <= MOST_TOKENS else None
