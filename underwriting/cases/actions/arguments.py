"""The kinds of value that an action can ask for."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from underwriting.lending.masking import Mask
from underwriting.lending.reasons import MOST_REASONS
from underwriting.lending.values import Value
from underwriting.plumbing.text import one_line_ending, printable
from underwriting.record.casefile import CaseFile

LONGEST_RATIONALE = 4000
LONGEST_LINE = 300


class Arguments(Value):
    """An action's arguments are the fields of a subclass. This one has none."""

    def screened(self, file: CaseFile) -> Self:
        """For `agent_ops`, with names and addresses hidden in each `Line` and `Text`."""
        return self.model_validate(self.as_json(), context=file.mask)


def _typed(longest: int) -> Callable[[str, ValidationInfo], str]:
    def read(text: str, info: ValidationInfo) -> str:
        if not (text := printable(text).strip()):
            raise ValueError("this may not be empty")
        # A mask can be longer than what it hides, so masked text is cut to its limit.
        return info.context.prose(text)[:longest] if isinstance(info.context, Mask) else text

    return read


Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,100}$")]
Line = Annotated[str, Field(max_length=LONGEST_LINE), AfterValidator(_typed(LONGEST_LINE))]
Text = Annotated[
    str,
    Field(max_length=LONGEST_RATIONALE),
    BeforeValidator(lambda given: one_line_ending(given) if isinstance(given, str) else given),
    AfterValidator(_typed(LONGEST_RATIONALE)),
]
ReasonCodes = Annotated[tuple[Id, ...], Field(min_length=1, max_length=MOST_REASONS)]
ReplyBy = Annotated[date, Field(title="Reply by")]
