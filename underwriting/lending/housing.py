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
    higher = stated if stated and stated > reported and not _agree(stated, reported) else None
    if housing_in_debt == 0:  # Rent explains the gap, if there is one.
        return _with_debt(facts, higher, SUPPLIED, stated) if higher else _partly_known(facts)
    if higher:  # The report claims to include housing, so the two still disagree.
        sources = facts.sources | {"monthly_debt": SUPPLIED}
        facts = facts.model_copy(update={"monthly_debt": higher, "sources": sources})
    # It evidently lacks something. If that is all of the housing, the debt is above both totals.
    if housing and (higher or reported < housing) and reported + housing > (stated or 0):
        return _partly_known(facts)
    return facts


def _partly_known(facts: Facts) -> Facts:
    return facts.model_copy(update={"partly_known": (*(facts.partly_known or ()), "monthly_debt")})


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
