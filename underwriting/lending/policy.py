"""What a lending policy holds, and what makes one nonsense."""

import json
from decimal import Decimal
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from underwriting.lending.figures import WEIGHABLE
from underwriting.lending.kinds import Figure
from underwriting.lending.money import Rounding, Terms
from underwriting.lending.own_fields import OwnField, check_field
from underwriting.lending.requirements import check_requirement, read_limit
from underwriting.lending.rule_rows import STANDARD_RULES, RuleRow, in_order, with_standard_rules
from underwriting.lending.rules import Rule
from underwriting.lending.values import Code, Value

# Pass this as the context when validating a stored policy. It was checked when it was written, so
# it skips today's checks and gets none of today's standard rules.
AS_STORED = {"stored": True}


def _fraction(value: Decimal) -> Decimal:
    if value > 1:
        raise ValueError(f"{value} would be {value:.0%}; for {value}% write {value / 100}")
    return value


def _rate_in_percent(value: Decimal) -> Decimal:
    if 0 < value < 1:
        raise ValueError(f"the rate is in percent; for {value:%} write {value.scaleb(2)}")
    return value


Score = Annotated[int, Field(ge=250, le=900)]
Fraction = Annotated[Decimal, Field(ge=0, decimal_places=4), AfterValidator(_fraction)]
Amount = Annotated[Decimal, Field(gt=0, max_digits=14, decimal_places=2)]
Months = Annotated[int, Field(ge=1, le=480)]
Rate = Annotated[Decimal, Field(ge=0, le=100, decimal_places=4), AfterValidator(_rate_in_percent)]
Purpose = Annotated[str, Field(pattern=r"^[a-z0-9]+(_[a-z0-9]+)*$", max_length=64)]


Fault = tuple[tuple[str | int, ...], str]  # where in the policy, and the cause


class Unworkable(ValueError):
    """Each part of a policy is valid by itself, but together they make no sense."""

    def __init__(self, faults: list[Fault]) -> None:
        self.faults = faults
        places = (".".join(key for key in where if isinstance(key, str)) for where, _ in faults)
        said = (f"{place}: {cause}" for place, (_, cause) in zip(places, faults, strict=True))
        super().__init__("; ".join(said))


class JointScore(StrEnum):
    """Whose credit score decides, and sets the price, when two people apply."""

    LOWER = "lower"
    HIGHER = "higher"
    FIRST = "first"


class Limits(Value):
    """The limits for one loan purpose."""

    min_credit_score: Score
    max_dti: Annotated[Fraction, Field(gt=0)]
    decline_below_credit_score: Score
    decline_above_dti: Fraction

    @field_validator("decline_below_credit_score")
    @classmethod
    def _floors_are_in_order(cls, floor: int, given: ValidationInfo) -> int:
        if floor > (approves := given.data.get("min_credit_score", floor)):
            raise ValueError(
                f"the decline floor ({floor}) is above the approval floor ({approves})"
            )
        return floor

    @field_validator("decline_above_dti")
    @classmethod
    def _ceilings_are_in_order(cls, dti: Decimal, given: ValidationInfo) -> Decimal:
        if dti < (approves := given.data.get("max_dti", dti)):
            raise ValueError(
                f"the DTI that declines ({dti}) is below the DTI that approves ({approves})"
            )
        return dti


class Price(Value):
    """A row of the price grid. A bound that is left out fits every loan."""

    min_credit_score: Score | None = None
    max_term_months: Months | None = None
    annual_rate: Rate
    fee: Annotated[Fraction, Field(lt=1)] = Decimal(0)  # of the amount, taken from the proceeds

    def fits(self, credit_score: int | None, term_months: int) -> bool:
        return (self.min_credit_score or 0) <= (credit_score or 0) and (
            self.max_term_months is None or term_months <= self.max_term_months
        )


