"""Everything that a person can do to the course of a case, each declared once as an `Action`."""

from underwriting.cases.actions import (
    batch,
    blocked,
    closing,
    conditional,
    credit,
    deciding,
    income,
    items,
    offers,
    pricing,
    rounds,
    signing,
)
from underwriting.cases.actions.action import ACTIONS, Action

# The form offers the actions in the order in which these modules declare them.
ACTIONS.update(
    (declared.name, declared)
    for module in (
        signing,
        deciding,
        batch,
        conditional,
        offers,
        rounds,
        pricing,
        income,
        items,
        credit,
        blocked,
        closing,
    )
    for declared in vars(module).values()
    if isinstance(declared, Action)
)

__all__ = ["ACTIONS", "Action"]
