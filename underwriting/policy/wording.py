"""A policy in words, and the difference between two."""

from difflib import SequenceMatcher
from typing import NamedTuple

from underwriting.lending.apr import apr_of
from underwriting.lending.codes import in_sentence, in_words
from underwriting.lending.money import Terms, dollars, interest_rate, monthly_payment, percent_limit
from underwriting.lending.policy import Limits, Policy, Price
from underwriting.policy.labels import (
    FIELD_KINDS,
    JOINT_SCORES,
    LIMIT_LABELS,
    ROUNDINGS,
    SETTING_LABELS,
)
from underwriting.policy.rule_sentences import rules_in_words


class Change(NamedTuple):
    subject: str
    what: str
    before: str
    after: str

    @property
    def before_marked(self) -> list[tuple[str, bool]]:
        return _marked(self.before, self.after)

    @property
    def after_marked(self) -> list[tuple[str, bool]]:
        return _marked(self.after, self.before)


def _marked(text: str, other: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether the other lacks it."""
    words = text.split()
    steps = SequenceMatcher(None, words, other.split(), autojunk=False).get_opcodes()
    return [(" ".join(words[i:j]), step != "equal") for step, i, j, _, _ in steps if i < j]


class Grid(NamedTuple):
    """The price that each band of score and term gets."""

    terms: list[str]
    rows: list[tuple[str, list[str]]]
    never_used: list[str]


def settings_in_words(policy: Policy) -> dict[str, str]:
    others = ", ".join(map(str, policy.other_terms_months))
    payoffs = [in_words(name) for name in sorted(policy.limits) if policy.pays_off_debts(name)]
    in_batch = policy.max_batch_amount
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
        "joint_score": JOINT_SCORES[policy.joint_score],
        "skip_income_if_credit_declines": "Skipped"
        if policy.skip_income_if_credit_declines
        else "Made",
        "max_batch_amount": dollars(in_batch) if in_batch else "No batches",
    }
    return {label: words[name] for name, label in SETTING_LABELS.items()}


def limits_in_words(limits: Limits) -> dict[str, str]:
    return {
        LIMIT_LABELS[name]: str(value) if isinstance(value, int) else percent_limit(value)
        for name, value in limits
    }


def fields_in_words(policy: Policy) -> dict[str, str]:
    return {
        name: f"{field.label} ({in_sentence(FIELD_KINDS[field.kind])})"
        for name, field in sorted(policy.fields.items())
    }


def prices_in_words(policy: Policy) -> dict[str, str]:
    """The price for each band of score and term. Of two rows for one band, only one can win."""
    bands: dict[str, str] = {}
    for price in sorted(policy.prices, key=lambda price: (price.annual_rate, price.fee)):
        bands.setdefault(_band(price), _price(price))
    return bands


def price_grid(policy: Policy) -> Grid:
    floors = sorted({price.min_credit_score or 0 for price in policy.prices}, reverse=True)
    terms = sorted({price.max_term_months or policy.longest_term for price in policy.prices})
    won = {floor: [policy.price_for(floor, term) for term in terms] for floor in floors}
    used = {price for prices in won.values() for price in prices}
    return Grid(
        [f"Up to {term} months" for term in terms],
        [
            (f"From {floor}" if floor else "Any, or none", list(map(_price, prices)))
            for floor, prices in won.items()
        ],
        [_band(price) for price in policy.prices if price not in used],
    )


def prices_too_dear(policy: Policy) -> list[str]:
    """A warning for each price whose APR is above the highest, even over its longest term."""
    warnings = []
    for price in (Price(annual_rate=policy.annual_rate), *policy.prices):
        terms = Terms(
            amount=policy.max_amount,
            term_months=price.max_term_months or policy.longest_term,
            annual_rate=price.annual_rate,
            fee=price.fee,
        )
        apr = apr_of(terms, monthly_payment(terms, policy.rounding))
        if apr > policy.max_apr:
            which = _band(price) if price in policy.prices else SETTING_LABELS["annual_rate"]
            warnings.append(
                f"{which}: {_price(price)} is an APR of {interest_rate(apr)}, and the highest "
                f"allowed is {interest_rate(policy.max_apr)}."
            )
    return warnings


def _price(price: Price | None) -> str:
    if price is None:
        return "No price"
    fee = f"a fee of {percent_limit(price.fee)}" if price.fee else "no fee"
    return f"{interest_rate(price.annual_rate)} with {fee}"


def _band(price: Price) -> str:
    score = f"Score from {price.min_credit_score}" if price.min_credit_score else "Any score"
    term = f"up to {price.max_term_months} months" if price.max_term_months else "any term"
    return f"{score}, {term}"


def difference(before: Policy | None, after: Policy) -> list[Change]:
    old, new = _statements(before) if before else {}, _statements(after)
    names = {rule.name: rule.label for it in (before, after) if it for rule in rules_in_words(it)}
    changes = []
    for subject, key in sorted(old | new, key=lambda key: _LAST.get(key[0], 0)):
        absent = "None" if subject in _LAST else "Not offered"
        was, now = old.get((subject, key), absent), new.get((subject, key), absent)
        if was != now:
            changes.append(Change(subject, names[key] if subject == "Rule" else key, was, now))
    return changes


_LAST = {"Field": 1, "Rule": 2, "Price": 3}  # these follow the settings and the purposes' limits


def _statements(policy: Policy) -> dict[tuple[str, str], str]:
    groups = [
        ("All purposes", settings_in_words(policy)),
        *((in_words(name), limits_in_words(row)) for name, row in sorted(policy.limits.items())),
        ("Field", fields_in_words(policy)),
        ("Rule", {rule.name: str(rule) for rule in rules_in_words(policy)}),
        ("Price", prices_in_words(policy)),
    ]
    return {(subject, what): text for subject, words in groups for what, text in words.items()}
