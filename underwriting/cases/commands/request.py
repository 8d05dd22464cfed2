"""What a command must say, whatever state its case is in."""

from typing import Any

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from underwriting.cases.actions import ACTIONS
from underwriting.cases.actions.arguments import Arguments, Id, Text
from underwriting.lending.values import Value


class CommandRequest(Value):
    command_id: Id
    review_id: Id
    action: str
    rationale: Text
    arguments: SerializeAsAny[Arguments] = Field(Arguments(), validate_default=True)

    @field_validator("action")
    @classmethod
    def _is_declared(cls, name: str) -> str:
        if name not in ACTIONS:
            raise ValueError(f"choose one of {', '.join(ACTIONS)}")
        return name

    @field_validator("arguments", mode="before")
    @classmethod
    def _are_those_of_the_action(cls, given: Any, info: ValidationInfo) -> Arguments:
        if "action" not in info.data:  # which has its own error
            return Arguments()
        content = given.as_json() if isinstance(given, Arguments) else given
        arguments: Arguments = ACTIONS[info.data["action"]].arguments.model_validate(content)
        return arguments
