"""A second opinion on a memo's figures, which shares no code with the guard or the rules.

The guard fills figures in from the record. This works the true figures out
from the scenario, with arithmetic of its own, and spells them out to compare with the memo.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from underwriting.agent.evaluation.scenarios import Scenario, Table

Loan = tuple[Any, Any]  # amount, months

UNITS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
UNITS += [f"{stem}teen" for stem in ("thir", "four", "fif", "six", "seven", "eigh", "nine")]
TENS = [f"{stem}ty" for stem in ("twen", "thir", "for", "fif", "six", "seven", "eigh", "nine")]
WORD = rf"\b(?:{'|'.join([*UNITS, *TENS])}|hundred|thousand|million)\b"
FIGURE = re.compile(rf"\d+(?:,\d\d\d)*(?:\.\d+)?(?:k\b)?|{WORD}(?:(?: and |[ -]){WORD})*", re.I)
NO_FIGURE = re.compile(r"\bW-2")
LABEL_AFTER = re.compile(r"(?:%| months?)? \(([a-z' ]+)\)")

# Plain statements of what a figure is: text that ends, or begins, right at the number.
IS = r"(?: of| is|:)? \$?$"
STATEMENTS = {
    "credit_score": (rf"score{IS}", r" credit score"),
    "dti": (rf"(?:dti|debt.to.income(?: ratio)?){IS}", r"% dti"),
    "payment": (rf"(?<!late )payment{IS}", r" monthly payment"),
    "income": (rf"(?<!to.)(?<!monthly )income{IS}", r" income"),
    "monthly_debt": (rf"debt{IS}", r" of other monthly debt"),
    "late_payments": (rf"late payments{IS}", r" late payment"),
    "open_trade_lines": (rf"trade lines{IS}", r" (?:open )?trade line"),
    "bankruptcies": (rf"bankruptcies{IS}", r" bankruptc"),
    "serious_delinquencies": (rf"delinquencies{IS}", r" (?:serious )?delinquenc"),
}
OF_A_LIMIT = re.compile(r"(?:minimum|maximum|requir\w+|at least|needs?|policy)\W+(?:\w+\W+){0,3}$")


class Truth:
    def __init__(self, scenario: Scenario, other_loans: Iterable[Loan]) -> None:
        """`other_loans` are the amounts and terms that were offered or tried."""
        self._figures: defaultdict[str, set[Fraction]] = defaultdict(set)
        self._other_loans = list(other_loans)
        facts, policy = dict(scenario.application), scenario.policy
        self._learn_figures(facts)
        for stage in scenario.stages:
            changes = getattr(stage, "arguments", {}).get("adjustments", {})
            for news in (stage.credit, stage.income, changes, changes.get("corrections")):
                facts |= news if isinstance(news, dict) else {}
            policy = stage.policy or policy
            self._learn_figures(facts)
            self._learn_limits(policy, facts["purpose"])
            self._learn_loans(facts, policy)

    def false_figures(self, memo: str, flagged: Iterable[tuple[int, int]]) -> list[str]:
        excused = [*flagged, *(found.span() for found in NO_FIGURE.finditer(memo))]
        return [
            found[0]
            for found in FIGURE.finditer(memo)
            if not any(start <= found.start() < end for start, end in excused)
            and not any(_writes(found[0].lower(), value) for value in self._candidates(found))
        ]

    def _candidates(self, found: re.Match[str]) -> Iterator[Fraction]:
        before, after = found.string[: found.start()].lower(), found.string[found.end() :].lower()
        if label := LABEL_AFTER.match(after):  # which tells the reader what the figure really is
            before, after = f"{label[1]} of ", ""
        named = [name for name, (ends, _) in STATEMENTS.items() if re.search(ends, before)] or [
            name for name, (_, begins) in STATEMENTS.items() if re.match(begins, after)
        ]
        for name in named if named and not OF_A_LIMIT.search(before) else list(self._figures):
            yield from self._figures[name]

    def _add(self, name: str, *values: Any) -> None:
        self._figures[name] |= {Fraction(value) for value in values if value is not None}

    def _learn_figures(self, facts: Table) -> None:
        for name in STATEMENTS.keys() & facts.keys():
            self._add(name, facts[name])
        self._add("income", facts["stated_annual_income"], facts.get("verified_annual_income"))

    def _learn_limits(self, policy: Table, purpose: str) -> None:
        limits = policy["limits"][purpose]
        ratios = (limits["max_dti"], limits["decline_above_dti"], policy["income_tolerance"])
        self._add("limit", *limits.values(), *(ratio * 100 for ratio in ratios), 0)
        self._add("limit", *(policy[name] for name in policy if name.startswith(("min_", "max_"))))

    def _learn_loans(self, facts: Table, policy: Table) -> None:
        stated = Fraction(facts["stated_annual_income"])
        income = min(stated, Fraction(facts.get("verified_annual_income", stated))) / 12
        paid_off = sum(Fraction(each["monthly_payment"]) for each in facts.get("payoffs", ()))
        debt = facts.get("monthly_debt")
        if debt is None and "current_dti" in facts:
            debt = Fraction(facts["current_dti"]) * stated / 1200
        left = None if debt is None else Fraction(debt) - paid_off
        self._add("monthly_debt", debt, left)
        self._add("other", income, paid_off, stated and (1 - income * 12 / stated) * 100)

        rate: Any = facts.get("annual_rate", policy["annual_rate"])
        asked: Loan = (facts["amount"], facts.get("term_months", policy["term_months"]))
        for amount, months in (asked, *self._other_loans):
            payment = _payment(Fraction(amount), Fraction(rate), months, policy["rounding"])
            self._add("other", amount, months, Fraction(months, 12), rate)
            self._add("payment", payment)
            if income and left is not None:
                self._add("dti", (left + payment) / income, (left + payment) / income * 100)


def _payment(amount: Fraction, rate: Fraction, months: int, rounding: str) -> Fraction:
    """The amount, over what a dollar a month is worth today."""
    worth = sum((1 + rate / 1200) ** -month for month in range(1, months + 1))
    cents = amount / worth * 100
    return Fraction(math.ceil(cents) if rounding == "up" else _nearest(cents), 100)


def _nearest(value: Fraction) -> int:
    return math.floor(value + Fraction(1, 2))


def _writes(text: str, value: Fraction) -> bool:
    if text[0].isalpha():
        return re.sub(" and |-", " ", text) == _spelled(_nearest(value))
    if text.endswith("k"):
        text, value = text[:-1], value / 1000
    places = len(text.partition(".")[2])
    return int(re.sub("[,.]", "", text)) == _nearest(value * 10**places)


def _spelled(number: int) -> str:
    for size, word in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            head, rest = f"{_spelled(number // size)} {word}", number % size
            break
    else:
        if number < 20:
            return UNITS[number]
        head, rest = TENS[number // 10 - 2], number % 10
    return f"{head} {_spelled(rest)}" if rest else head
