"""A rule as a policy holds it, the standard rules, and how a policy file changes them."""

import tomllib
from collections.abc import Mapping
from enum import StrEnum
from importlib.resources import files
from typing import Annotated, Any, TypeVar

from pydantic import Field

from underwriting.lending.figures import FIGURES
from underwriting.lending.values import Code, Scalar, Value, Words

Row = TypeVar("Row")
Listed = Annotated[tuple[Scalar, ...], Field(min_length=1, max_length=200)]

BOUNDS = ("at_least", "at_most", "decline_beyond")
LISTS = ("one_of", "none_of")
# TOML has no null, so a policy file removes one of these keys from a standard rule by giving
# `false`.
REMOVABLE = (*BOUNDS, "reason", "label", "next_step", "ask_for")


class Otherwise(StrEnum):
    """What follows when a rule fails, from the mildest to the gravest."""

    CONDITION = "condition"
    REFER = "refer"
    DECLINE = "decline"
    PROHIBIT = "prohibit"


class Comparison(Value):
    """All that is given must hold. A bound may be the name of a setting, such as "max_dti"."""

    at_least: Scalar | None = None
    at_most: Scalar | None = None
    one_of: Listed | None = None
    none_of: Listed | None = None


class RuleRow(Comparison):
    figure: Code
    otherwise: Otherwise
    when: Annotated[dict[Code, Comparison], Field(max_length=20)] = {}  # by figure
    reason: Annotated[str, Field(max_length=50)] | None = None  # a denial reason's code
    off: bool = False

    label: Words | None = None  # the figure's, if absent
    next_step: Words | None = None  # what the memo suggests when the rule does not pass
    ask_for: Words | None = None  # what a letter asks the applicant for, if it is a condition
    decline_beyond: Scalar | None = None  # a second, further bound
    two_signatures: bool = False  # are needed to lend against it, although it does not decline
    optional: bool = False  # it does not apply while one of its figures is unknown
    quiet: bool = False  # a review lists it only when it does not pass


STANDARD_RULES = {
    name: RuleRow.model_validate(row)
    for name, row in tomllib.loads(
        (files("underwriting.lending") / "standard_rules.toml").read_text("utf-8")
    ).items()
}


def standard_label(name: str) -> str:
    row = STANDARD_RULES[name]
    return row.label or FIGURES[row.figure].label


def with_standard_rules(given: Mapping[str, Any]) -> dict[str, Any]:
    """A file's rules and the standard ones. Under a standard name, each key replaces its own."""
    rows: dict[str, Any] = {**STANDARD_RULES, **given}
    for name, changes in given.items():
        if not isinstance(changes, Mapping):
            continue
        if name in STANDARD_RULES:
            removed = {key: None for key in REMOVABLE if changes.get(key) is False}
            rows[name] = _inherited(STANDARD_RULES[name], changes) | dict(changes) | removed
        elif "figure" not in changes:
            standard = ", ".join(STANDARD_RULES)
            raise ValueError(f"{name} needs a figure, for it is not a standard rule: {standard}")
    return rows


def changes_to_standard(name: str, row: RuleRow) -> dict[str, Any]:
    """What a file must say to get this row: the reverse of `with_standard_rules`."""
    said = row.model_dump(mode="json", exclude_defaults=True)
    standard = STANDARD_RULES.get(name)
    if standard is None:
        return said
    if standard.figure == row.figure:
        said = _differing(standard, row)
    inherited = _inherited(standard, said)
    removed = (key for key in REMOVABLE if getattr(row, key) is None)
    return said | {key: False for key in removed if inherited.get(key) is not None}


def _differing(standard: RuleRow, row: RuleRow) -> dict[str, Any]:
    differing = {key for key, value in row if value != getattr(standard, key)}
    if differing & {*BOUNDS, *LISTS}:
        differing |= {*BOUNDS, *LISTS}
    return {key: value for key, value in row.as_json().items() if key in differing}


def in_order(rows: Mapping[str, Row]) -> dict[str, Row]:
    """The standard rules, then the lender's own by name. Stored JSON keeps no order."""
    return {name: rows[name] for name in (*STANDARD_RULES, *sorted(rows)) if name in rows}


def _inherited(standard: RuleRow, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the keys that the changes make meaningless."""
    if changes.get("figure", standard.figure) != standard.figure:
        return {"otherwise": standard.otherwise, "reason": standard.reason}
    gives_a_list = any(changes.get(key) is not None for key in LISTS)
    dropped = {*BOUNDS, *LISTS} if gives_a_list else set()
    return standard.model_dump(exclude=dropped)
