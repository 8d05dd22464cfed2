"""A policy in words, and the difference between two."""

from typing import NamedTuple

from underwriting.lending.codes import in_words
from underwriting.lending.money import Rounding, dollars, interest_rate, percent_limit
from underwriting.lending.policy import Limits, Policy

SETTING_LABELS = {
    "annual_rate": "Default rate",
    "term_months": "Default term",
    "other_terms_months": "Other terms to try",
    "rounding": "Payment rounding",
    "min_amount": "Smallest amount",
    "max_amount": "Largest amount",
    "min_open_trade_lines": "Fewest open trade lines",
    "income_tolerance": "Income tolerance",
}
LIMIT_LABELS = {
    "min_credit_score": "Approve from score",
    "max_dti": "Approve up to DTI",
    "decline_below_credit_score": "Decline below score",
    "decline_above_dti": "Decline above DTI",
}
ROUNDINGS = {Rounding.HALF_UP: "To the nearest cent", Rounding.UP: "Up to the next cent"}


class Change(NamedTuple):
    subject: str
    what: str
    before: str
    after: str


def settings_in_words(policy: Policy) -> dict[str, str]:
    others = ", ".join(map(str, policy.other_terms_months))
    words = {
        "annual_rate": interest_rate(policy.annual_rate),
        "term_months": f"{policy.term_months} months",
        "other_terms_months": f"{others} months" if others else "None",
        "rounding": ROUNDINGS[policy.rounding],
        "min_amount": dollars(policy.min_amount),
        "max_amount": dollars(policy.max_amount),
        "min_open_trade_lines": str(policy.min_open_trade_lines),
        "income_tolerance": percent_limit(policy.income_tolerance),
    }
    return {label: words[name] for name, label in SETTING_LABELS.items()}


def limits_in_words(limits: Limits) -> dict[str, str]:
    return {
        LIMIT_LABELS[name]: str(value) if isinstance(value, int) else percent_limit(value)
        for name, value in limits
    }


def difference(before: Policy | None, after: Policy) -> list[Change]:
    old, new = _figures(before) if before else {}, _figures(after)
    return [
        Change(*key, old.get(key, "Not offered"), new.get(key, "Not offered"))
        for key in old | new
        if old.get(key) != new.get(key)
    ]


def _figures(policy: Policy) -> dict[tuple[str, str], str]:
    figures = {("All purposes", label): text for label, text in settings_in_words(policy).items()}
    for purpose, limits in sorted(policy.limits.items()):
        words = limits_in_words(limits)
        figures |= {(in_words(purpose), label): text for label, text in words.items()}
    return figures
