"""An application as JSON. Its fields are the columns of the form and the import."""

from decimal import Decimal
from typing import Any

from reviews.api.bodies import UNKNOWN_FIELD
from underwriting.intake.cells import NumberCell
from underwriting.intake.columns import Column, Columns
from underwriting.lending.kinds import Kind
from underwriting.plumbing.text import InvalidValue, printable

EXAMPLE = {
    "reference": "WEB-1001",
    "applicant_name": "Avery Sample",
    "amount": "12000.00",
    "purpose": "debt_consolidation",
    "stated_annual_income": "132000.00",
}


def read_columns(
    given: dict[str, Any], columns: Columns
) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """The values that could be read, and what is wrong with each other field."""
    values, errors = {}, [(name, UNKNOWN_FIELD) for name in given if name not in columns]
    for name, column in columns.items():
        try:
            values[name] = column.parse(_as_text(column, given.get(name)))
        except InvalidValue as error:
            errors.append((name, str(error)))
    return values, errors


def _as_text(column: Column, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, bool) and column.figure.kind is Kind.YES_NO:
        return str(value)
    if isinstance(value, Decimal) and column.is_number:
        return NumberCell(value)
    raise InvalidValue(f"Give a JSON {_json_types(column)[0]}.")


def application_schema(columns: Columns) -> dict[str, Any]:
    return {
        "type": "object",
        "description": "A field that is absent or null is unknown, and never zero.",
        "properties": {name: _field_schema(column) for name, column in columns.items()},
        "required": [name for name, column in columns.items() if column.required],
        "additionalProperties": False,
        "examples": [EXAMPLE],
    }


def _field_schema(column: Column) -> dict[str, Any]:
    absent = [] if column.required else ["null"]
    schema: dict[str, Any] = {"title": column.label, "type": _json_types(column) + absent}
    if column.help:
        schema["description"] = column.help
    if column.maximum is not None and not column.places:
        schema |= {"minimum": int(column.minimum), "maximum": int(column.maximum)}
    if column.is_text:
        schema["maxLength"] = column.max_length
    if column.figure.kind is Kind.DATE:
        schema["format"] = "date"
    if choices := column.figure.choices:
        schema["enum"] = [*choices, *[None] * len(absent)]
    return schema


def _json_types(column: Column) -> list[str]:
    """The one to prefer comes first."""
    if column.is_number:
        return ["string", "number"] if column.places else ["integer"]
    return ["boolean" if column.figure.kind is Kind.YES_NO else "string"]
