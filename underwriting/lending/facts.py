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
    Money,
    Supplied,
)
from underwriting.lending.money import dollars
from underwriting.lending.policy import Amount, Months, Score
from underwriting.lending.values import Value

CORRECTED = "Corrected by an underwriter"
LONGEST_CREDITOR = 200

# Two honest sources rarely match to the unit. Within these they are taken to agree.
SCORES_AGREE_WITHIN = 25
AMOUNTS_AGREE_WITHIN = Decimal("0.10")
MARKS = ("late_payments", "serious_delinquencies", "bankruptcies")

FIGURE_LABELS = {
    "credit_score": "Credit score",
    "open_trade_lines": "Open trade lines",
    "late_payments": "Late payments",
    "serious_delinquencies": "Serious delinquencies",
    "bankruptcies": "Bankruptcies",
    "monthly_debt": "Monthly debt",
    "stated_annual_income": "Stated income",
    "verified_annual_income": "Verified income",
    "income_verification": "Income verification",
    "employment": "Employment",
}


def show_figure(value: object) -> str:
    if value is None:
        return "Unknown"
    if isinstance(value, Decimal):
        return dollars(value)
    return in_words(str(value))


class Corrections(Figures):
    credit_score: Score | None = None
    stated_annual_income: Money | None = None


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
    supplied: str
    other: str
    other_source: str

    def __str__(self) -> str:
        label = FIGURE_LABELS[self.figure]
        return f"{label}: {self.supplied} supplied, {self.other} from {self.other_source}"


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
        if self.verified_annual_income is None:
            return self.stated_annual_income
        return min(self.stated_annual_income, self.verified_annual_income)

    @property
    def remaining_debt(self) -> Decimal | None:
        if self.monthly_debt is None:
            return None
        return max(self.monthly_debt - self.paid_off, Decimal(0))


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
        if other is not None and not _agree(name, claimed[name], other):
            yield Contradiction(
                figure=name,
                supplied=show_figure(claimed[name]),
                other=show_figure(other),
                other_source=source,
            )


def _agree(name: str, one: Any, other: Any) -> bool:
    if name == "credit_score":
        return bool(abs(one - other) <= SCORES_AGREE_WITHIN)
    if isinstance(one, Decimal):
        return bool(abs(one - other) <= max(one, other) * AMOUNTS_AGREE_WITHIN)
    if name == "employment":
        return bool((one == "unemployed") == (other == "unemployed"))
    return name not in MARKS or bool(one) == bool(other)
