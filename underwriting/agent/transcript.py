"""One round's conversation with the model. What is sent is what is stored, and nothing else."""

from typing import Any

from underwriting.agent.replies import Reply
from underwriting.models import Speaker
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
