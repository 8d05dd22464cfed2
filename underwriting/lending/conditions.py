"""What must still be shown before a loan is made: by the policy's rules, or by someone's choice."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from underwriting.lending.codes import in_sentence
from underwriting.lending.facts import Corrections
from underwriting.lending.figures import FIGURES
from underwriting.lending.loans import Assessment
from underwriting.lending.rules import Result, Rule
from underwriting.lending.values import Value


class Standing(StrEnum):
    OPEN = "open"
    CLEARED = "cleared"
    WAIVED = "waived"  # an exception to policy, if the loan is made


class Condition(Value):
    name: str  # its rule's, if it has one
    label: str  # masked, like `needed`
    needed: str  # as the applicant reads it
    from_rule: bool = False
    typed_in: tuple[str, int] | None = None  # the command that holds it unmasked, and its line
    standing: Standing = Standing.OPEN
    by: str = ""  # who cleared or waived it; nobody, if new evidence met its rule

    @property
    def is_open(self) -> bool:
        return self.standing is Standing.OPEN

    def now(self, standing: Standing, by: str) -> "Condition":
        return self.model_copy(update={"standing": standing, "by": by})


def following_rules(conditions: Sequence[Condition], loan: Assessment, by: str) -> list[Condition]:
    """Updates a case's conditions to match the rules' results on this loan.

    A rule's condition stays open for as long as the rule fails, unless it has been waived.
    Conditions that a person added are left alone.
    """
    unmet = {rule.name: _of_rule(rule) for rule in loan.conditions}
    kept = []
    for known in conditions:
        if not known.from_rule:
            kept.append(known)
        elif again := unmet.pop(known.name, None):
            kept.append(known if known.standing is Standing.WAIVED else again)
        elif loan.results.get(known.name) is Result.PASS:
            is_news = known.standing is not Standing.CLEARED
            kept.append(known.now(Standing.CLEARED, by) if is_news else known)
    return [*unmet.values(), *kept]


def _of_rule(rule: Rule) -> Condition:
    needed = rule.row.ask_for or f"Evidence of {in_sentence(rule.label)}"
    return Condition(name=rule.name, label=rule.label, needed=needed, from_rule=True)


def value_that_meets(rule: Rule) -> dict[str, Any]:
    """The figure that follows from ticking this rule's condition as met, if there is one.

    For example, meeting "income is verified" sets income verification to "verified". Nothing
    follows for a number, because many values would pass.
    """
    figure, passing = rule.needs.figure, rule.needs.one_of or ()
    is_plain = figure.correctable and not figure.kind.is_number and not figure.bars_lending
    return {figure.name: passing[0]} if is_plain and len(passing) == 1 else {}


def answers_among(corrections: Corrections, loan: Assessment) -> dict[str, Any]:
    """Picks out the corrections that only supply what an open condition asks for.

    One person may enter these without a new round. That does not hold for overwriting a number that
    was already known, or for changing a figure that decides whether the rule applies.
    """
    asked_for = {needs.figure.name for rule in loan.conditions for needs in rule.requirements}
    if asked_for & {"income_shortfall", "income_verification"}:
        asked_for.add("verified_annual_income")
    figures = FIGURES | loan.policy.figures
    weighed = loan.facts.for_each(dict.fromkeys(rule.row.figure for rule in loan.conditions))
    replaceable = {name for name in weighed if not figures[name].kind.is_number}
    return {
        figure.name: corrections.value_of(figure)
        for figure in map(figures.__getitem__, loan.facts.for_each(dict.fromkeys(asked_for)))
        if figure.correctable
        and corrections.value_of(figure) is not None
        and (loan.facts.own_value(figure) is None or figure.name in replaceable)
    }


def is_no_worse(loan: Assessment, signed: Assessment) -> bool:
    """Whether a signature given on `signed` still covers the loan."""

    def was_signed_for(rule: Rule) -> bool:
        result, figure = loan.results[rule.name], rule.row.figure
        is_unchanged = loan.values[figure] == signed.values[figure]
        return result is signed.results.get(rule.name) and (
            is_unchanged or result is Result.CONDITION
        )

    return loan.terms == signed.terms and all(map(was_signed_for, loan.missed))
