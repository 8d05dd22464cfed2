"""The facts of a whole application: each applicant's own, then housing, then both together."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from underwriting.lending.evidence import CreditReport, IncomeReport, Supplied
from underwriting.lending.facts import Adjustments, Facts, establish_facts
from underwriting.lending.housing import with_housing
from underwriting.lending.joint import scored, together
from underwriting.lending.policy import JointScore
from underwriting.lending.worksheet import ConfirmedIncome


def household_facts(
    *,
    purpose: str,
    stated_annual_income: Decimal,
    supplied: Supplied,
    credit: CreditReport | None,
    income: IncomeReport | None,
    adjustments: Adjustments,
    now: datetime,
    earlier_credit: Sequence[CreditReport] = (),
    confirmed: ConfirmedIncome | None = None,
) -> Facts:
    """Builds the facts that the rules weigh. `stated_annual_income` is the first applicant's."""
    corrections, is_joint = adjustments.corrections, supplied.is_joint

    def own_facts(position: int, stated: Decimal) -> Facts:
        own = {"corrections": corrections.of_applicant(position)} if is_joint else None
        return establish_facts(
            purpose=purpose,
            stated_annual_income=stated,
            supplied=supplied.of_applicant(position) if is_joint else supplied,
            credit=credit.about(position) if credit else None,
            income=income.about(position) if income else None,
            adjustments=adjustments.model_copy(update=own) if own else adjustments,
            now=now,
            earlier_credit=[it for report in earlier_credit if (it := report.about(position))],
            confirmed=confirmed.of_applicant(position) if confirmed and is_joint else confirmed,
        )

    first = own_facts(1, stated_annual_income)
    if is_joint:
        each = first, own_facts(2, supplied.co_stated_annual_income)
        both = together(each, supplied, stated_annual_income, credit, corrections)
        return scored(both, JointScore.LOWER)  # until a policy has its say
    if credit is None or corrections.monthly_debt is not None:  # a correction includes housing
        return first
    return with_housing(first, credit.housing_in_debt, supplied.debt(stated_annual_income))
