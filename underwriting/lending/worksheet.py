"""Adding up the pay stubs and W-2s that count, job by job, into verified income."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field

from underwriting.lending.figures import Verification
from underwriting.lending.income import (
    FIGURE_LABELS,
    W2,
    Frequency,
    PayStub,
    show_figure,
    stub_income,
    w2_income,
)
from underwriting.lending.values import Value

# The figures that a person may fix or type, by the kind of document.
TYPED_FIGURES = {
    "pay_stub": ("gross_pay", "frequency", "ytd_gross", "net_pay", "pay_date"),
    "w2": ("medicare_wages", "wages", "tax_year"),
}
MOST_PAY = Decimal("9999999.99")
# Even a job that pays monthly has a stub within this of any other job's.
JOB_ENDED_AFTER = timedelta(days=45)

Pay = Annotated[Decimal, Field(ge=0, le=MOST_PAY, decimal_places=2)]
# A file may hold several stubs: "2.1" is the first in document 2. "2.0" is typed with no reading.
PartKey = Annotated[str, Field(pattern=r"^[0-9]{1,4}\.[0-9]{1,4}$")]


def document_in(part: PartKey) -> int:
    return int(part.partition(".")[0])


class Entry(Value):
    """One stub or W-2 that counts. It holds no name, so a command may carry it."""

    part: PartKey
    kind: Literal["pay_stub", "w2"]
    applicant: Literal[1, 2] = 1
    job: PartKey  # entries with the same one are for the same job

    gross_pay: Pay | None = None
    frequency: Frequency | None = None
    ytd_gross: Pay | None = None
    net_pay: Pay | None = None
    pay_date: date | None = None
    medicare_wages: Pay | None = None
    wages: Pay | None = None
    tax_year: Annotated[int, Field(ge=1900, le=2999)] | None = None

    @property
    def document(self) -> int:
        return document_in(self.part)

    @property
    def figures(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in TYPED_FIGURES[self.kind]}

    @property
    def values(self) -> PayStub | W2:
        return (PayStub if self.kind == "pay_stub" else W2).model_validate(self.figures)

    @property
    def yearly(self) -> Decimal | None:
        values = self.values
        return stub_income(values) if isinstance(values, PayStub) else w2_income(values)

    @property
    def in_words(self) -> str:
        known = {name: value for name, value in self.figures.items() if value is not None}
        return "; ".join(f"{FIGURE_LABELS[name]}: {show_figure(known[name])}" for name in known)


class ConfirmedIncome(Value):
    """The worksheet as a person last confirmed it."""

    entries: tuple[Entry, ...]
    left_out: tuple[PartKey, ...] = ()  # seen, and not counted
    by: str
    as_of: AwareDatetime
    raised_by: tuple[str, ...] = ()  # who made it more than the documents were read to show

    @property
    def yearly(self) -> Decimal:
        return yearly_income(self.entries)

    @property
    def figures(self) -> dict[str, Any]:
        """They take the place of the income report's."""
        return {"verified_annual_income": self.yearly, "income_verification": Verification.VERIFIED}

    def of_applicant(self, position: int) -> Self | None:
        """None if nothing of theirs counts."""
        theirs = tuple(entry for entry in self.entries if entry.applicant == position)
        return self.model_copy(update={"entries": theirs}) if income_lines(theirs) else None

    @property
    def source(self) -> str:
        return "Documents, raised by hand" if self.raised_by else "Documents, confirmed"


def one_for_each_job(entries: Iterable[Entry], kind: str) -> list[Entry]:
    """For each job, the stub or W-2 that shows the least pay.

    That way one good week is not taken for the whole year. Only W-2s of each person's latest year
    are considered.
    """
    known = [entry for entry in entries if entry.kind == kind and entry.yearly is not None]
    jobs: dict[tuple[int, str], Entry] = {}
    for entry in sorted(known, key=lambda entry: entry.yearly or 0):
        years = (other.tax_year or 0 for other in known if other.applicant == entry.applicant)
        if kind != "w2" or (entry.tax_year or 0) == max(years):
            jobs.setdefault((entry.applicant, entry.job), entry)
    return sorted(jobs.values(), key=known.index)


def is_from_a_former_job(stub: Entry, entries: Iterable[Entry]) -> bool:
    """Whether its job's stubs stop well before the same person's latest from another job."""
    theirs = [each for each in entries if each.applicant == stub.applicant]
    paid = [(each.pay_date, each.job) for each in theirs if each.pay_date]
    if not stub.pay_date or not paid:
        return False
    last_at_this_job = max((day for day, job in paid if job == stub.job), default=stub.pay_date)
    return max(day for day, _ in paid) - last_at_this_job > JOB_ENDED_AFTER


def income_lines(entries: Sequence[Entry]) -> list[Entry]:
    """The entries whose pay is added up.

    A person's W-2s count only if they have no stub, because a W-2 may be from a job that has ended.
    """
    stubs = one_for_each_job(entries, "pay_stub")
    have_stubs = {stub.applicant for stub in stubs}
    return stubs + [w2 for w2 in one_for_each_job(entries, "w2") if w2.applicant not in have_stubs]


def yearly_income(entries: Sequence[Entry]) -> Decimal:
    return sum((line.yearly or Decimal(0) for line in income_lines(entries)), Decimal(0))
