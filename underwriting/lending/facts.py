"""The figures that the rules weigh: evidence, then an underwriter's adjustments on top."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from pydantic import Field

from underwriting.lending.evidence import (
    SUPPLIED,
    CreditReport,
    CreditState,
    Figures,
    IncomeReport,
    Report,
    Supplied,
)
from underwriting.lending.figures import (
    CO,
    CORRECTABLE,
    CORRECTABLE_IF_JOINT,
    FIGURES,
    OF_BOTH,
    SUPPLIABLE,
    Verification,
)
from underwriting.lending.kinds import NEVER, Figure, Kind, Origin, with_figures
from underwriting.lending.payoffs import Payoffs, total_balance, total_payments
from underwriting.lending.policy import Amount, Months, Score
from underwriting.lending.values import Value
from underwriting.lending.worksheet import ConfirmedIncome

CORRECTED = "Corrected by an underwriter"
SUPPLIED_DTI = "the supplied DTI"
# Each is empty for someone who has none of the things that it dates.
MONTHS_SINCE = {
    "months_since_delinquency": ("late_payments", "serious_delinquencies"),
    "months_since_bankruptcy": ("bankruptcies",),
}
_FLAGS = {figure.name: figure for figure in SUPPLIABLE if figure.kind is Kind.YES_NO}


@with_figures((*CORRECTABLE, *CORRECTABLE_IF_JOINT))
class Corrections(Figures):
    credit_score: Score | None = None  # a person gives a real score, never a bureau's code
    co_credit_score: Score | None = None


class Adjustments(Value):
    """What underwriters have changed on a case. The evidence beneath stays as it was."""

    corrections: Corrections = Corrections()
    payoffs: Payoffs | None = None
    amount: Amount | None = None
    term_months: Months | None = None

    @property
    def paid_off(self) -> Decimal:
        return total_payments(self.payoffs or ())

    @property
    def change_figures(self) -> bool:
        """Whether a person typed any figure. Ticking a debt in the credit report is not typing."""
        typed = (payoff for payoff in self.payoffs or () if not payoff.account)
        return any(typed) or bool(self.corrections.as_json())

    def beyond(self, earlier: Self) -> Self:
        """These adjustments, without the payoffs that `earlier` already had."""
        added = tuple(it for it in self.payoffs or () if it not in (earlier.payoffs or ()))
        return self.model_copy(update={"payoffs": added})

    def then(self, later: Self) -> Self:
        """Applies `later` on top of these. Its values win, and so does its list of payoffs."""
        corrections = self.corrections.as_json() | later.corrections.as_json()
        if self.corrections.fields and later.corrections.fields:
            corrections["fields"] = self.corrections.fields | later.corrections.fields
        return self.model_validate(self.as_json() | later.as_json() | {"corrections": corrections})

    def after(self, report: Report) -> Self:
        """A flag that a person has cleared stands again when a later report raises it."""
        raised = {
            prefix + name: None
            for prefix, own in zip(("", CO), report.each or (report,), strict=False)
            for name, value in own
            if value is True and name in _FLAGS
        }
        return self.model_copy(update={"corrections": self.corrections.model_copy(update=raised)})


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


@with_figures((*SUPPLIABLE, *OF_BOTH))
class Facts(Figures):
    purpose: str
    stated_annual_income: Decimal
    paid_off: Decimal = Decimal(0)
    payoff_balance: Decimal | None = None
    housing_added: Decimal | None = None  # to the debts that were reported
    credit_state: CreditState | None = None  # None: no report was obtained
    fraud_alert: bool = False
    credit_report_age_days: int | None = None  # when the facts were established
    income_report_age_days: int | None = None
    other_loans: Decimal | None = None  # the applicant's open and recent ones here, if any
    other_payments: Decimal | None = None  # on those, monthly, if all are known
    contradictions: tuple[Contradiction, ...] = ()
    sources: dict[str, str] = Field(default_factory=dict)
    corrected: tuple[str, ...] | None = None  # by an underwriter; ask `was_corrected`
    # Figures of which a part is unknown, such as debts without rent. No rule passes on one.
    partly_known: tuple[str, ...] | None = None
    each: tuple[Self, Self] | None = None  # with two applicants, their own

    def about(self, position: int) -> Self:
        return self.each[position - 1] if self.each else self

    def for_each(self, values: dict[str, Any]) -> dict[str, Any]:
        """Corrections that give every applicant these values."""
        seconds = {CO + name: values[name] for name in values if self.each and CO + name in FIGURES}
        return values | seconds

    def own_value(self, figure: Figure) -> Any:
        """The value that a correction would replace: one applicant's own, and not the joint one."""
        if not self.each or figure.origin is Origin.OWN_FIELD or figure in OF_BOTH:
            return self.value_of(figure)
        return getattr(self.each[figure.name.startswith(CO)], figure.name.removeprefix(CO))

    def was_corrected(self, name: str) -> bool:
        """Whether the value that the rules weigh rests on an underwriter's correction.

        Two applicants' money is added up, so a correction to either counts. Any other figure is
        taken from one of them, so only a correction to that person's counts.
        """
        if name in (self.corrected or ()):
            return True
        theirs = [own for own in self.each or () if own.was_corrected(name)]
        if (figure := FIGURES.get(name)) and figure.kind is not Kind.MONEY:
            return any(own.value_of(figure) == self.value_of(figure) for own in theirs)
        return bool(theirs)

    @property
    def lacks_housing(self) -> bool:
        """The debts are known but for rent or mortgage, which is all that DTI waits for."""
        return bool(self.qualifying_income) and "monthly_debt" in (self.partly_known or ())

    @property
    def qualifying_income(self) -> Decimal:
        if self.each:
            return self.each[0].qualifying_income + self.each[1].qualifying_income
        verified: Decimal | None = self.verified_annual_income
        stated = self.stated_annual_income
        return stated if verified is None else min(stated, verified)

    @property
    def remaining_debt(self) -> Decimal | None:
        debt: Decimal | None = self.monthly_debt
        rent = self.housing_added or Decimal(0)  # which no loan pays off
        return None if debt is None else max(debt - self.paid_off, rent)

    @property
    def income_shortfall(self) -> Decimal | None:
        """How far verified income falls below stated, as a fraction of stated."""
        stated = self.stated_annual_income
        if self.each:
            if all(own.income_shortfall is None for own in self.each):
                return None
        elif self.verified_annual_income is None:
            return Decimal(0) if self.income_verification is Verification.VERIFIED else None
        return (stated - self.qualifying_income) / stated if stated else Decimal(0)

    @property
    def hits(self) -> list[Figure]:
        """The flags that bar lending, and that nobody has cleared."""
        if self.each:
            return [*self.each[0].hits, *(FIGURES[CO + hit.name] for hit in self.each[1].hits)]
        return [flag for flag in _FLAGS.values() if flag.bars_lending and getattr(self, flag.name)]

    def weighed(self) -> dict[str, Any]:
        """By name, the figures that depend on neither the terms nor the policy."""
        values = vars(self) | {
            "applicants": 2 if self.each else 1,
            "qualifying_income": self.qualifying_income,
            "income_shortfall": self.income_shortfall,
            "fraud_alert": self.fraud_alert if self.credit_state or self.fraud_alert else None,
            "sources_agree": not self.contradictions,
            "other_loans": self.other_loans or Decimal(0),
        }
        for name, counts in MONTHS_SINCE.items():
            if values[name] is None and all(map(self._is_surely_none, counts)):
                values[name] = NEVER
        return values

    def _is_surely_none(self, count: str) -> bool:
        return getattr(self, count) == 0 and count not in (self.partly_known or ())


