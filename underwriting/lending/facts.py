"""The figures that the rules weigh: evidence, then an underwriter's adjustments on top."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field

from underwriting.lending.codes import in_words
from underwriting.lending.evidence import (
    CREDIT_FIGURES,
    INCOME_FIGURES,
    SUPPLIED,
    CreditReport,
    CreditState,
    Figures,
    IncomeReport,
    Supplied,
)
from underwriting.lending.figures import CORRECTABLE, FIGURES, figures_from
from underwriting.lending.kinds import Origin, with_figures
from underwriting.lending.money import dollars
from underwriting.lending.policy import Amount, Months, Score
from underwriting.lending.values import Value

CORRECTED = "Corrected by an underwriter"
LONGEST_CREDITOR = 200

FIGURE_LABELS = {figure.name: figure.label for figure in CORRECTABLE}


def show_figure(value: object) -> str:
    if value is None:
        return "Unknown"
    if isinstance(value, Decimal):
        return dollars(value)
    return in_words(str(value))


@with_figures(CORRECTABLE)
class Corrections(Figures):
    credit_score: Score | None = None  # a person gives a real score, never a bureau's code


class Payoff(Value):
    """A debt that a consolidation loan pays off directly."""

    creditor: Annotated[str, Field(min_length=1, max_length=LONGEST_CREDITOR)]
    monthly_payment: Amount


class Adjustments(Value):
    """What underwriters have changed on a case. The evidence beneath stays as it was."""

    corrections: Corrections = Corrections()
    payoffs: Annotated[tuple[Payoff, ...], Field(max_length=50)] | None = None
    amount: Amount | None = None
    term_months: Months | None = None

    @property
    def paid_off(self) -> Decimal:
        return sum((payoff.monthly_payment for payoff in self.payoffs or ()), Decimal(0))

    @property
    def change_figures(self) -> bool:
        return bool(self.payoffs or self.corrections.as_json())

    def then(self, later: Self) -> Self:
        """Later values win; a list of payoffs replaces the earlier list."""
        corrections = self.corrections.as_json() | later.corrections.as_json()
        return self.model_validate(self.as_json() | later.as_json() | {"corrections": corrections})


class Contradiction(Value):
    figure: str
    supplied: str  # the two values, written as JSON would hold them
    other: str
    other_source: str

    @property
    def values(self) -> list[Any]:
        return [FIGURES[self.figure].read(stored) for stored in (self.supplied, self.other)]

    def describe(self, other_source: str) -> str:
        # The first release stored words, such as "$2,400". Those are shown as they are.
        figure = FIGURES[self.figure]
        supplied, other = (
            stored if value is None else figure.show(value)
            for stored, value in zip((self.supplied, self.other), self.values, strict=True)
        )
        return f"{figure.label}: {supplied} supplied, {other} from {other_source}"

    def __str__(self) -> str:
        return self.describe(self.other_source)


@with_figures((*figures_from(Origin.CREDIT), *figures_from(Origin.INCOME)))
class Facts(Figures):
    purpose: str
    stated_annual_income: Decimal
    paid_off: Decimal = Decimal(0)
    credit_state: CreditState | None = None  # None: no report was obtained
    fraud_alert: bool = False
    contradictions: tuple[Contradiction, ...] = ()
    sources: dict[str, str] = {}

    @property
    def qualifying_income(self) -> Decimal:
        verified: Decimal | None = self.verified_annual_income
        stated = self.stated_annual_income
        return stated if verified is None else min(stated, verified)

    @property
    def remaining_debt(self) -> Decimal | None:
        debt: Decimal | None = self.monthly_debt
        return None if debt is None else max(debt - self.paid_off, Decimal(0))


def establish_facts(
    *,
    purpose: str,
    stated_annual_income: Decimal,
    supplied: Supplied,
    credit: CreditReport | None,
    income: IncomeReport | None,
    adjustments: Adjustments,
) -> Facts:
    figures: dict[str, Any] = {"stated_annual_income": stated_annual_income}
    sources = {"stated_annual_income": "Stated by the applicant"}
    for report, names in ((credit, CREDIT_FIGURES), (income, INCOME_FIGURES)):
        figures |= {name: getattr(report, name, None) for name in names}
        sources |= dict.fromkeys(names, report.source if report else "Not obtained")
    figures["credit_score"] = credit.score if credit else None
    if figures["employment"] is None and supplied.employment:
        figures["employment"], sources["employment"] = supplied.employment, SUPPLIED

    corrected = adjustments.corrections.model_dump(exclude_none=True)
    contradictions = _contradictions(supplied, stated_annual_income, figures, sources)
    return Facts(
        purpose=purpose,
        paid_off=adjustments.paid_off,
        credit_state=credit.state if credit else None,
        fraud_alert=bool(credit and credit.fraud_alert),
        # Correcting a figure is how a person settles a contradiction.
        contradictions=tuple(found for found in contradictions if found.figure not in corrected),
        sources=sources | dict.fromkeys(corrected, CORRECTED),
        **figures | corrected,
    )


def _contradictions(
    supplied: Supplied, stated_income: Decimal, figures: dict[str, Any], sources: dict[str, str]
) -> Iterator[Contradiction]:
    claimed = supplied.model_dump(exclude_none=True)
    from_dti = supplied.debt_from_dti(stated_income)
    pairs = [(name, figures.get(name), sources.get(name, "")) for name in claimed]
    pairs.append(("monthly_debt", from_dti, "the supplied DTI"))
    if from_dti is not None and "monthly_debt" not in claimed:
        claimed["monthly_debt"] = from_dti
        pairs.append(("monthly_debt", figures["monthly_debt"], sources["monthly_debt"]))
    for name, other, source in pairs:
        agree = FIGURES[name].agree
        if agree and other is not None and not agree(claimed[name], other):
            yield Contradiction(
                figure=name, supplied=str(claimed[name]), other=str(other), other_source=source
            )
