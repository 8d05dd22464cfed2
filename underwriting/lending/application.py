"""A loan application as it was supplied. None means "not supplied", never zero."""

from dataclasses import field, make_dataclass
from typing import Any

from underwriting.lending.figures import APPLICATION_FIGURES
from underwriting.lending.kinds import Figure, Kind


def _field(figure: Figure) -> tuple[Any, ...]:
    if figure.required:
        return figure.name, figure.type
    if figure.kind is Kind.TEXT:
        return figure.name, figure.type, field(default="")
    return figure.name, figure.type | None, field(default=None)


# A dataclass with a field for each figure. It checks nothing, because an import makes very many.
Application: Any = make_dataclass(
    "Application", map(_field, APPLICATION_FIGURES), frozen=True, slots=True
)
