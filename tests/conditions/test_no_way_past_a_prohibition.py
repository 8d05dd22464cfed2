"""Random policies, cases and commands. The test judges each loan by its own reading of the rule."""

from collections import Counter
from decimal import Decimal
from operator import ge, le
from random import Random

from tests.support.cases import assessed, do, in_days
from tests.support.policies import publish_with
from underwriting.cases.conditions import open_conditions
from underwriting.cases.terms import lent_terms

WALKS = 90
POLICY = """
[fields.points]
kind = "count"
label = "Points"

[rules.income_verification]
otherwise = "condition"

[rules.points_known]
figure = "points"
at_least = 0
otherwise = "condition"

[rules.stop]
figure = "{figure}"
{comparison} = {limit}
otherwise = "prohibit"
when = {{ amount = {{ at_least = {from_amount} }} }}
"""
# The figure, how it is compared, and its limit.
STOPS = [
    ("points", "at_most", 3),
    ("amount", "at_most", 15_000),
    ("term_months", "at_most", 48),
    ("annual_rate", "at_most", 15),
    ("qualifying_income", "at_least", 125_000),
    ("qualifying_income", "at_least", 125_000),
]
LENDING = ("approve", "approve_with_conditions", "counteroffer", "countersign")
COMPLETING = ("accept_offer", "clear_conditions")


def test_no_path_lends_past_a_prohibition(db, underwriter, supervisor):
    lent_by, stopped, sent_back = Counter(), Counter(), 0
    for seed in range(WALKS):
        chance = Random(seed)
        if seed % 5 == 0:
            figure, comparison, limit = STOPS[seed // 5 % len(STOPS)]
            stop = {"figure": figure, "comparison": comparison, "limit": limit}
            stop["from_amount"] = chance.choice([1, 10_000])
            publish_with(POLICY.format(**stop))
        points = chance.choice([None, 1, 1, 9])
        case = assessed(
            reference=f"WALK-{seed}",
            amount=Decimal(chance.choice([14_000, 25_000, 60_000])),
            stated_annual_income=Decimal(130_000),
            verified_annual_income=None,
            income_verification="unverified",
            fields=None if points is None else {"points": points},
        )
        for _ in range(6):
            name, was_signed = next_action(case, chance), case.awaits_conditions
            user = supervisor if name == "countersign" else underwriter
            command = do(case, user, name, **arguments_for(name, case, chance))
            assert command.ground != "fault"
            stopped[name] += "prohibits" in command.reason
            if was_signed and case.status == "awaiting_review":
                sent_back += case.main_concern.startswith("Qualifying income")
            if case.is_closed:
                assert case.outcome == "approved"
                assert is_allowed(case, **stop), f"seed {seed}"
                lent_by[name] += 1
                break

    assert lent_by.keys() == {"approve", "countersign", *COMPLETING}, lent_by
    assert all(stopped[name] for name in LENDING[:3]), stopped
    assert sent_back, "no clearing of a condition ever ran into the prohibition"


def next_action(case, chance):
    if case.awaits_conditions:
        return "clear_conditions"
    if case.status == "awaiting_applicant":
        return "accept_offer"
    if case.proposal_id and chance.random() < 0.8:
        return "countersign"
    return chance.choice([*LENDING[:3], *LENDING[1:3], "set_rate", "clear_conditions"])


def arguments_for(name, case, chance):
    match name:
        case "approve_with_conditions":
            return {"conditions": ["A lease"], "respond_by": in_days(9)}
        case "counteroffer":
            terms = {"amount": chance.choice([9_000, 12_000, 20_000])}
            terms["term_months"] = chance.choice([36, 60])
            return terms | {"respond_by": in_days(9), "reasons": ["excessive_obligations"]}
        case "countersign":
            return {"proposal_id": case.proposal_id}
        case "set_rate":
            return {"annual_rate": chance.choice([9, 19, 40])}
        case "clear_conditions":
            shown = {"verified_annual_income": chance.choice([120_000, 130_000])}
            names = [each.name for each in open_conditions(case)]
            if "points_known" in names:
                shown["fields"] = {"points": chance.choice([1, 9])}
            how = chance.choice(["met", "met", "waived"])
            return {how: names, "adjustments": {"corrections": shown}, "close": True}
    return {}


def is_allowed(case, figure, comparison, limit, from_amount):
    terms, corrections = lent_terms(case), case.adjustments.get("corrections", {})
    values = dict(terms) | case.supplied.get("fields", {}) | corrections.get("fields", {})
    values["qualifying_income"] = Decimal(corrections.get("verified_annual_income", 130_000))
    meets = figure in values and {"at_most": le, "at_least": ge}[comparison](values[figure], limit)
    return terms.annual_rate <= 36 and (meets or terms.amount < from_amount)
