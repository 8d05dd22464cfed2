"""The facts that a notice needs and the record may lack, as a person enters them."""

from datetime import date
from enum import StrEnum

from underwriting.lending.evidence import Bureau
from underwriting.lending.values import Value


class Fact(StrEnum):
    """Each is named as the page names it."""

    ADDRESSEE = "the applicant's name in letters that print and fit the envelope"
    ADDRESS = "the applicant's address"
    LENDER = "the lender's details"
    BUREAU = "the credit bureau"
    SCORE_BASIS = "the score's date and range"
    PERCENTILE = "how the score compares with other people's"
    KEY_FACTORS = "the score's key factors"
    INCOME_AGENCY = "the agency that reported income, in letters that print"
    ITEMS = "the items asked for, in letters that print"


class Creditor(Value):
    name: str
    address: str
    phone: str
    agency_name: str
    agency_address: str


class ScoreBasis(Value):
    dated: date
    lowest: int
    highest: int


class Entered(Value):
    addressee: str | None = None
    address: str | None = None
    lender: Creditor | None = None
    bureau: Bureau | None = None
    debt_was_stated: bool | None = None  # by the applicant, so there is no bureau
    score_basis: ScoreBasis | None = None
    percentile: int | None = None
    key_factors: tuple[str, ...] | None = None
    income_agency: Bureau | None = None
    items: tuple[str, ...] | None = None

    def for_a_later_review(self) -> "Entered":
        """Only the facts that still hold in a later round, which may use another credit report."""
        return Entered(addressee=self.addressee, address=self.address, lender=self.lender)
