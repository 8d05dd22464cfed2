"""A loan application as it was supplied. None means "not supplied", never zero."""

from collections.abc import Mapping
from dataclasses import field, make_dataclass
from typing import Any

from underwriting.lending.figures import APPLICATION_FIGURES, SECOND_APPLICANT
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.values import as_scalar


def _field(figure: Figure) -> tuple[Any, ...]:
    if figure.required:
        return figure.name, figure.type
    if figure.kind is Kind.TEXT:
        return figure.name, figure.type, field(default="", repr=not figure.secret)
    return figure.name, figure.type | None, field(default=None, repr=not figure.secret)


_NAMES = {figure.name for figure in APPLICATION_FIGURES}
_JOINT_NAMES = {figure.name for figure in SECOND_APPLICANT}
_OWN_FIELDS = ("fields", dict[str, Any] | None, field(default=None))

# A dataclass with a field for each figure, and `fields` for the lender's own. It checks nothing,
# because an import makes very many.
Application: Any = make_dataclass(
    "Application", [*map(_field, APPLICATION_FIGURES), _OWN_FIELDS], frozen=True, slots=True
)


def application_of(values: Mapping[str, Any]) -> Application:
    """From the values of its columns, the lender's own fields among them."""
    if not (values.get("co_applicant_name") or _JOINT_NAMES.isdisjoint(values)):
        # Zeros that stand for nobody are left out. Anything else stays, to be objected to.
        values = {name: it for name, it in values.items() if it or name not in _JOINT_NAMES}
    if values.keys() <= _NAMES:
        return Application(**values)
    own = {
        name: as_scalar(values[name])
        for name in sorted(values.keys() - _NAMES)  # the fingerprint depends on their order
        if values[name] not in (None, "")
    }
    return Application(
        **{name: values[name] for name in values.keys() & _NAMES}, fields=own or None
    )
