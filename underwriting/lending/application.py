"""A loan application as it was supplied. None means "not supplied", never zero."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum


class Verification(StrEnum):
    VERIFIED = "verified"
    PARTIAL = "partial"
    UNVERIFIED = "unverified"


class Employment(StrEnum):
    EMPLOYED = "employed"
    PART_TIME = "part_time"
    SELF_EMPLOYED = "self_employed"
    RETIRED = "retired"
    UNEMPLOYED = "unemployed"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Application:
    reference: str
    applicant_name: str
    amount: Decimal
    purpose: str
    stated_annual_income: Decimal

    applicant_id: str = ""
    applicant_address: str = ""
    received_on: date | None = None
    term_months: int | None = None
    annual_rate: Decimal | None = None  # percent

    # Evidence that came with the application.
    credit_score: int | None = None
    open_trade_lines: int | None = None
    late_payments: int | None = None
    serious_delinquencies: int | None = None
    bankruptcies: int | None = None
    monthly_debt: Decimal | None = None
    current_dti: Decimal | None = None  # percent
    verified_annual_income: Decimal | None = None
    income_verification: Verification | None = None
    employment: Employment | None = None
