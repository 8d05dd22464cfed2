"""A credit report line by line, in one shape whichever bureau or gateway it came from.

It holds no name, address, taxpayer number or whole account number. A borrower is known by their
position on the case, and each line lists the positions of those whom it is about.
"""

from collections import Counter
from datetime import date
from decimal import Decimal
from enum import StrEnum
from hashlib import sha256
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from underwriting.lending.evidence import LONGEST_LABEL, Bureau, CreditState, Label
from underwriting.lending.identifiers import without_identifiers
from underwriting.lending.masking import Mask
from underwriting.lending.values import Value
from underwriting.plumbing.text import strip_controls

MOST_LINES = 1000  # of each kind

Position = Annotated[int, Field(ge=1, le=2)]
Positions = Annotated[tuple[Position, ...], Field(min_length=1, max_length=2)]
Dollars = Annotated[Decimal, Field(ge=0, max_digits=11, decimal_places=2)]
Times = Annotated[int, Field(ge=0, le=999)]


def as_label(words: str, mask: Mask) -> str:
    """A bureau's free text, which may quote a name or a number, made fit to keep."""
    plain = strip_controls(words[: 2 * LONGEST_LABEL])
    return mask.whole(without_identifiers(plain))[:LONGEST_LABEL]


class FileState(StrEnum):
    RETURNED = "returned"
    FROZEN = "frozen"
    NO_FILE = "no_file"
    ERROR = "error"


class BureauFile(Value):
    """One bureau's answer about one borrower."""

    bureau: Label
    state: FileState = FileState.RETURNED
    contact: Bureau | None = None


class BureauScore(Value):
    bureau: Label
    model: Label = ""
    value: int | None = None
    lowest: int = 300
    highest: int = 850
    factors: Annotated[tuple[Label, ...], Field(max_length=10)] = ()
    inquiries_hurt: bool = False
    percentile: Annotated[int, Field(ge=0, le=100)] | None = None  # of consumers who score lower

    @property
    def points(self) -> int | None:
        """Bureaus put codes such as 9002 in the score's place; those are no score."""
        return self.value if self.value and self.lowest <= self.value <= self.highest else None


class AlertKind(StrEnum):
    """What an alert is about. Each value but `OTHER` is the name of the figure that it sets."""

    FRAUD = "fraud_alert"
    OFAC = "ofac_match"
    DECEASED = "deceased"
    ADDRESS = "address_discrepancy"
    MILITARY = "military"
    OTHER = "other"


class Alert(Value):
    kind: AlertKind = AlertKind.OTHER
    text: Label