def establish_facts(
    *,
    purpose: str,
    stated_annual_income: Decimal,
    supplied: Supplied,
    credit: CreditReport | None,
    income: IncomeReport | None,
    adjustments: Adjustments,
    now: datetime,
    earlier_credit: Sequence[CreditReport] = (),
    confirmed: ConfirmedIncome | None = None,
) -> Facts:
    figures: dict[str, Any] = {"stated_annual_income": stated_annual_income}
    sources = {"stated_annual_income": "Stated by the applicant"}
    reports = {Origin.CREDIT: credit, Origin.INCOME: income}
    for figure in SUPPLIABLE:
        if figure.kind is Kind.YES_NO:
            value, source = _flag(figure, supplied, credit, earlier_credit)
        elif figure.origin in reports:
            report = reports[figure.origin]
            value = getattr(report, figure.name, None)
            source = report.source if report else "Not obtained"
        else:
            value, source = getattr(supplied, figure.name), SUPPLIED
        figures[figure.name] = value
        if value is not None or (figure.origin in reports and not figure.often_absent):
            sources[figure.name] = source
    figures["credit_score"] = credit.score if credit else None
    if figures["employment"] is None and supplied.employment:
        figures["employment"], sources["employment"] = supplied.employment, SUPPLIED

    corrections, own = adjustments.corrections, dict(supplied.fields or {})
    sources |= dict.fromkeys(own, SUPPLIED)
    for report in reports.values():
        if report and report.fields:
            own |= report.fields
            sources |= dict.fromkeys(report.fields, report.source)

    corrected = corrections.model_dump(exclude_none=True, exclude={"fields"})
    contradictions = list(_contradictions(supplied, stated_annual_income, figures, sources))
    settled, by_hand = set(corrected), (*corrected, *(corrections.fields or ()))
    if confirmed:
        figures |= confirmed.figures
        sources |= dict.fromkeys(confirmed.figures, confirmed.source)
        settled.update(confirmed.figures)
    return Facts(
        purpose=purpose,
        fields=own | (corrections.fields or {}) or None,
        paid_off=adjustments.paid_off,
        payoff_balance=total_balance(adjustments.payoffs or ()) or None,
        credit_state=credit.state if credit else None,
        fraud_alert=bool(credit and credit.fraud_alert),
        credit_report_age_days=_age_in_days(credit, now),
        income_report_age_days=_age_in_days(confirmed or income, now),
        # Correcting or confirming a figure is how a person settles a contradiction.
        contradictions=tuple(found for found in contradictions if found.figure not in settled),
        sources=sources | dict.fromkeys(by_hand, CORRECTED),
        corrected=by_hand or None,
        **figures | corrected,
    )


