"""Bringing housing into monthly debt. A bureau sees a mortgage, but it never sees rent."""

from decimal import Decimal
from typing import Any

from underwriting.lending.evidence import SUPPLIED
from underwriting.lending.facts import Facts, debt_contradictions
from underwriting.lending.figures import FIGURES
from underwriting.lending.money import dollars


def with_housing(facts: Facts, housing_in_debt: Decimal | None, stated: Decimal | None) -> Facts:
    """Adds rent or mortgage to monthly debt, where the credit report leaves it out.

    `stated` is the monthly debt on the application, which includes housing. `housing_in_debt` is
    how much of the reported debt is housing; None means that the report claims to include it all.
    """
    reported, housing = facts.monthly_debt, facts.housing_payment
    if reported is None:
        return facts
    source = facts.sources["monthly_debt"]
    if housing is not None and housing_in_debt is None and _leaves_out(housing, reported, stated):
        housing_in_debt = Decimal(0)
    if housing is not None and housing_in_debt is not None:
        if (added := housing - housing_in_debt) <= 0:
            return facts
        source = f"{source}, and {dollars(added)} of housing"
        return _with_debt(facts, reported + added, source, stated, housing_added=added)
    lacks_some = housing is not None and reported < housing
    if stated is not None and stated > reported and (lacks_some or not _agree(stated, reported)):
        # Rent explains the gap if the report has no housing. If it claims to, they still disagree.
        if housing_in_debt == 0:
            return _with_debt(facts, stated, SUPPLIED, stated)
        sources = facts.sources | {"monthly_debt": SUPPLIED}
        return facts.model_copy(update={"monthly_debt": stated, "sources": sources})
    if housing_in_debt == 0:
        partly_known = (*(facts.partly_known or ()), "monthly_debt")
        return facts.model_copy(update={"partly_known": partly_known})
    return facts


def _leaves_out(housing: Decimal, reported: Decimal, stated: Decimal | None) -> bool:
    """Whether a debt that is said to include housing plainly has none of it.

    Where the application has a total, that must bear it out. The debt may hold part of the housing,
    and adding all of it would then give more than either source says.
    """
    if stated is None or stated < housing:
        return reported < housing
    together = reported + housing
    return _agree(stated, together) and abs(together - stated) < abs(reported - stated)


def _agree(stated: Decimal, reported: Decimal) -> bool:
    agree = FIGURES["monthly_debt"].agree
    assert agree, "monthly debt is compared between sources"
    return agree(stated, reported)


def _with_debt(
    facts: Facts, debt: Decimal, source: str, stated: Decimal | None, **others: Any
) -> Facts:
    changes = {
        "monthly_debt": debt,
        "sources": facts.sources | {"monthly_debt": source},
        "contradictions": debt_contradictions(facts.contradictions, stated, debt, source),
    }
    return facts.model_copy(update=changes | others)
