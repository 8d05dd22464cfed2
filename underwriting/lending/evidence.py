"""Credit and income evidence, in one shape whoever provides it. None is unknown, never zero."""

from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import AwareDatetime, Field

from underwriting.lending.figures import SUPPLIABLE, figures_from
from underwriting.lending.kinds import Figure, Origin, with_figures
from underwriting.lending.masking import Mask
from underwriting.lending.values import DECIMAL_OR_DATE, Code, Scalar, Value

LONGEST_LABEL = 300
Label = Annotated[str, Field(max_length=LONGEST_LABEL, pattern=r"^[^\x00-\x08\x0b-\x1f]*$")]

SUPPLIED = "Supplied with the application"
LONGEST_OWN_TEXT = 200


class CreditState(StrEnum):
    """A bureau outage is none of these: then there is no report at all."""

    AVAILABLE = "available"
    PARTIAL = "partial"  # some bureaus gave a file and a score, and others no file
    FROZEN = "frozen"
    NO_FILE = "no_file"
    NO_SCORE = "no_score"


class Bureau(Value):
    name: Label
    address: Label
    phone: Label


class Figures(Value):
    """The base of the schemas that `with_figures` completes."""

    fields: dict[Code, Scalar] | None = None  # the lender's own, as JSON holds them

    def value_of(self, figure: Figure) -> Any:
        if figure.origin is Origin.OWN_FIELD:
            return figure.read((self.fields or {}).get(figure.name))
        return getattr(self, figure.name)

    def masked(self, mask: Mask) -> Self:
        """A field of text could hold the applicant's name or address."""
        if not self.fields:
            return self
        hidden = {
            name: mask.whole(value)[:LONGEST_OWN_TEXT]
            for name, value in self.fields.items()
            if isinstance(value, str) and not DECIMAL_OR_DATE.fullmatch(value)
        }
        return self.model_copy(update={"fields": self.fields | hidden})

    if TYPE_CHECKING:

        def __getattr__(self, figure: str) -> Any: ...


class Report(Figures):
    source: Annotated[Label, Field(min_length=1)]
    as_of: AwareDatetime


AnyReport = TypeVar("AnyReport", bound=Report)


@with_figures(figures_from(Origin.CREDIT))
class CreditReport(Report):
    state: CreditState = CreditState.AVAILABLE
    score_min: int = 300
    score_max: int = 850
    score_percentile: Annotated[int, Field(ge=0, le=100)] | None = None  # the % who score lower
    key_factors: Annotated[tuple[Label, ...], Field(max_length=5)] = ()
    bureau: Bureau | None = None  # that of the score
    other_bureaus: Annotated[tuple[Bureau, ...], Field(max_length=12)] | None = None
    fraud_alert: bool = False

    @property
    def score(self) -> int | None:
        """Bureaus put codes such as 9002 in the score's place; those are no score."""
        score = self.credit_score
        if self.state not in (CreditState.AVAILABLE, CreditState.PARTIAL) or score is None:
            return None
        return score if self.score_min <= score <= self.score_max else None


@with_figures(figures_from(Origin.INCOME))
class IncomeReport(Report):
    bureau: Bureau | None = None  # if the source is a consumer reporting agency


@with_figures(SUPPLIABLE)
class Supplied(Figures):
    """The figures that came with an application."""

    def debt_from_dti(self, stated_annual_income: Decimal) -> Decimal | None:
        dti: Decimal | None = self.current_dti
        if dti is None or not stated_annual_income:
            return None
        return dti * stated_annual_income / 1200

    def report(
        self, schema: type[AnyReport], stated_annual_income: Decimal, as_of: AwareDatetime
    ) -> AnyReport:
        """Those of the figures that belong in a report of this kind."""
        figures = {"monthly_debt": self.debt_from_dti(stated_annual_income)}
        figures |= self.model_dump(exclude_none=True, exclude={"fields"})
        return schema.model_validate(figures | {"source": SUPPLIED, "as_of": as_of}, extra="ignore")
