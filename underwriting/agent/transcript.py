"""One round's conversation with the model. What is sent is what is stored, and nothing else."""

from itertools import zip_longest
from typing import Any

from underwriting.agent.replies import Reply
from underwriting.models import Message, Speaker
from underwriting.record.casefile import CaseFile


class Transcript:
    def __init__(self, file: CaseFile) -> None:
        self._file = file
        self._prefix = f"{file.case.review_id}:turn:"
        self.messages = file.messages(self._prefix)

    @property
    def next_reply_id(self) -> str:
        return f"{self._prefix}{len(self.messages) + 1}"

    @property
    def replies(self) -> list[Reply]:
        return [Reply.of(each) for each in self.messages if each.role == Speaker.ASSISTANT]

    @property
    def awaits_the_model(self) -> bool:
        return self.messages[-1].role != Speaker.ASSISTANT

    def add(self, role: Speaker, content: str, **data: Any) -> None:
        message = self._file.record_message(self.next_reply_id, role, content, data=data)
        self.messages.append(message)

    def noted(self, key: str) -> list[Any]:
        return [message.data[key] for message in self.messages if key in message.data]

    def as_request(self) -> dict[str, Any]:
        pairs = zip_longest(self.messages, self.messages[1:])
        return {
            "messages": [_as_sent(n, message, after) for n, (message, after) in enumerate(pairs)],
            "tools": self.noted("tools")[-1],
            "tool_choice": "required",
        }

    def usage(self) -> dict[str, Any]:
        """TurnMetric's fields. A sum with a part missing is unknown."""
        replies, opening = self.replies, self.messages[0].data
        counts = {
            name: [getattr(reply, name) for reply in replies]
            for name in ("input_tokens", "output_tokens")
        }
        return {
            "model": replies[-1].model if replies else opening["model"],
            "prompt_version": opening["prompt_version"],
            "model_calls": len(replies),
            **{name: sum(each) for name, each in counts.items() if each and None not in each},
        }


def _as_sent(number: int, message: Message, after: Message | None) -> dict[str, Any]:
    """Tool calls get ids of our own, which say nothing of the case and which any server takes."""
    sent: dict[str, Any] = {"role": str(message.role), "content": message.content}
    if message.role == Speaker.TOOL:
        return sent | {"tool_call_id": f"call{number - 1:05}"}
    if after and after.role == Speaker.TOOL:
        asked = Reply.of(message).tool_calls[0]
        function = {"name": asked.name, "arguments": asked.arguments or "{}"}
        call = {"id": f"call{number:05}", "type": "function", "function": function}
        return sent | {"content": message.content or None, "tool_calls": [call]}
    return sent | {"content": message.content or "(nothing usable)"}
