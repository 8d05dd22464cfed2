"""Credit and income evidence, in one shape whoever provides it. None is unknown, never zero."""

from decimal import Decimal
from enum import StrEnum
from typing import Annotated

from pydantic import AwareDatetime, Field

from underwriting.lending.application import Employment, Verification
from underwriting.lending.values import Value

Count = Annotated[int, Field(ge=0, le=10_000)]
Money = Annotated[Decimal, Field(ge=0, lt=10**12)]
Label = Annotated[str, Field(max_length=300, pattern=r"^[^\x00-\x08\x0b-\x1f]*$")]

SUPPLIED = "Supplied with the application"


class CreditState(StrEnum):
    """A bureau outage is none of these: then there is no report at all."""

    AVAILABLE = "available"
    FROZEN = "frozen"
    NO_FILE = "no_file"
    NO_SCORE = "no_score"


class Bureau(Value):
    name: Label
    address: Label
    phone: Label


class Report(Value):
    source: Annotated[Label, Field(min_length=1)]
    as_of: AwareDatetime


class CreditReport(Report):
    state: CreditState = CreditState.AVAILABLE
    credit_score: int | None = None
    score_min: int = 300
    score_max: int = 850
    key_factors: Annotated[tuple[Label, ...], Field(max_length=5)] = ()
    bureau: Bureau | None = None
    fraud_alert: bool = False
    open_trade_lines: Count | None = None
    late_payments: Count | None = None
    serious_delinquencies: Count | None = None
    bankruptcies: Count | None = None
    monthly_debt: Money | None = None

    @property
    def score(self) -> int | None:
        """Bureaus put codes such as 9002 in the score's place; those are no score."""
        if self.state is not CreditState.AVAILABLE or self.credit_score is None:
            return None
        return self.credit_score if self.score_min <= self.credit_score <= self.score_max else None


class IncomeReport(Report):
    verified_annual_income: Money | None = None
    income_verification: Verification | None = None
    employment: Employment | None = None


class Figures(Value):
    """Loose figures: those supplied with an application, or an underwriter's corrections."""

    credit_score: int | None = None
    open_trade_lines: Count | None = None
    late_payments: Count | None = None
    serious_delinquencies: Count | None = None
    bankruptcies: Count | None = None
    monthly_debt: Money | None = None
    verified_annual_income: Money | None = None
    income_verification: Verification | None = None
    employment: Employment | None = None


class Supplied(Figures):
    current_dti: Decimal | None = None  # percent

    def debt_from_dti(self, stated_annual_income: Decimal) -> Decimal | None:
        if self.current_dti is None or not stated_annual_income:
            return None
        return self.current_dti * stated_annual_income / 1200

    def credit_report(self, stated_annual_income: Decimal, as_of: AwareDatetime) -> CreditReport:
        figures = {name: getattr(self, name) for name in CREDIT_FIGURES}
        if self.monthly_debt is None:
            figures["monthly_debt"] = self.debt_from_dti(stated_annual_income)
        return CreditReport(source=SUPPLIED, as_of=as_of, **figures)

    def income_report(self, as_of: AwareDatetime) -> IncomeReport:
        figures = {name: getattr(self, name) for name in INCOME_FIGURES}
        return IncomeReport(source=SUPPLIED, as_of=as_of, **figures)


CREDIT_FIGURES = tuple(name for name in Figures.model_fields if name in CreditReport.model_fields)
INCOME_FIGURES = tuple(name for name in Figures.model_fields if name in IncomeReport.model_fields)
