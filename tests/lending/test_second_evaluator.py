"""Random policies and cases, judged again by a plain evaluator that shares no code with ours."""

import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

from underwriting.lending.facts import Facts
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import price_and_assess
from underwriting.lending.offers import nearest_offer
from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import STANDARD_RULES
from underwriting.policy.versions import starter_policy

# Cases and limits are drawn from the same few values, so that they often meet exactly.
VALUES = {
    "amount": [20, 50, 51, 90],
    "term_months": [12, 36, 60],
    "credit_score": [620, 700, 701, 780],
    "late_payments": [0, 1, 2],
    "monthly_debt": [0, 3, 5],
    "applicant_state": ["CA", "NY", "TX"],
    "military": [True, False],
    "points": ["-1.5", 0, "2.25"],
    "channel": ["web", "branch", "broker"],
    "joined": ["2020-01-01", "2024-02-29", "2026-06-30"],
}
CALCULATED = {"dti": ["0.3", "0.5"], "payment_to_income": ["0.1", "0.25"], "annual_rate": [9, 15]}
OWN = {"points": "number", "channel": "text", "joined": "date"}
UNORDERED = ("applicant_state", "military", "channel")
INCOME = 240


def random_comparison(dice, figure):
    values = (VALUES | CALCULATED)[figure]
    if figure in UNORDERED or (figure in VALUES and dice.random() < 0.2):
        return {dice.choice(["one_of", "none_of"]): dice.sample(values, len(values) - 1)}
    low, high = (values[at] for at in sorted(dice.choices(range(len(values)), k=2)))
    return dice.choice([{"at_least": low}, {"at_most": high}, {"at_least": low, "at_most": high}])


def random_rule(dice):
    figure, *others = dice.sample([*VALUES, *CALCULATED], dice.choice([1, 1, 2, 3]))
    return random_comparison(dice, figure) | {
        "figure": figure,
        "otherwise": dice.choice(["condition", "refer", "decline", "prohibit"]),
        "when": {other: random_comparison(dice, other) for other in others},
        "off": dice.random() < 0.1,
    }


def random_policy(dice):
    rules = {f"rule_{n}": random_rule(dice) for n in range(dice.randint(1, 5))}
    prices = [
        {
            "min_credit_score": dice.choice(VALUES["credit_score"]),
            "max_term_months": dice.choice(VALUES["term_months"]),
            "annual_rate": dice.choice([9, 15, 24]),
        }
        for _ in range(dice.randint(0, 3))
    ]
    written = starter_policy().as_json() | {
        "rounding": "up",
        "fields": {name: {"kind": kind, "label": name} for name, kind in OWN.items()},
        "rules": {name: {"off": True} for name in STANDARD_RULES} | rules,
        "prices": prices,
    }
    return Policy.stored(Policy(**written).as_json()), rules, prices


def random_case(dice):
    case = {name: dice.choice(values) for name, values in VALUES.items()}
    unknown = {name: None for name in list(VALUES)[2:] if dice.random() < 0.15}
    return case | unknown


def ours(policy, case):
    known = {name: value for name, value in case.items() if value is not None}
    amount, months = Decimal(known.pop("amount")), known.pop("term_months")
    fields = {name: known.pop(name) for name in OWN if name in known}
    facts = Facts(purpose="other", stated_annual_income=INCOME, fields=fields, **known)
    return price_and_assess(facts, policy, amount, months)


def plain_figures(case, prices):
    score, months = case["credit_score"] or 0, case["term_months"]
    rates = [
        row["annual_rate"]
        for row in prices
        if score >= row["min_credit_score"] and months <= row["max_term_months"]
    ]
    rate = min(rates, default=Fraction("11.5"))
    monthly = Fraction(rate) / 1200
    payment = Fraction(
        math.ceil(100 * case["amount"] * monthly / (1 - (1 + monthly) ** -months)), 100
    )
    debt = case["monthly_debt"]
    return case | {
        "annual_rate": rate,
        "payment_to_income": payment * 12 / INCOME,
        "dti": None if debt is None else (debt + payment) * 12 / INCOME,
    }


def holds(figure, comparison, figures):
    if figures[figure] is None:
        return None
    read = str if figure in (*UNORDERED, "joined") else Fraction
    value = read(figures[figure])
    return not (
        ("at_least" in comparison and value < read(comparison["at_least"]))
        or ("at_most" in comparison and value > read(comparison["at_most"]))
        or ("one_of" in comparison and value not in map(read, comparison["one_of"]))
        or ("none_of" in comparison and value in map(read, comparison["none_of"]))
    )


def plain(rules, prices, case):
    """The recommendation, whether lending is barred, and the open conditions."""
    figures = plain_figures(case, prices)
    recommendation, barred, conditions = "approve", False, set()
    for name, rule in rules.items():
        applies = [holds(figure, test, figures) for figure, test in rule["when"].items()]
        passes = None if None in applies else holds(rule["figure"], rule, figures)
        if rule["off"] or False in applies or passes:
            continue
        barred |= rule["otherwise"] == "prohibit"
        if rule["otherwise"] == "condition":
            conditions.add(name)
        elif passes is False and rule["otherwise"] != "refer":
            recommendation = "decline"
        elif recommendation == "approve":
            recommendation = "refer"
    return recommendation, barred, conditions


def test_both_evaluators_agree():
    dice, seen = random.Random(15), Counter()
    for _ in range(150):
        policy, rules, prices = random_policy(dice)
        for case in (random_case(dice) for _ in range(20)):
            loan = ours(policy, case)
            conditions = {finding.rule for finding in PolicyCheck.of(loan).conditions}
            found = loan.recommendation, bool(loan.prohibitions), conditions
            assert found == plain(rules, prices, case), (rules, prices, case)
            seen[found[:2], bool(conditions)] += 1
    assert len(seen) == 10, "every outcome that there can be came up"


def test_the_nearest_offer_is_the_largest_that_trying_every_amount_finds():
    dice, smaller = random.Random(16), 0
    for _ in range(400):
        (policy, rules, prices), case = random_policy(dice), random_case(dice)
        if (loan := ours(policy, case)).recommendation == "approve":
            continue
        approved = (
            amount
            for amount in range(case["amount"], 0, -1)
            for months in policy.terms_on_offer(case["term_months"])
            if plain(rules, prices, case | {"amount": amount, "term_months": months})[0]
            == "approve"
        )
        offer, largest = nearest_offer(loan), next(approved, None)
        assert (offer.terms.amount if offer.approvable else None) == largest, (rules, prices, case)
        smaller += largest is not None and largest < case["amount"]
    assert smaller >= 5
