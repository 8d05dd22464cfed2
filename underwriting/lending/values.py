"""The base of every value that is stored as JSON."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError


def as_scalar(value: Any) -> bool | int | str:
    """One value as JSON holds it, and always in the same way: 3.0 is 3, and 0.450 is "0.45"."""
    if isinstance(value, Decimal | float):
        number = Decimal(str(value))
        if not number.is_finite() or abs(number.adjusted()) > 20:
            raise ValueError("this is not a number of an ordinary size")
        return int(number) if number == int(number) else f"{number.normalize():f}"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int):
        return value
    if isinstance(value, str) and "\0" not in value:
        return str(value)
    raise ValueError("give one number, date or text, or true or false")


Scalar = Annotated[bool | int | str, PlainValidator(as_scalar)]
Code = Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$", max_length=64)]
Words = Annotated[str, Field(pattern=r"^[^\s\x00-\x1f][^\x00-\x1f]*$", max_length=200)]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    def as_json(self) -> dict[str, Any]:
        """Decimals become strings, so no figure passes through a float."""
        return self.model_dump(mode="json", exclude_none=True)


# Pydantic's complaints about a file's shape, by their type, without Python's names for things.
_IN_A_FILE = {
    "tuple_type": 'give a list, such as ["NY"], or rows under a heading in double brackets',
    "model_type": "give a table, such as { at_least = 1000 }, and not a single value",
}


def problems(error: ValidationError) -> list[str]:
    """Each thing that was wrong, as "where: what"."""
    found = []
    for item in error.errors():
        where = ".".join(map(str, item["loc"]))
        what = _IN_A_FILE.get(item["type"]) or item["msg"].removeprefix("Value error, ")
        found.append(f"{where}: {what}" if where else what)
    return found
