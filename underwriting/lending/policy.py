"""What a lending policy holds, and what makes one nonsense."""

from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from underwriting.lending.money import Rounding, Terms
from underwriting.lending.values import Value


def _fraction(value: Decimal) -> Decimal:
    if value > 1:
        raise ValueError(f"{value} would be {value:.0%}; for {value}% write {value / 100}")
    return value


def _rate_in_percent(value: Decimal) -> Decimal:
    if 0 < value < 1:
        raise ValueError(f"the rate is in percent; for {value:%} write {value.scaleb(2)}")
    return value


Score = Annotated[int, Field(ge=250, le=900)]
Fraction = Annotated[Decimal, Field(ge=0, decimal_places=4), AfterValidator(_fraction)]
Amount = Annotated[Decimal, Field(gt=0, max_digits=14, decimal_places=2)]
Months = Annotated[int, Field(ge=1, le=480)]
Rate = Annotated[Decimal, Field(ge=0, le=100, decimal_places=4), AfterValidator(_rate_in_percent)]
Purpose = Annotated[str, Field(pattern=r"^[a-z0-9]+(_[a-z0-9]+)*$", max_length=64)]


class Limits(Value):
    """The limits for one loan purpose."""

    min_credit_score: Score
    max_dti: Annotated[Fraction, Field(gt=0)]
    decline_below_credit_score: Score
    decline_above_dti: Fraction

    @field_validator("decline_below_credit_score")
    @classmethod
    def _floors_are_in_order(cls, floor: int, given: ValidationInfo) -> int:
        if floor > (approves := given.data.get("min_credit_score", floor)):
            raise ValueError(
                f"the decline floor ({floor}) is above the approval floor ({approves})"
            )
        return floor

    @field_validator("decline_above_dti")
    @classmethod
    def _ceilings_are_in_order(cls, dti: Decimal, given: ValidationInfo) -> Decimal:
        if dti < (approves := given.data.get("max_dti", dti)):
            raise ValueError(
                f"the DTI that declines ({dti}) is below the DTI that approves ({approves})"
            )
        return dti


class Policy(Value):
    annual_rate: Rate
    term_months: Months
    other_terms_months: tuple[Months, ...] = ()  # also tried for the nearest approvable offer
    rounding: Rounding
    min_amount: Amount
    max_amount: Amount
    min_open_trade_lines: Annotated[int, Field(ge=0, le=100)]
    income_tolerance: Fraction  # how far verified income may fall below stated
    limits: Annotated[dict[Purpose, Limits], Field(min_length=1)]

    @field_validator("max_amount")
    @classmethod
    def _amounts_are_in_order(cls, largest: Decimal, given: ValidationInfo) -> Decimal:
        if largest < (smallest := given.data.get("min_amount", largest)):
            raise ValueError(f"the smallest amount ({smallest}) is above the largest ({largest})")
        return largest

    def terms_on_offer(self, asked_months: int) -> list[int]:
        """In months, the shortest first."""
        return sorted({asked_months, self.term_months, *self.other_terms_months})

    def terms(self, amount: Decimal, term_months: int | None, annual_rate: Decimal | None) -> Terms:
        """The given terms, with this policy's defaults for those left open."""
        return Terms(
            amount=amount,
            term_months=term_months or self.term_months,
            annual_rate=self.annual_rate if annual_rate is None else annual_rate,
        )
