"""The figures that a model may name in its memo, such as {dti} and {credit_score.minimum}.

They follow from the figures' declarations and the policy's rules, so a lender's own are among them.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from underwriting.cases.assessment import Checked
from underwriting.lending.codes import in_sentence
from underwriting.lending.figures import FIGURES
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.kinds import Figure
from underwriting.lending.money import Terms, dollars
from underwriting.lending.rules import Rule

# Those that the page shows whatever the rules are, and where.
ALWAYS_SHOWN = {
    **dict.fromkeys(("amount", "term_months", "annual_rate"), "terms"),
    **dict.fromkeys(("monthly_payment", "qualifying_income", "dti"), "monthly_payment"),
    **{name: name for name in ("monthly_debt", "stated_annual_income", "verified_annual_income")},
}


class Named(NamedTuple):
    text: str
    label: str
    evidence: str  # where the page shows it: a rule, a figure or a panel

    @property
    def is_number(self) -> bool:
        return any(map(str.isdigit, self.text))


Names = dict[str, Named]


def all_names(checked: Checked, tried: Sequence[PolicyCheck]) -> Names:
    names = of_case(checked) | of_offer(checked)
    for check in tried:
        names |= of_tried(checked, check)
    return names


def of_case(checked: Checked) -> Names:
    loan, facts = checked.assessment, checked.check.facts
    shown = {name: (FIGURES[name], where) for name, where in ALWAYS_SHOWN.items()}
    if loan.terms.fee:
        shown["apr"] = FIGURES["apr"], "terms"
    limits: Names = {}
    for finding in checked.check.findings:
        if not finding.kept_from_model:
            rule = loan.rules[finding.rule]
            shown[finding.figure] = rule.needs.figure, rule.name
            limits |= _limits(rule)

    values = loan.values | {"dti": loan.dti}
    names = {
        name: _named(checked, figure, values[name], where)
        for name, (figure, where) in shown.items()
    }
    if facts.paid_off:
        names["debt.paid_off"] = Named(dollars(facts.paid_off), "debt paid off", "monthly_debt")
    for found in facts.contradictions:
        if not (figure := FIGURES[found.figure]).kept_from_model:
            supplied = _named(checked, figure, found.values[0], "sources_agree", " as supplied")
            names[f"supplied.{figure.name}"] = supplied
    return names | limits | _earlier(checked, [figure for figure, _ in shown.values()])


def of_offer(checked: Checked) -> Names:
    if not (offer := checked.offer) or not offer.terms:
        return {}
    values = _of_loan(offer.terms, offer.monthly_payment, offer.dti)
    return {
        f"offer.{name}": _named(checked, FIGURES[name], value, "offer", " of the nearest offer")
        for name, value in values.items()
    }


def of_tried(checked: Checked, check: PolicyCheck) -> Names:
    terms = check.terms
    prefix = f"tried_{terms.amount.normalize():f}_{terms.term_months}"
    return {
        f"{prefix}.{name}": _named(checked, FIGURES[name], value, "tried", " on other terms")
        for name, value in _of_loan(terms, check.monthly_payment, check.dti).items()
    }


def _limits(rule: Rule) -> Names:
    needs, further = rule.needs, rule.declines_unless
    limits = {
        "minimum": needs.at_least,
        "maximum": needs.at_most,
        "decline_limit": further.bounds[0] if further else None,
    }
    label = in_sentence(needs.figure.label)
    return {
        f"{rule.name}.{side}": Named(
            needs.show_limit(limit), f"{label} {side.replace('_', ' ')}", rule.name
        )
        for side, limit in limits.items()
        if limit is not None
    }


def _earlier(checked: Checked, figures: list[Figure]) -> Names:
    """Those that have changed since the last round."""
    if not (last := checked.earlier):
        return {}
    values = last.facts.weighed() | _of_loan(last.terms, last.monthly_payment, last.dti)
    own = checked.assessment.policy.own_figures
    values |= {figure.name: last.facts.value_of(figure) for figure in own}
    return {
        f"earlier.{figure.name}": _named(checked, figure, value, "changes", " in the last round")
        for figure in figures
        if (value := values.get(figure.name)) not in (None, checked.assessment.values[figure.name])
    }


def _of_loan(terms: Terms, payment: Decimal | None, dti: Decimal | None) -> dict[str, Any]:
    return {
        "amount": terms.amount,
        "term_months": terms.term_months,
        "annual_rate": terms.annual_rate,
        "monthly_payment": payment,
        "dti": dti,
    }


def _named(checked: Checked, figure: Figure, value: Any, evidence: str, which: str = "") -> Named:
    """A ratio is never rounded to a limit that it is not equal to."""
    limits = [
        bound
        for rule in checked.assessment.rules.values()
        for needs in (rule.needs, rule.declines_unless)
        if needs and needs.figure.name == figure.name
        for bound in needs.bounds
    ]
    text = in_sentence(figure.show(value, *limits))
    return Named(text, in_sentence(figure.label) + which, evidence)
