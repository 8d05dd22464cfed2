"""How long the rules take, with no database: `python -m tests.benchmarks.rules`."""

import random
import time
import tomllib
from decimal import Decimal
from pathlib import Path

from underwriting.lending.facts import Facts
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import price_and_assess
from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import STANDARD_RULES

TIERED = Path(__file__).parents[2] / "docs/examples/tiered-policy.toml"
RULES, CASES = 60, 2_000


def long_policy():
    """The tiered example, filled up with rules that apply to every case, on fields of their own."""
    written = tomllib.loads(TIERED.read_text(), parse_float=Decimal)
    names = [f"extra_{n}" for n in range(RULES - len(written["rules"].keys() | STANDARD_RULES))]
    written["fields"] = {name: {"kind": "count", "label": name} for name in names}
    row = {"at_most": 8, "otherwise": "refer", "when": {"amount": {"at_least": 1000}}}
    written["rules"] |= {name: row | {"figure": name} for name in names}
    return Policy(**written)


def random_facts(dice, policy):
    return Facts(
        purpose=dice.choice(sorted(policy.limits)),
        stated_annual_income=dice.randrange(30_000, 150_000),
        credit_score=dice.randint(640, 820),
        monthly_debt=dice.randrange(3_000),
        late_payments=dice.randrange(3),
        fields={name: dice.randrange(10) for name in policy.fields},
    )


def time_rules():
    dice, policy = random.Random(1), long_policy()
    cases = [
        (random_facts(dice, policy), Decimal(dice.randrange(1_000, 40_000))) for _ in range(CASES)
    ]
    started = time.process_time()
    loans = [price_and_assess(facts, policy, amount) for facts, amount in cases]
    assessed = time.process_time()
    for loan in loans:
        PolicyCheck.of(loan)
    worded = time.process_time()
    seconds = {f"Assessing under {len(policy.rules)} rules": assessed - started}
    seconds["Putting the findings into words"] = worded - assessed
    return {what: f"{took / CASES * 1000:.2f} ms" for what, took in seconds.items()}


if __name__ == "__main__":
    for what, took in time_rules().items():
        print(f"{what}: {took}")
