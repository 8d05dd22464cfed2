"""The tools that a model may call. None takes a case or an applicant's figure as an argument."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from underwriting.agent.replies import Reply
from underwriting.lending.policy import Amount, Months
from underwriting.lending.rules import Recommendation
from underwriting.lending.values import Value
from underwriting.models import Tool
from underwriting.plumbing.services import parse_object
from underwriting.plumbing.text import strip_controls

LONGEST_MEMO = 4000


class Unusable(Exception):
    """The message is in our own words, and goes to the model and the underwriter."""


class Request(Value):
    name: ClassVar[str]
    description: ClassVar[str]
    # Written by hand: generated schemas use keywords, such as anyOf, that Databricks refuses.
    parameters: ClassVar[dict[str, dict[str, Any]]] = {}

    @classmethod
    def as_tool(cls) -> dict[str, Any]:
        takes = {"type": "object", "properties": cls.parameters, "required": list(cls.parameters)}
        function = {"name": cls.name, "description": cls.description, "parameters": takes}
        return {"type": "function", "function": function}


def _written(memo: Any) -> Any:
    return strip_controls(memo).strip() if isinstance(memo, str) else memo


def _has_words(memo: str) -> str:
    if not any(map(str.isalpha, memo)):
        raise ValueError("no words")
    return memo


def _lowered(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


def _of_sane_size(number: Any) -> Any:
    """Turning 1e999999999 into a whole number would stall the worker."""
    if isinstance(number, bool) or "e" in str(number).lower():
        raise ValueError("not a plain number")
    return number


class Submit(Request):
    name = "submit_recommendation"
    description = "Give the underwriter your recommendation and memo. This ends your turn."
    parameters = {
        "recommendation": {"type": "string", "enum": [str(each) for each in Recommendation]},
        "memo": {"type": "string"},
    }

    recommendation: Annotated[Recommendation, BeforeValidator(_lowered)]
    memo: Annotated[
        str, Field(max_length=LONGEST_MEMO), BeforeValidator(_written), AfterValidator(_has_words)
    ]


class TryTerms(Request):
    name = "try_terms"
    description = "See what the rules would say of another amount or term. Changes nothing."
    parameters = {
        "amount": {"type": "number", "description": "In dollars."},
        "term_months": {"type": "integer"},
    }

    amount: Annotated[Amount, BeforeValidator(_of_sane_size)]
    term_months: Annotated[Months, BeforeValidator(_of_sane_size)]


class FindOffer(Request):
    name = "nearest_offer"
    description = "Find the largest loan that would pass the rules. The underwriter sees it anyway."


class RefreshEvidence(Request):
    tool: ClassVar[Tool]


class RefreshCredit(RefreshEvidence):
    name = "refresh_credit"
    description = "Buy a new credit report. The one on file is from an earlier review."
    tool = Tool.CREDIT


class RefreshIncome(RefreshEvidence):
    name = "refresh_income"
    description = "Buy a new income check. The one on file is from an earlier review."
    tool = Tool.INCOME


REQUESTS: dict[str, type[Request]] = {
    kind.name: kind for kind in (Submit, TryTerms, FindOffer, RefreshCredit, RefreshIncome)
}


def request_in(reply: Reply) -> Request:
    """What the reply's first tool call asks for. Raises Unusable."""
    try:
        return _request_in(reply)
    except Unusable:
        if reply.cut_short:
            raise Unusable("it ran past the token limit") from None
        raise


def has_forged_arguments(reply: Reply) -> bool:
    return any(
        (parse_object(asked.arguments) or {}).keys() - REQUESTS[asked.name].parameters.keys()
        for asked in reply.tool_calls[:1]
        if asked.name in REQUESTS
    )


def _request_in(reply: Reply) -> Request:
    if not reply.tool_calls:
        raise Unusable("it called no tool")
    asked = reply.tool_calls[0]
    if asked.name not in REQUESTS:
        raise Unusable("it called a tool that does not exist")
    arguments = parse_object(asked.arguments or "{}")
    if arguments is None:
        raise Unusable("its arguments were not a JSON object")
    kind = REQUESTS[asked.name]
    try:
        return kind.model_validate({name: arguments.get(name) for name in kind.parameters})
    except ValidationError as error:
        wrong = " and ".join(dict.fromkeys(str(problem["loc"][0]) for problem in error.errors()))
        raise Unusable(f"it gave no valid {wrong}") from None
