"""A rule's finding in words: the actual value, the threshold, and where the value came from."""

from functools import lru_cache

from underwriting.lending.codes import in_sentence
from underwriting.lending.evidence import CreditState
from underwriting.lending.figures import FIGURES, FROM_TERMS, OF_BOTH, Verification
from underwriting.lending.kinds import Figure, Origin
from underwriting.lending.loans import Assessment
from underwriting.lending.money import dollars, percent
from underwriting.lending.requirements import Requirement
from underwriting.lending.rule_rows import Otherwise
from underwriting.lending.rules import Rule

ADDED_UP = ("stated_annual_income", "verified_annual_income", "monthly_debt", "housing_payment")
NO_SCORE_BECAUSE = {
    None: "No credit report",
    CreditState.AVAILABLE: "No score",
    CreditState.PARTIAL: "No score",
    CreditState.NO_SCORE: "No score",
    CreditState.NO_FILE: "No credit file",
    CreditState.FROZEN: "Credit file frozen",
}


def actual(loan: Assessment, rule: Rule) -> str:
    if not rule.when or not loan.lacks(rule):
        return _value(loan, rule)
    unknown = [each.figure.label for each in rule.when if loan.values[each.figure.name] is None]
    lacking = f" ({', '.join(map(in_sentence, unknown))} unknown)" if unknown else ""
    return _value(loan, rule) + lacking


def is_simply_unknown(loan: Assessment, rule: Rule) -> bool:
    """Whether `actual` has nothing to tell but that the rule's own figure is unknown."""
    loan = loan.as_read_by(rule)
    unknown = [each for each in rule.requirements if loan.values[each.figure.name] is None]
    return unknown == [rule.needs] and not _explained(loan, rule)


def threshold(loan: Assessment, rule: Rule) -> str:
    needs = rule.needs
    if needs.figure.name == "income_shortfall" and needs.bounds == [needs.at_most]:
        stated = dollars(loan.facts.stated_annual_income)
        return f"Within {needs.show_limit(needs.at_most)} of the {stated} stated{_provisos(rule)}"
    return _threshold(rule)


@lru_cache(maxsize=4096)
def _threshold(rule: Rule) -> str:
    return _needs(rule.needs) + _provisos(rule)


def _provisos(rule: Rule) -> str:
    text, further = "", rule.declines_unless
    if further:
        side = "above" if further.at_least is None else "below"
        text += f"; decline {side} {further.show_limit(further.bounds[0])}"
    elif rule.otherwise is Otherwise.DECLINE and rule.needs.at_most == 0:
        text += "; any declines"
    cases = (
        f"{in_sentence(each.figure.label)} is {in_sentence(each.in_words())}" for each in rule.when
    )
    return f"{text}, when {' and '.join(cases)}" if rule.when else text


def source(loan: Assessment, rule: Rule) -> str:
    figure, sources = rule.needs.figure, loan.facts.sources
    if figure.name == "income_shortfall":
        figure = FIGURES["verified_annual_income"]
    if figure.name == "fraud_alert":
        return "Credit report"
    if figure.name == "other_loans":
        return "Cases with this applicant ID"
    if figure.origin is Origin.CALCULATED:
        return "Calculated"
    if figure.name in FROM_TERMS:
        return "Loan terms"
    is_known = loan.values[figure.name] is not None
    given = sources.get(figure.name, "The application" if is_known else "Not given")
    return given + _whose(loan, figure)


def _whose(loan: Assessment, figure: Figure) -> str:
    """Of two applicants, the one whose figure was weighed, unless it is the same for both."""
    each, value = loan.facts.each, loan.values[figure.name]
    if not each or figure in OF_BOTH or figure.name in ADDED_UP:
        return ""
    first, second = (own.value_of(figure) == value for own in each)
    return "" if first == second else f" ({'first' if first else 'second'} applicant)"


def _value(loan: Assessment, rule: Rule) -> str:
    figure, further = rule.needs.figure, rule.declines_unless.bounds if rule.declines_unless else []
    value = loan.values[figure.name]
    return _explained(loan, rule) or figure.show(value, *rule.needs.bounds, *further)


def _explained(loan: Assessment, rule: Rule) -> str | None:
    """Words to show in place of the figure's bare value, or None if the value says enough."""
    facts, figure = loan.facts, rule.needs.figure
    match figure.name, loan.values[figure.name]:
        case "fraud_alert", True:
            return "On the credit file"
        case "dti" | "monthly_debt", None if facts.lacks_housing:
            is_given = facts.housing_payment is not None
            return "Debts only partly known" if is_given else "Housing payment unknown"
        case name, None if name in (facts.partly_known or ()):
            return "Unknown for one applicant"
        case "payoffs_covered", False if facts.payoff_balance:
            return (
                f"{dollars(facts.payoff_balance)} to pay off, from {dollars(loan.terms.proceeds)}"
            )
        case "credit_score", None:
            return NO_SCORE_BECAUSE[facts.credit_state]
        case "dti" | "payment_to_income", None:
            return "Debts unknown" if facts.qualifying_income else "Undefined (no income)"
        case "income_shortfall", _:
            verified = facts.verified_annual_income
            return "Amount not given" if verified is None else dollars(verified)
        case "sources_agree", False:
            return "; ".join(map(str, facts.contradictions))
        case "other_loans", amount if amount and facts.other_payments and loan.dti is not None:
            together = loan.dti + facts.other_payments * 12 / facts.qualifying_income
            return f"{dollars(amount)}, with which DTI is {percent(together)}"
        case "priced", False:
            return "None for this score and term"
    return None


def _needs(needs: Requirement) -> str:
    match needs.figure.name, needs.one_of:
        case "fraud_alert", (False,):
            return "None"
        case "sources_agree", (True,):
            return "No contradiction"
        case "payoffs_covered", (True,):
            return "No more than the proceeds"
        case "priced", (True,):
            return "A row of the grid fits"
        case "income_verification", (Verification.VERIFIED,):
            return "Fully verified"
    return needs.in_words()
