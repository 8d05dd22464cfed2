"""A policy's rule, made ready for one loan purpose, and its result on a loan's figures."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from underwriting.lending.figures import FROM_TERMS
from underwriting.lending.kinds import Figure
from underwriting.lending.own_fields import refuse_prohibited_basis
from underwriting.lending.requirements import Requirement, read_limit
from underwriting.lending.rule_rows import Otherwise, RuleRow


class Recommendation(StrEnum):
    """From most lenient to most cautious. An approval may be subject to conditions."""

    APPROVE = "approve"
    REFER = "refer"
    DECLINE = "decline"


def most_cautious(*recommendations: Recommendation) -> Recommendation:
    return max(recommendations, key=list(Recommendation).index)


class Result(StrEnum):
    """From the mildest to the gravest."""

    PASS = "pass"
    CONDITION = "condition"
    UNKNOWN = "unknown"
    REFER = "refer"
    DECLINE = "decline"
    PROHIBIT = "prohibit"


LEADS_TO = {
    Result.PASS: Recommendation.APPROVE,
    Result.CONDITION: Recommendation.APPROVE,
    Result.UNKNOWN: Recommendation.REFER,
    Result.REFER: Recommendation.REFER,
    Result.DECLINE: Recommendation.DECLINE,
    Result.PROHIBIT: Recommendation.DECLINE,
}


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    name: str
    row: RuleRow
    needs: Requirement
    when: tuple[Requirement, ...]
    declines_unless: Requirement | None  # from the row's `decline_beyond`

    @classmethod
    def of(
        cls, name: str, row: RuleRow, figures: Mapping[str, Figure], settings: Mapping[Any, Any]
    ) -> Self:
        """Raises ValueError for a figure that may not be weighed, or a limit of the wrong kind."""
        needs = Requirement.of(_find(row.figure, figures), row, settings)
        when = [Requirement.of(_find(f, figures), row.when[f], settings) for f in sorted(row.when)]
        return cls(name, row, needs, tuple(when), _further(needs, row.decline_beyond, settings))

    @property
    def label(self) -> str:
        return self.row.label or self.needs.figure.label

    @property
    def otherwise(self) -> Otherwise:
        return self.row.otherwise

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return (self.needs, *self.when)

    @property
    def depends_on_terms(self) -> bool:
        return any(needs.figure.name in FROM_TERMS for needs in self.requirements)

    @property
    def can_decline(self) -> bool:
        grave = self.otherwise in (Otherwise.DECLINE, Otherwise.PROHIBIT)
        return grave or self.declines_unless is not None

    def result(self, values: Mapping[str, Any]) -> Result | None:
        """None where the rule does not apply."""
        row, value = self.row, values[self.row.figure]
        is_known = value is not None
        for requirement in self.when:
            if (other := values[requirement.figure.name]) is None:
                is_known = False
            elif not requirement.is_met_by(other):
                return None
        if not is_known:
            if row.optional:
                return None
            return Result.CONDITION if row.otherwise is Otherwise.CONDITION else Result.UNKNOWN
        if self.needs.is_met_by(value):
            return Result.PASS
        is_beyond = self.declines_unless and not self.declines_unless.is_met_by(value)
        if is_beyond and row.otherwise is not Otherwise.PROHIBIT:
            return Result.DECLINE
        return Result(row.otherwise)


def _find(name: str, figures: Mapping[str, Figure]) -> Figure:
    if name not in figures:
        refuse_prohibited_basis(name)
        known = ", ".join(sorted(figures))
        raise ValueError(f"a rule cannot weigh {name}; declare it under fields, or use: {known}")
    return figures[name]


def _further(needs: Requirement, limit: Any, settings: Mapping[Any, Any]) -> Requirement | None:
    """The wider limit beyond which the rule declines, from `decline_beyond`.

    It is never tighter than the rule's own limit, so nothing that passes is declined.
    """
    if limit is None:
        return None
    if len(needs.bounds) != 1:
        raise ValueError("decline_beyond goes with one of at_least and at_most, and not both")
    bound = read_limit(needs.figure, settings.get(limit, limit))
    if needs.at_least is None:
        return Requirement(needs.figure, at_most=max(bound, needs.at_most))
    return Requirement(needs.figure, at_least=min(bound, needs.at_least))
