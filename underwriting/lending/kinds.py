"""What a figure is: its kind, its bounds, where it comes from, and how it is stored and shown."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError, create_model

from underwriting.lending.codes import in_words
from underwriting.lending.money import dollars, interest_rate, percent
from underwriting.lending.values import Value

LARGEST_NUMBER = Decimal("999999999999.99")
NEVER = Decimal("Infinity")  # the months since something that has not happened
Schema = TypeVar("Schema", bound=Value)


class Kind(StrEnum):
    COUNT = "count"
    NUMBER = "number"
    MONEY = "money"
    YES_NO = "yes_no"
    TEXT = "text"
    DATE = "date"
    CHOICE = "choice"
    MONTHS = "months"
    PERCENT = "percent"  # 11.5 is 11.5%
    RATIO = "ratio"  # 0.45 is 45%

    @property
    def is_number(self) -> bool:
        return self not in (Kind.YES_NO, Kind.TEXT, Kind.DATE, Kind.CHOICE)


class Origin(StrEnum):
    """Where the value that rules weigh comes from."""

    APPLICATION = "application"
    CREDIT = "credit"
    INCOME = "income"
    CALCULATED = "calculated"
    OWN_FIELD = "own_field"  # the lender's: from a report if one has it, else the application


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    kind: Kind
    origin: Origin = Origin.APPLICATION

    # The values that it may have.
    least: Decimal | int | None = 0
    most: Decimal | int | None = None
    most_typed: int | None = None  # in a form or file, where a larger one is surely a slip
    longest: int = 64  # characters
    choices: type[StrEnum] | None = None

    # On a form, and in a file of applications.
    required: bool = False
    column_label: str = ""  # if not the label
    help: str = ""
    spellings: Mapping[Any, str] = field(default_factory=dict)  # each choice's, in lower case
    telltales: str = ""  # an unknown header with one of these words is queried

    weighable: bool = True  # by a rule
    personal: bool = False  # so it stays out of `agent_ops`, the prompt and the rules
    secret: bool = False  # so it is encrypted, and never shown whole
    kept_from_model: bool = False  # rules may weigh it, but it could bias a model
    correctable: bool = False  # by an underwriter
    often_absent: bool = False  # so a page lists it only if it is known, or a rule weighs it
    bars_lending: bool = False  # a yes does, until a person has cleared it
    only_a_bureau_knows: bool = False  # so a notice must say that a credit report was used
    agree: Callable[[Any, Any], bool] | None = None  # whether two sources say much the same

    @cached_property
    def type(self) -> Any:
        """For a schema that holds the figure."""
        bounds = Field(ge=self.least, le=self.most)
        match self.kind:
            case Kind.COUNT | Kind.MONTHS:
                return Annotated[int, bounds]
            case Kind.NUMBER | Kind.MONEY:
                return Annotated[Decimal, Field(ge=self.least, le=self.most or LARGEST_NUMBER)]
            case Kind.PERCENT | Kind.RATIO:
                return Annotated[Decimal, bounds]
            case Kind.TEXT:
                return Annotated[str, Field(max_length=self.longest)]
        return {Kind.YES_NO: bool, Kind.DATE: date, Kind.CHOICE: self.choices}[self.kind]

    @cached_property
    def _schema(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.type)

    def read(self, stored: Any) -> Any:
        """The value that JSON holds. Whatever is not of this kind, or out of bounds, is unknown."""
        if stored is None or isinstance(stored, bool) != (self.kind is Kind.YES_NO):
            return None
        if self.kind is Kind.DATE and not (isinstance(stored, str) and "-" in stored[1:]):
            return None  # the schema would take a number for a count of seconds
        try:
            return self._schema.validate_python(stored)
        except ValidationError:
            return None

    def show(self, value: Any, *limits: Any) -> str:
        """A ratio is given enough digits to tell it from each of `limits`."""
        if value is None:
            return "Unknown"
        if value is NEVER:
            return "Never"
        if self.secret:
            return f"Ending in {value[-4:]}" if self.kind is Kind.TEXT else "Given"
        match self.kind:
            case Kind.MONEY:
                return dollars(Decimal(value))
            case Kind.RATIO:
                return percent(Decimal(value), *limits)
            case Kind.PERCENT:
                return interest_rate(Decimal(value))
            case Kind.NUMBER:
                return f"{Decimal(value).normalize():,f}"
            case Kind.MONTHS:
                return f"{value} month{'' if value == 1 else 's'}"
            case Kind.YES_NO:
                return "Yes" if value else "No"
            case Kind.CHOICE:
                return in_words(value)
        return str(value)


def with_figures(
    figures: Iterable[Figure],
) -> Callable[[type[Schema]], type[Schema]]:
    """Gives a schema an optional field for each figure that it does not declare itself."""

    def extend(schema: type[Schema]) -> type[Schema]:
        added: dict[str, Any] = {
            figure.name: (figure.type | None, None)
            for figure in figures
            if figure.name not in schema.model_fields
        }
        return create_model(
            schema.__name__,
            __base__=schema,
            __module__=schema.__module__,
            __doc__=schema.__doc__,
            **added,
        )

    return extend