class Borrower(Value):
    position: Position = 1
    files: Annotated[tuple[BureauFile, ...], Field(min_length=1, max_length=12)]
    scores: Annotated[tuple[BureauScore, ...], Field(max_length=24)] = ()
    alerts: Annotated[tuple[Alert, ...], Field(max_length=100)] = ()
    cleared: tuple[AlertKind, ...] = ()  # screened for, and not found

    @property
    def decision_score(self) -> BureauScore | None:
        """The middle of three bureaus' scores, or the lower of two.

        Where a bureau gives several, its first counts, and a VantageScore only if it has no other.
        """
        by_bureau: dict[str, BureauScore] = {}
        for score in sorted(self.scores, key=lambda score: "vantage" in score.model.lower()):
            if score.points:
                by_bureau.setdefault(score.bureau, score)
        ranked = sorted(by_bureau.values(), key=lambda score: score.points or 0)
        return ranked[(len(ranked) - 1) // 2] if ranked else None

    @property
    def state(self) -> CreditState | None:
        """None if errors kept the bureaus from saying anything."""
        answers = {file.state for file in self.files}
        if FileState.RETURNED in answers:
            if not self.decision_score:
                return CreditState.NO_SCORE
            return CreditState.PARTIAL if len(answers) > 1 else CreditState.AVAILABLE
        if FileState.FROZEN in answers:
            return CreditState.FROZEN
        return None if FileState.ERROR in answers else CreditState.NO_FILE


class AccountKind(StrEnum):
    REVOLVING = "revolving"
    INSTALLMENT = "installment"
    STUDENT = "student"
    MORTGAGE = "mortgage"
    COLLECTION = "collection"
    OTHER = "other"


class Rating(StrEnum):
    """How an account stands now."""

    AS_AGREED = "as_agreed"
    LATE = "late"  # 30 to 89 days
    SERIOUSLY_LATE = "seriously_late"
    COLLECTION = "collection"
    CHARGED_OFF = "charged_off"
    REPOSSESSED = "repossessed"  # or foreclosed
    BANKRUPTCY = "bankruptcy"
    UNRATED = "unrated"


class Account(Value):
    """A tradeline. One that two borrowers owe appears once."""

    id: str = ""  # given by `CreditLines`, and the same in a later report
    owed_by: Positions = (1,)
    creditor: Label
    last_four: Annotated[str, Field(max_length=4, pattern=r"^[^\x00-\x1f]*$")] = ""
    kind: AccountKind
    is_open: bool = True
    authorized_user: bool = False
    disputed: bool = False
    opened: date | None = None
    reported: date | None = None
    limit: Dollars | None = None  # or a loan's first balance
    balance: Dollars | None = None
    payment: Dollars | None = None
    past_due: Dollars | None = None
    rating: Rating = Rating.UNRATED
    late_30: Times = 0
    late_60: Times = 0
    late_90: Times = 0
    last_delinquent: date | None = None


class Inquiry(Value):
    about: Positions = (1,)
    creditor: Label
    made: date | None = None


class PublicRecord(Value):
    about: Positions = (1,)
    kind: Label
    is_bankruptcy: bool = False
    filed: date | None = None
    outcome: Label = ""
    amount: Dollars | None = None


class CreditLines(Value):
    borrowers: Annotated[tuple[Borrower, ...], Field(min_length=1, max_length=2)]
    accounts: Annotated[tuple[Account, ...], Field(max_length=MOST_LINES)]
    inquiries: Annotated[tuple[Inquiry, ...], Field(max_length=MOST_LINES)] = ()
    public_records: Annotated[tuple[PublicRecord, ...], Field(max_length=MOST_LINES)] = ()

    @field_validator("accounts")
    @classmethod
    def _give_ids(cls, accounts: tuple[Account, ...]) -> tuple[Account, ...]:
        """Gives each account an id that is the same in a later report.

        It is made from the creditor, last four digits and opening date. Accounts that share all
        three are told apart by their order.
        """
        seen: Counter[str] = Counter()
        named = []
        for account in accounts:
            lasting = f"{account.creditor}|{account.last_four}|{account.opened}"
            seen[lasting] += 1
            digest = sha256(f"{lasting}|{seen[lasting]}".encode()).hexdigest()
            named.append(account.model_copy(update={"id": f"a{digest[:11]}"}))
        return tuple(named)

    @model_validator(mode="after")
    def _lines_are_about_its_borrowers(self) -> Self:
        positions = [borrower.position for borrower in self.borrowers]
        named = {position for account in self.accounts for position in account.owed_by}
        named.update(*(inquiry.about for inquiry in self.inquiries))
        named.update(*(record.about for record in self.public_records))
        if len(set(positions)) < len(positions) or not named <= set(positions):
            raise ValueError("each line must be about a borrower, and each borrower listed once")
        return self

    def about(self, position: int) -> Self:
        """One borrower's own report: their scores and alerts, and the accounts that they owe."""
        return self.model_copy(
            update={
                "borrowers": tuple(b for b in self.borrowers if b.position == position),
                "accounts": tuple(a for a in self.accounts if position in a.owed_by),
                "inquiries": tuple(i for i in self.inquiries if position in i.about),
                "public_records": tuple(r for r in self.public_records if position in r.about),
            }
        )