class Policy(Value):
    """All that decides a result. Make a changed one by validating, never by `model_copy`."""

    annual_rate: Rate
    term_months: Months
    other_terms_months: tuple[Months, ...] = ()  # also tried for the nearest approvable offer
    rounding: Rounding
    min_amount: Amount
    max_amount: Amount
    min_open_trade_lines: Annotated[int, Field(ge=0, le=100)]
    income_tolerance: Fraction  # how far verified income may fall below stated
    max_term_months: Months | None = None  # if absent, the longest term that the policy names
    max_apr: Annotated[
        Decimal, Field(gt=0, le=1000, decimal_places=4), AfterValidator(_rate_in_percent)
    ] = Decimal(36)
    max_evidence_age_days: Annotated[int, Field(ge=1, le=3650)] = 120
    recent_loan_days: Annotated[int, Field(ge=1, le=3650)] = 90  # until credit reports show a loan
    payoff_purposes: tuple[Purpose, ...] | None = None  # see `pays_off_debts`
    skip_income_if_credit_declines: bool = False
    joint_score: JointScore = JointScore.LOWER
    max_batch_amount: Amount | None = None  # if absent, no approvals are signed in batches
    limits: Annotated[dict[Purpose, Limits], Field(min_length=1)]
    fields: Annotated[dict[Code, OwnField], Field(max_length=100)] = {}
    rules: Annotated[dict[Code, RuleRow], Field(max_length=300)] = Field(
        default_factory=lambda: dict(STANDARD_RULES)
    )
    prices: Annotated[tuple[Price, ...], Field(max_length=300)] = ()

    @classmethod
    def stored(cls, content: dict[str, Any]) -> "Policy":
        """Every case reads its policy, so the latest few are kept ready."""
        return _stored(json.dumps(content))

    @field_validator("rules", mode="before")
    @classmethod
    def _add_standard_rules(cls, rules: Any, given: ValidationInfo) -> Any:
        is_written = isinstance(rules, dict) and given.context != AS_STORED
        return with_standard_rules(rules) if is_written else rules

    @field_validator("max_amount")
    @classmethod
    def _amounts_are_in_order(cls, largest: Decimal, given: ValidationInfo) -> Decimal:
        if largest < (smallest := given.data.get("min_amount", largest)):
            raise ValueError(f"the smallest amount ({smallest}) is above the largest ({largest})")
        return largest

    @model_validator(mode="after")
    def _could_work(self, given: ValidationInfo) -> Self:
        if given.context != AS_STORED and (faults := self._faults()):
            raise Unworkable(faults)
        return self

    def _faults(self) -> list[Fault]:
        faults: list[Fault] = []
        if (longest := max(self._named_terms)) > self.longest_term:
            faults.append(
                (("max_term_months",), f"it is below a term that the policy names, {longest}")
            )
        if unknown := sorted(set(self.payoff_purposes or ()) - self.limits.keys()):
            faults.append((("payoff_purposes",), f"there are no limits for {', '.join(unknown)}"))
        for index, price in enumerate(self.prices):
            if price.annual_rate > self.max_apr:
                faults.append((("prices", index), f"the rate in row {index + 1} is above max_apr"))
        for name, field in self.fields.items():
            try:
                check_field(name, field)
            except ValueError as fault:
                faults.append((("fields", name), str(fault)))
        for name, row in self.rules.items():
            try:
                self._check_rule(name, row)
            except ValueError as fault:
                faults.append((("rules", name), str(fault)))
        return faults

    def _check_rule(self, name: str, row: RuleRow) -> None:
        for purpose in self.limits:
            rule = Rule.of(name, row, self.figures, self._settings[purpose])
            further = row.decline_beyond
            if rule.declines_unless and further not in self._settings[purpose]:
                [in_effect] = rule.declines_unless.bounds
                if read_limit(rule.needs.figure, further) != in_effect:
                    raise ValueError(
                        f"the limit that declines ({further}) lies within the one that passes "
                        f"({in_effect}); it must be further out"
                    )
            for needs in filter(None, (*rule.requirements, rule.declines_unless)):
                check_requirement(needs)
                listed = {*(needs.one_of or ()), *(needs.none_of or ())}
                if needs.figure.name == "purpose" and (unknown := listed - self.limits.keys()):
                    raise ValueError(f"there are no limits for {', '.join(sorted(unknown))}")

    @cached_property
    def own_figures(self) -> list[Figure]:
        return [self.fields[name].figure(name) for name in sorted(self.fields)]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """All that a rule may weigh."""
        return WEIGHABLE | {figure.name: figure for figure in self.own_figures}

    @cached_property
    def listed_texts(self) -> dict[str, set[str]]:
        """By own field, the values that any rule lists, without their letter case."""
        listed: dict[str, set[str]] = {name: set() for name in self.fields}
        for row in self.rules.values():
            for name, compared in ((row.figure, row), *row.when.items()):
                if name in listed:
                    values = (*(compared.one_of or ()), *(compared.none_of or ()))
                    listed[name].update(str(value).casefold() for value in values)
        return listed

    def rules_for(self, purpose: str) -> dict[str, Rule]:
        """Those that are on, in order. Raises KeyError for a purpose that has no limits."""
        if purpose not in self._rules_by_purpose:
            settings = self._settings[purpose]
            self._rules_by_purpose[purpose] = {
                name: Rule.of(name, row, self.figures, settings)
                for name, row in in_order(self.rules).items()
                if not row.off
            }
        return self._rules_by_purpose[purpose]

    @cached_property
    def _rules_by_purpose(self) -> dict[str, dict[str, Rule]]:
        return {}

    @cached_property
    def _settings(self) -> dict[str, dict[str, Any]]:
        """For each purpose, the numbers that a rule's bound may name."""
        given = {name: getattr(self, name) for name in Policy.model_fields}
        numbers = {name: value for name, value in given.items() if isinstance(value, int | Decimal)}
        numbers["max_term_months"] = self.longest_term
        return {purpose: numbers | dict(limits) for purpose, limits in self.limits.items()}

    @property
    def _named_terms(self) -> set[int]:
        priced = (price.max_term_months for price in self.prices if price.max_term_months)
        return {self.term_months, *self.other_terms_months, *priced}

    @property
    def longest_term(self) -> int:
        return self.max_term_months or max(self._named_terms)

    def terms_on_offer(self, asked_months: int) -> list[int]:
        """In months, the shortest first."""
        return sorted({asked_months, self.longest_term, *self._named_terms})

    def pays_off_debts(self, purpose: str) -> bool:
        """Whether a loan for this purpose may pay off other debts.

        If the policy has no `payoff_purposes`, any purpose with "consolidation" in its name may.
        """
        listed = self.payoff_purposes
        return "consolidation" in purpose if listed is None else purpose in listed

    def price_for(self, credit_score: int | None, term_months: int) -> Price | None:
        """Of the rows that fit, the one with the lowest rate, and then the lowest fee."""
        for price in self._cheapest_first:
            if price.fits(credit_score, term_months):
                return price
        return None

    @cached_property
    def _cheapest_first(self) -> list[Price]:
        return sorted(self.prices, key=lambda price: (price.annual_rate, price.fee))

    def terms(
        self,
        amount: Decimal,
        term_months: int | None,
        given_rate: Decimal | None,
        credit_score: int | None = None,
    ) -> Terms:
        """The terms of a loan. Without `given_rate`, the rate is the grid's or else the default."""
        months = term_months or self.term_months
        price = self.price_for(credit_score, months)
        rate = price.annual_rate if price else self.annual_rate
        return Terms(
            amount=amount,
            term_months=months,
            annual_rate=rate if given_rate is None else given_rate,
            fee=price.fee if price and price.fee else None,
        )


@lru_cache(maxsize=32)
def _stored(content: str) -> Policy:
    return Policy.model_validate_json(content, context=AS_STORED)