def _flag(
    flag: Figure, supplied: Supplied, credit: CreditReport | None, earlier: Sequence[CreditReport]
) -> tuple[bool | None, str]:
    """A yes from any source outweighs a no, and pulling the report again does not clear a hit."""
    reports = (credit, *earlier) if flag.bars_lending else (credit,)
    answers = [(getattr(report, flag.name), report.source) for report in reports if report]
    answers.append((getattr(supplied, flag.name), SUPPLIED))
    return max(answers, key=lambda answer: (None, False, True).index(answer[0]))


def _age_in_days(report: Report | ConfirmedIncome | None, now: datetime) -> int | None:
    return max((now - report.as_of).days, 0) if report else None


def _contradictions(
    supplied: Supplied, stated_income: Decimal, figures: dict[str, Any], sources: dict[str, str]
) -> Iterator[Contradiction]:
    claimed = supplied.model_dump(exclude_none=True, exclude={"fields"})
    from_dti = supplied.debt_from_dti(stated_income)
    pairs = [(name, figures.get(name), sources.get(name, "")) for name in claimed]
    pairs.append(("monthly_debt", from_dti, SUPPLIED_DTI))
    if from_dti is not None and "monthly_debt" not in claimed:
        claimed["monthly_debt"] = from_dti
        pairs.append(("monthly_debt", figures["monthly_debt"], sources["monthly_debt"]))
    for name, other, source in pairs:
        agree = FIGURES[name].agree
        if agree and other is not None and not agree(claimed[name], other):
            yield Contradiction(
                figure=name, supplied=str(claimed[name]), other=str(other), other_source=source
            )


def debt_contradictions(
    found: Iterable[Contradiction], stated: Decimal | None, debt: Decimal | None, source: str
) -> tuple[Contradiction, ...]:
    """Compares monthly debt afresh, once housing or a second applicant has been brought in."""
    kept = tuple(
        each
        for each in found
        if each.figure.removeprefix(CO) != "monthly_debt" or each.other_source == SUPPLIED_DTI
    )
    claimed, name = Supplied.model_construct(monthly_debt=stated), "monthly_debt"
    return (*kept, *_contradictions(claimed, Decimal(0), {name: debt}, {name: source}))
