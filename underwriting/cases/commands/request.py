"""What a command must say, whatever state its case is in."""

from typing import Any

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from underwriting.cases.actions import ACTIONS
from underwriting.cases.actions.arguments import Arguments, Id, Text
from underwriting.lending.values import Value
from underwriting.plumbing.text import as_sentence

# By the type of pydantic's error, whose own words are for programmers.
PLAIN_WORDS = {
    "missing": "This is needed.",
    "too_short": "Give at least {min_length}.",
    "too_long": "Give no more than {max_length}.",
    "string_too_long": "Use at most {max_length} characters.",
    "string_pattern_mismatch": "Use up to 100 letters, digits and the signs _ . : -",
    "greater_than": "It must be more than {gt}.",
    "greater_than_equal": "It must be at least {ge}.",
    "less_than": "It must be less than {lt}.",
    "less_than_equal": "It must be at most {le}.",
}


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


def in_plain_words(fault: ErrorDetails) -> str:
    """One thing that is wrong with a command, for the person who sent it."""
    details = fault.get("ctx", {})
    if fault["type"] == "value_error":  # one of our own
        said = as_sentence(str(details["error"]))
    else:
        said = PLAIN_WORDS.get(fault["type"], "This value cannot be used.").format(**details)
    lines = [f"Line {part + 1}: " for part in fault["loc"] if isinstance(part, int)]
    return "".join(lines) + said
