"""The ways in which a loan is outside policy."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from underwriting.lending import rule_wording
from underwriting.lending.conditions import Condition, Standing
from underwriting.lending.loans import Assessment
from underwriting.lending.money import interest_rate
from underwriting.lending.rules import Result
from underwriting.lending.values import Value

# These stand where a rule's name would. No rule's name can begin with a bracket.
RATE = "(rate)"
ADDED_CONDITION = "(added condition)"


class PolicyException(Value):
    """One rule that a loan missed. A case's `exceptions` is a list of these, as JSON."""

    rule: str
    label: str
    result: Result  # "condition" is one that was waived
    actual: str
    by: str  # who signed the loan, or waived the condition
    countersigned_by: str = ""

    def __str__(self) -> str:
        waived = " (waived)" if self.result is Result.CONDITION else ""
        return f"{self.label}: {self.actual}{waived}"


def exceptions_of(
    loan: Assessment,
    conditions: Sequence[Condition],
    usual_rate: Decimal | None,
    by: str,
    countersigned_by: str = "",
) -> Iterator[PolicyException]:
    """`usual_rate` is the policy's, where the loan's rate departs from it."""
    signed = {"by": by, "countersigned_by": countersigned_by}
    waived = {each.name: each for each in conditions if each.standing is Standing.WAIVED}

    def missed(rule: str, label: str, result: Result, actual: str, name: str) -> PolicyException:
        is_anothers = name in waived and waived[name].by != by
        people = {"by": waived[name].by} if is_anothers else signed
        return PolicyException(rule=rule, label=label, result=result, actual=actual, **people)

    for rule in loan.missed:
        actual = rule_wording.actual(loan, rule)
        yield missed(rule.name, rule.label, loan.results[rule.name], actual, rule.name)
    for each in waived_additions(conditions):
        yield missed(ADDED_CONDITION, "Added condition", Result.CONDITION, each.label, each.name)
    if usual_rate is not None:
        given, usual = interest_rate(loan.terms.annual_rate), interest_rate(usual_rate)
        yield missed(RATE, "Rate", Result.REFER, f"{given}, where the policy's is {usual}", RATE)


def waived_additions(conditions: Sequence[Condition]) -> list[Condition]:
    return [it for it in conditions if it.standing is Standing.WAIVED and not it.from_rule]
