"""A policy in words, and the difference between two."""

from typing import Any, NamedTuple

from underwriting.lending.codes import in_sentence, in_words
from underwriting.lending.money import Rounding, dollars, interest_rate, percent_limit
from underwriting.lending.policy import Limits, Policy, Price
from underwriting.lending.requirements import Requirement, read_limit
from underwriting.lending.rule_rows import Comparison, Otherwise, RuleRow, in_order

SETTING_LABELS = {
    "annual_rate": "Default rate",
    "term_months": "Default term",
    "other_terms_months": "Other terms to try",
    "rounding": "Payment rounding",
    "min_amount": "Smallest amount",
    "max_amount": "Largest amount",
    "min_open_trade_lines": "Fewest open trade lines",
    "income_tolerance": "Income tolerance",
    "max_term_months": "Longest term",
    "max_apr": "Highest APR",
    "max_evidence_age_days": "Oldest evidence",
    "recent_loan_days": "A loan is recent for",
    "payoff_purposes": "Purposes that pay off debts",
    "skip_income_if_credit_declines": "Income check if credit alone declines",
}
LIMIT_LABELS = {
    "min_credit_score": "Approve from score",
    "max_dti": "Approve up to DTI",
    "decline_below_credit_score": "Decline below score",
    "decline_above_dti": "Decline above DTI",
}
ROUNDINGS = {Rounding.HALF_UP: "To the nearest cent", Rounding.UP: "Up to the next cent"}
VERBS = {
    Otherwise.CONDITION: "Set a condition",
    Otherwise.REFER: "Refer",
    Otherwise.DECLINE: "Decline",
    Otherwise.PROHIBIT: "Prohibit",
}


class Change(NamedTuple):
    subject: str
    what: str
    before: str
    after: str


def settings_in_words(policy: Policy) -> dict[str, str]:
    others = ", ".join(map(str, policy.other_terms_months))
    payoffs = [in_words(name) for name in sorted(policy.limits) if policy.pays_off_debts(name)]
    words = {
        "annual_rate": interest_rate(policy.annual_rate),
        "term_months": f"{policy.term_months} months",
        "other_terms_months": f"{others} months" if others else "None",
        "rounding": ROUNDINGS[policy.rounding],
        "min_amount": dollars(policy.min_amount),
        "max_amount": dollars(policy.max_amount),
        "min_open_trade_lines": str(policy.min_open_trade_lines),
        "income_tolerance": percent_limit(policy.income_tolerance),
        "max_term_months": f"{policy.longest_term} months",
        "max_apr": interest_rate(policy.max_apr),
        "max_evidence_age_days": f"{policy.max_evidence_age_days} days",
        "recent_loan_days": f"{policy.recent_loan_days} days",
        "payoff_purposes": ", ".join(payoffs) or "None",
        "skip_income_if_credit_declines": "Skipped"
        if policy.skip_income_if_credit_declines
        else "Made",
    }
    return {label: words[name] for name, label in SETTING_LABELS.items()}


def limits_in_words(limits: Limits) -> dict[str, str]:
    return {
        LIMIT_LABELS[name]: str(value) if isinstance(value, int) else percent_limit(value)
        for name, value in limits
    }


def fields_in_words(policy: Policy) -> dict[str, str]:
    return {
        name: f"{field.label} ({field.kind.replace('_', ' or ')})"
        for name, field in sorted(policy.fields.items())
    }


def rules_in_words(policy: Policy) -> dict[str, str]:
    """By name. Every key of a rule is said, so that no change is missing from a difference."""
    return {name: _rule_in_words(policy, row) for name, row in in_order(policy.rules).items()}


def _rule_in_words(policy: Policy, row: RuleRow) -> str:
    if row.off:
        return "Off."
    cases = " and ".join(_requirement(policy, name, row.when[name]) for name in sorted(row.when))
    needs = _requirement(policy, row.figure, row) + (cases and f", when {cases}")
    further = row.decline_beyond
    sentences = (
        f"{VERBS[row.otherwise]} unless {needs}",
        further is not None and f"Decline beyond {_limit(policy, row.figure, further)}",
        row.two_signatures and "Lending anyway takes two signatures",
        row.optional and "Skipped if unknown",
        row.quiet and "Listed only when it does not pass",
        row.label and f"Shown as “{row.label}”",
        row.reason and f"Reason: {in_sentence(in_words(row.reason))}",
        row.next_step and f"Next step: {row.next_step}",
    )
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _requirement(policy: Policy, name: str, given: Comparison) -> str:
    figure = policy.figures[name]
    as_written = Requirement(figure, given.at_least, given.at_most, given.one_of, given.none_of)
    words = as_written.in_words(lambda limit: _limit(policy, name, limit))
    return f"{in_sentence(figure.label)} is {in_sentence(words)}"


def _limit(policy: Policy, name: str, limit: Any) -> str:
    figure = policy.figures[name]
    if figure.kind.is_number and (setting := (SETTING_LABELS | LIMIT_LABELS).get(limit)):
        return f"“{setting}”"
    return Requirement(figure).show_limit(read_limit(figure, limit))


def prices_in_words(policy: Policy) -> dict[str, str]:
    """The price for each band of score and term. Of two rows for one band, only one can win."""
    bands: dict[str, str] = {}
    for price in sorted(policy.prices, key=lambda price: (price.annual_rate, price.fee)):
        fee = f"a fee of {percent_limit(price.fee)}" if price.fee else "no fee"
        bands.setdefault(_band(price), f"{interest_rate(price.annual_rate)} with {fee}")
    return bands


def _band(price: Price) -> str:
    score = f"Score from {price.min_credit_score}" if price.min_credit_score else "Any score"
    term = f"up to {price.max_term_months} months" if price.max_term_months else "any term"
    return f"{score}, {term}"


def difference(before: Policy | None, after: Policy) -> list[Change]:
    old, new = _figures(before) if before else {}, _figures(after)

    def absent(subject: str) -> str:
        return "None" if subject in ("Field", "Rule") else "Not offered"

    return [
        Change(*key, old.get(key, absent(key[0])), new.get(key, absent(key[0])))
        for key in old | new
        if old.get(key) != new.get(key)
    ]


def _figures(policy: Policy) -> dict[tuple[str, str], str]:
    groups = [
        ("All purposes", settings_in_words(policy)),
        *((in_words(name), limits_in_words(row)) for name, row in sorted(policy.limits.items())),
        ("Field", fields_in_words(policy)),
        ("Rule", rules_in_words(policy)),
        ("Price", prices_in_words(policy)),
    ]
    return {(subject, what): text for subject, words in groups for what, text in words.items()}
