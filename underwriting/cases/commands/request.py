"""What a command must say, whatever state its case is in."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from underwriting.lending.facts import LONGEST_CREDITOR, Adjustments
from underwriting.lending.masking import Mask
from underwriting.lending.policy import Amount, Months
from underwriting.lending.reasons import MOST_REASONS
from underwriting.lending.values import Value
from underwriting.models import Action
from underwriting.plumbing.text import printable

LONGEST_RATIONALE = 4000
LONGEST_ITEM = 300


def _typed(text: str) -> str:
    if text := printable(text).strip():
        return text
    raise ValueError("this may not be empty")


Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]{1,100}$")]
Line = Annotated[str, Field(max_length=LONGEST_ITEM), AfterValidator(_typed)]
Text = Annotated[str, Field(max_length=LONGEST_RATIONALE), AfterValidator(_typed)]


class Arguments(Value):
    reasons: Annotated[tuple[Id, ...], Field(max_length=MOST_REASONS)] | None = None  # codes
    amount: Amount | None = None
    term_months: Months | None = None
    respond_by: date | None = None
    items: Annotated[tuple[Line, ...], Field(max_length=20)] | None = None
    refresh: tuple[Literal["credit", "income"], ...] | None = None
    adjustments: Adjustments | None = None
    proposal_id: Id | None = None

    def masked(self, mask: Mask) -> Self:
        """A mask can be longer than what it hides, so masked text is cut to its limit."""
        content = self.as_json()
        if self.items:
            content["items"] = [mask(item)[:LONGEST_ITEM] for item in self.items]
        for payoff in content.get("adjustments", {}).get("payoffs", []):
            payoff["creditor"] = mask(payoff["creditor"])[:LONGEST_CREDITOR]
        return self.model_validate(content)


REQUIRED_ARGUMENTS = {
    Action.DENY: ("reasons",),
    # A counteroffer turns down what was asked, so it needs the reasons that a refusal would.
    Action.COUNTEROFFER: ("amount", "term_months", "respond_by", "reasons"),
    Action.ASK_APPLICANT: ("items", "respond_by"),
    Action.COUNTERSIGN: ("proposal_id",),
    Action.RETURN_PROPOSAL: ("proposal_id",),
}
OPTIONAL_ARGUMENTS = {
    Action.REQUEST_MORE_INFO: ("refresh", "adjustments"),
    Action.RECORD_REPLY: ("refresh", "adjustments"),
}


def arguments_of(action: Action) -> tuple[str, ...]:
    return REQUIRED_ARGUMENTS.get(action, ()) + OPTIONAL_ARGUMENTS.get(action, ())


class CommandRequest(Value):
    command_id: Id
    review_id: Id
    action: Action
    rationale: Text
    arguments: Arguments = Arguments()

    @model_validator(mode="after")
    def _has_its_arguments(self) -> Self:
        required = REQUIRED_ARGUMENTS.get(self.action, ())
        if missing := [name for name in required if not getattr(self.arguments, name)]:
            raise ValueError(f"{self.action} needs {', '.join(missing)}")
        if unused := self.arguments.as_json().keys() - set(arguments_of(self.action)):
            raise ValueError(f"{self.action} takes no {', '.join(sorted(unused))}")
        return self
