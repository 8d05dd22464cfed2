"""A model's reply as the record holds it: masked, and cut down to what is safe to store."""

from typing import Self

from underwriting.lending.values import Value
from underwriting.models import Message, Speaker
from underwriting.record.casefile import CaseFile


class ToolRequest(Value):
    name: str
    arguments: str  # as the model wrote them, which need not be JSON
    signature: str | None = None  # Gemini refuses to go on unless it gets this back with the call


class Reply(Value):
    model: str
    content: str
    tool_calls: tuple[ToolRequest, ...] = ()
    refused: bool = False
    cut_short: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None

    @classmethod
    def of(cls, message: Message) -> Self:
        return cls(model=message.author, content=message.content, **message.data)

    def record(self, file: CaseFile, message_id: str) -> None:
        data = self.as_json()
        content, author = data.pop("content"), data.pop("model")
        file.record_message(message_id, Speaker.ASSISTANT, content, author=author, data=data)
