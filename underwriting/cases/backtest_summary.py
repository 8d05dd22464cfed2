"""A backtest added up: by purpose, by the rule that moved each case, and by missing field."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from underwriting.cases.backtest import BLOCKED, MOST_CASES, RESULTS, Rerun, rerun, rules_behind
from underwriting.lending.policy import Policy
from underwriting.lending.rules import Recommendation, Result

LISTED = 50


@dataclass
class Tally:
    """Results before and after, for one purpose or for all."""

    moves: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def cases(self) -> int:
        return self.moves.total()

    @property
    def stricter(self) -> int:
        return sum(count for move, count in self.moves.items() if _is_stricter(*move))

    @property
    def looser(self) -> int:
        return self.changed - self.stricter

    @property
    def changed(self) -> int:
        return sum(count for (before, after), count in self.moves.items() if before != after)

    def before(self, result: str) -> int:
        return sum(count for (before, _), count in self.moves.items() if before == result)

    def after(self, result: str) -> int:
        return sum(count for (_, after), count in self.moves.items() if after == result)


@dataclass
class Approvals:
    """The cases that one policy advises to approve."""

    count: int = 0
    sum_of_rates: Decimal = Decimal(0)

    def add(self, result: str, rate: Decimal | None) -> None:
        if result == Recommendation.APPROVE and rate is not None:
            self.count += 1
            self.sum_of_rates += rate

    @property
    def mean_rate(self) -> Decimal | None:
        return self.sum_of_rates / self.count if self.count else None


class Moved(NamedTuple):
    """How many cases one rule moved. A case that several rules moved counts under each."""

    rule: str | None  # None: the purpose has limits under only one of the policies
    stricter: int
    unknown: int  # of the stricter ones, those that lack a figure that the rule weighs
    looser: int


class Summary:
    def __init__(self, policy: Policy, *, is_capped: bool) -> None:
        self.is_capped = is_capped
        self.by_purpose: dict[str, Tally] = defaultdict(Tally)
        self.first_changed: list[Rerun] = []
        self.approved_before, self.approved_after = Approvals(), Approvals()
        self.with_conditions = 0
        self.lacking = dict.fromkeys(sorted(policy.fields), 0)
        self._stricter, self._unknown, self._looser = (Counter[str | None]() for _ in range(3))

    def add(self, case: Rerun) -> None:
        loan = case.assessment
        self.by_purpose[case.purpose].moves[case.before, case.after] += 1
        self.approved_before.add(case.before, case.rate_before)
        if loan:
            self.approved_after.add(case.after, loan.terms.annual_rate)
            if case.after == Recommendation.APPROVE:
                self.with_conditions += Result.CONDITION in loan.results.values()
            for name in self.lacking:
                self.lacking[name] += loan.values[name] is None
        if case.before != case.after:
            self._add_changed(case)

    def _add_changed(self, case: Rerun) -> None:
        if len(self.first_changed) < LISTED:
            self.first_changed.append(case)
        if not _is_stricter(case.before, case.after):
            self._looser.update(case.rules_before if case.before != BLOCKED else (None,))
        elif loan := case.assessment:
            for name in rules_behind(loan, case.after):
                self._stricter[name] += 1
                self._unknown[name] += loan.results[name] is Result.UNKNOWN
        else:
            self._stricter[None] += 1

    @property
    def total(self) -> Tally:
        return Tally(sum((tally.moves for tally in self.by_purpose.values()), Counter()))

    @property
    def by_rule(self) -> list[Moved]:
        """The rule that moved most comes first."""
        return [
            Moved(name, self._stricter[name], self._unknown[name], self._looser[name])
            for name, _ in (self._stricter + self._looser).most_common()
        ]


def summarise(case_ids: Sequence[str], policy: Policy, baseline: Policy | None) -> Summary:
    summary = Summary(policy, is_capped=len(case_ids) == MOST_CASES)
    for case in rerun(case_ids, policy, baseline):
        summary.add(case)
    return summary


def _is_stricter(before: str, after: str) -> bool:
    return RESULTS.index(after) > RESULTS.index(before)
