"""What is wrong with an application whose values are each valid, but do not fit together."""

from collections.abc import Iterator, Mapping
from typing import Any

from underwriting.lending.figures import CO, SECOND_APPLICANT
from underwriting.lending.money import dollars
from underwriting.lending.payoffs import beyond_proceeds, total_balance, total_payments

Fault = tuple[str, str]  # a column, and the cause


def incoherences(values: Mapping[str, Any]) -> Iterator[Fault]:
    """Some values may be missing, because they could not be read."""
    yield from _second_applicant(values)
    for whose in ("", CO):
        debt, housing = values.get(f"{whose}monthly_debt"), values.get(f"{whose}housing_payment")
        if debt is not None and housing and housing > debt:
            cause = f"it includes housing, so it cannot be less than that, {dollars(housing)}"
            yield f"{whose}monthly_debt", cause
        yield from _score_scale(values, whose)
    if values.get("payoffs"):
        yield from _payoffs(values)


def _second_applicant(values: Mapping[str, Any]) -> Iterator[Fault]:
    if not values.get("co_applicant_name"):
        # Systems fill an absent person's columns with zeros.
        if given := [figure.name for figure in SECOND_APPLICANT if values.get(figure.name)]:
            yield "co_applicant_name", f"it is needed, because {given[0]} is given"
        return
    if values.get("co_stated_annual_income") is None:
        yield "co_stated_annual_income", "a second applicant needs it. Give 0 if they have none"
    if values.get("joint_intent") is False:
        yield "joint_intent", "someone who does not mean to apply cannot be a second applicant"
    for name in ("applicant_id", "ssn"):
        if values.get(name) and values[name] == values.get(CO + name):
            yield CO + name, "it is the first applicant's. One person cannot apply as two"
    debts = [values.get("monthly_debt"), values.get("co_monthly_debt")]
    shared = values.get("shared_monthly_debt") or 0
    if any(debt is not None and debt < shared for debt in debts):
        yield "shared_monthly_debt", "it is part of each one's monthly debt, so cannot be more"


def _score_scale(values: Mapping[str, Any], whose: str) -> Iterator[Fault]:
    if whose and not values.get("co_applicant_name"):
        return
    low, high = f"{whose}score_min", f"{whose}score_max"
    lowest, highest = values.get(low), values.get(high)
    if (lowest is None) != (highest is None):
        yield low if lowest is None else high, "a scale needs both of its ends"
    elif lowest is not None and not 0 < lowest < highest:
        yield low, "it must be above 0, and below the highest possible score"


def _payoffs(values: Mapping[str, Any]) -> Iterator[Fault]:
    payoffs, amount, debt = values["payoffs"], values.get("amount"), values.get("monthly_debt")
    if amount and total_balance(payoffs) > amount:
        yield "payoffs", beyond_proceeds(total_balance(payoffs), amount)
    second = values.get("co_monthly_debt") if values.get("co_applicant_name") else 0
    if debt is not None and second is not None:
        debt += second - (values.get("shared_monthly_debt") or 0)
        if total_payments(payoffs) > debt:
            yield "payoffs", f"their payments come to more than the monthly debt, {dollars(debt)}"
