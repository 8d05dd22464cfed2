"""The base of every value that is stored as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    def as_json(self) -> dict[str, Any]:
        """Decimals become strings, so no figure passes through a float."""
        return self.model_dump(mode="json", exclude_none=True)


def problems(error: ValidationError) -> list[str]:
    """Each thing that was wrong, as "where: what"."""
    found = []
    for item in error.errors():
        where = ".".join(map(str, item["loc"]))
        what = item["msg"].removeprefix("Value error, ")
        found.append(f"{where}: {what}" if where else what)
    return found
