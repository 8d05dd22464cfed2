"""Credit and income evidence, in one shape whoever provides it. None is unknown, never zero."""

from datetime import UTC, datetime, time
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import AwareDatetime, BeforeValidator, Field

from underwriting.lending.figures import (
    CO,
    OF_EACH_APPLICANT,
    SCORE_DETAILS,
    SECOND_APPLICANT,
    SUPPLIABLE,
    figures_from,
)
from underwriting.lending.key_factors import LONGEST_KEY_FACTOR, split_factors
from underwriting.lending.kinds import LARGEST_NUMBER, Figure, Kind, Origin, with_figures
from underwriting.lending.masking import Mask
from underwriting.lending.payoffs import Payoffs
from underwriting.lending.values import Code, Scalar, Value

LONGEST_LABEL = 300
Label = Annotated[str, Field(max_length=LONGEST_LABEL, pattern=r"^[^\x00-\x08\x0b-\x1f]*$")]

SUPPLIED = "Supplied with the application"
USUAL_SCALE = 300, 850  # of a credit score
_MIDDAY = time(12, tzinfo=UTC)  # which is on the same day in every US time zone


class CreditState(StrEnum):
    """What the bureaus had on the applicant. An outage has no state, as it gives no report."""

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

    def of_applicant(self, position: int) -> Self:
        """One applicant's figures out of a joint set, without the `co_` before their names."""
        prefix, held = "" if position == 1 else CO, type(self).model_fields
        names = (figure.name for figure in OF_EACH_APPLICANT if figure.name in held)
        own = {name: getattr(self, prefix + name) for name in names}
        return self.model_validate(own | {"fields": self.fields})

    if TYPE_CHECKING:

        def __getattr__(self, figure: str) -> Any: ...


class Report(Figures):
    source: Annotated[Label, Field(min_length=1)]
    as_of: AwareDatetime
    each: tuple[Self, Self] | None = None  # in a report on two applicants, their own

    @classmethod
    def on_both(cls, first: Self, second: Self, **together: Any) -> Self:
        """Joins two applicants' reports into one.

        The joint report has every flag that either of them raises, and the figures in `together`.
        """
        flags: dict[str, Any] = {
            name: True for own in (first, second) for name, value in own if value is True
        }
        dated = min(first.as_of, second.as_of)
        return cls(source=first.source, as_of=dated, each=(first, second), **flags | together)

    def about(self, position: int) -> Self | None:
        """One applicant's own report. None if this one does not cover them."""
        if self.each:
            return self.each[position - 1]
        return self if position == 1 else None


AnyReport = TypeVar("AnyReport", bound=Report)


@with_figures(figures_from(Origin.CREDIT))
class CreditReport(Report):
    state: CreditState = CreditState.AVAILABLE
    score_min: int = USUAL_SCALE[0]
    score_max: int = USUAL_SCALE[1]
    score_percentile: Annotated[int, Field(ge=0, le=100)] | None = None  # the % who score lower
    key_factors: Annotated[tuple[Label, ...], Field(max_length=5)] = ()
    bureau: Bureau | None = None  # that of the score
    other_bureaus: Annotated[tuple[Bureau, ...], Field(max_length=12)] | None = None
    fraud_alert: bool = False
    # How much of `monthly_debt` is housing, as a mortgage is. If absent, it has all housing in it.
    housing_in_debt: Annotated[Decimal, Field(ge=0, le=LARGEST_NUMBER)] | None = None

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


_SUPPLIED = (*SUPPLIABLE, *SCORE_DETAILS, *(it for it in SECOND_APPLICANT if not it.personal))
_SUPPLIED_TEXT = [figure for figure in _SUPPLIED if figure.kind is Kind.TEXT]


@with_figures(_SUPPLIED)
class Supplied(Figures):
    """The figures that came with an application."""

    payoffs: Annotated[Payoffs | None, BeforeValidator(lambda given: given or None)] = None

    @property
    def is_joint(self) -> bool:
        return self.co_stated_annual_income is not None

    @property
    def may_need_masking(self) -> bool:
        return bool(self.payoffs or any(getattr(self, it.name) for it in _SUPPLIED_TEXT))

    def masked(self, mask: Mask) -> Self:
        payoffs = tuple(payoff.masked(mask) for payoff in self.payoffs or ())
        texts = {
            figure.name: mask.whole(text)[: figure.longest]
            for figure in _SUPPLIED_TEXT
            if (text := getattr(self, figure.name))
        }
        return self.model_copy(update={"payoffs": payoffs or None, **texts})

    def debt(self, stated_annual_income: Decimal) -> Decimal | None:
        """One applicant's monthly debt, housing included."""
        given: Decimal | None = self.monthly_debt
        return self.debt_from_dti(stated_annual_income) if given is None else given

    def debt_of_both(self, first_income: Decimal) -> Decimal | None:
        """With what they share counted once."""
        income: Decimal = first_income + self.co_stated_annual_income
        dti: Decimal | None = self.joint_dti
        if dti is not None and income and None in (self.monthly_debt, self.co_monthly_debt):
            return dti * income / 1200
        first = self.debt(first_income)
        second = self.of_applicant(2).debt(self.co_stated_annual_income)
        if first is None or second is None:
            return None
        return first + second - min(self.shared_monthly_debt or 0, first, second)

    def debt_from_dti(self, stated_annual_income: Decimal) -> Decimal | None:
        dti: Decimal | None = self.current_dti
        if dti is None or not stated_annual_income:
            return None
        return dti * stated_annual_income / 1200

    def report(
        self, schema: type[AnyReport], stated_annual_income: Decimal, as_of: AwareDatetime
    ) -> AnyReport:
        """Those of the figures that belong in a report of this kind.

        Credit figures are as old as their score, if the application dates it.
        """
        if self.is_joint:
            first = self.of_applicant(1).report(schema, stated_annual_income, as_of)
            second = self.of_applicant(2).report(schema, self.co_stated_annual_income, as_of)
            debt = {"monthly_debt": self.debt_of_both(stated_annual_income)}
            return schema.on_both(first, second, **debt if schema is CreditReport else {})
        if schema is CreditReport and self.score_date:
            as_of = min(as_of, datetime.combine(self.score_date, _MIDDAY))
        figures: dict[str, Any] = {"monthly_debt": self.debt_from_dti(stated_annual_income)}
        figures |= self.model_dump(exclude_none=True, exclude={"fields"})
        factors = split_factors(self.key_factors or "")
        figures["key_factors"] = [it[:LONGEST_KEY_FACTOR] for it in factors]  # a mask may be longer
        return schema.model_validate(figures | {"source": SUPPLIED, "as_of": as_of}, extra="ignore")
