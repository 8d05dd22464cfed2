"""Choosing which of a stub's amounts are its gross pay, net pay and other figures.

A clear label is believed even when the sums fail, because the checks can catch an altered stub only
if it is read as printed. An unclear label is believed only if the sums support it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.amounts import Amount, amounts_on
from underwriting.evidence.documents.found import Found
from underwriting.evidence.documents.layout import Layout, money_after
from underwriting.evidence.documents.tables import Column, Part
from underwriting.lending.income_checks import MEDICARE_RATE, SOCIAL_SECURITY_RATE
from underwriting.lending.money import dollars

Sum = Sequence[Amount]
_CENTS = Decimal("0.02")
_MANY_TIMES = 5


class Pay:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.warnings: list[str] = []
        amounts = amounts_on(layout)
        self.current = _without_yearly([each for each in amounts if each.column is Column.CURRENT])
        self.to_date = [each for each in amounts if each.column is Column.YTD]
        self.lines = list({each.cell: each for each in self.current if _is_deducted(each)}.values())
        self.totals = list(
            {each.value: each for each in self.current if _is_deduction_total(each)}.values()
        )[:7]
        self.sums = {_total(each): each for each in reversed(list(self._ways_to_add_up()))}
        self.shows_taxes = any(each.is_tax for each in amounts) or bool(self.totals)

    def figures(self) -> dict[str, Found]:
        gross = self._gross()
        if gross and gross.cell.text.lstrip("$").startswith(("(", "-")):
            self.warnings.append(
                "Gross pay is printed as negative, as on a stub that takes pay back."
            )
            return {}
        net = self._net(gross)
        medicare = self._line(words.MEDICARE)
        # By itself, "FICA" is Social Security and Medicare together.
        social_security = self._line(words.SOCIAL_SECURITY) or (medicare and self._line(words.FICA))
        single = {
            "gross_pay": gross,
            "ytd_gross": self._ytd_gross(gross),
            "net_pay": net,
            "social_security_tax": social_security,
            "medicare_tax": medicare,
        }
        parts: dict[str, Sum] = {name: [each] for name, each in single.items() if each}
        parts["pre_tax_benefits"] = [
            each for each in self.lines if each.says(words.BENEFIT) and not each.is_tax
        ]
        if gross and net:
            parts["deductions"] = self._deductions(gross.value - net.value)
        return {
            name: self.layout.found(_total(some), *(each.cell for each in some))
            for name, some in parts.items()
            if some and all(each.cell.is_legible for each in some)
        }

    def _gross(self) -> Amount | None:
        nets = [each.value for each in self._saying(words.NET, words.PAID_OUT)]

        def leaves_net(gross: Amount) -> bool:
            return any(gross.value - net in self.sums for net in nets)

        def is_near_net(gross: Amount) -> bool:
            return leaves_net(gross) or any(net <= gross.value < 2 * net for net in nets)

        def adds_up(gross: Amount) -> bool:
            return leaves_net(gross) or self._is_taxed(gross)

        labelled = self._saying(words.GROSS)
        if plain := [each for each in labelled if each.sure]:
            return self._one("gross pay", _preferring(plain, "gross"), adds_up)
        totals = [
            each for each in self._saying(words.TOTAL) if each.part in (Part.EARNINGS, Part.SUMMARY)
        ]
        likely = [each for each in labelled + totals if is_near_net(each) or adds_up(each)]
        likely = likely or [each for each in totals if any(net <= each.value for net in nets)]
        if not nets:  # The first of two amounts, if it is too large to be hours.
            likely = likely or [
                each for each in labelled if money_after(each.cell) and each.value > 250
            ]
        if likely:
            return self._one("gross pay", likely, adds_up)
        earnings = [each for each in self.current if each.part is Part.EARNINGS and each.value]
        others = self._saying(words.MAYBE_GROSS, words.TOTAL, words.PAY_LINE) + earnings
        # One of several kinds of pay is not gross pay, even if a sum comes right by chance.
        if len({each.label for each in earnings if each.says(words.PAY_LINE)}) > 1:
            others = [each for each in others if not each.says(words.PAY_LINE)]
        if gross := self._one("gross pay", list(filter(leaves_net, others)), adds_up):
            return gross
        if (
            earnings
            and nets
            and len(self.lines) > 2
            and all(_total(earnings) - net not in self.sums for net in nets)
        ):
            self.warnings.append("The earnings less the deductions do not come to net pay.")
        return None

    def _net(self, gross: Amount | None) -> Amount | None:
        def adds_up(net: Amount) -> bool:
            return bool(gross and gross.value - net.value in self.sums)

        labelled = self._saying(words.NET)
        if plain := [each for each in labelled if each.sure]:
            return self._one("net pay", plain, adds_up)
        labelled += [
            each for each in self._saying(words.PAID_OUT) if "net" in each.label and not labelled
        ]
        likely = [
            each for each in labelled if gross and gross.value / 3 < each.value <= gross.value
        ]
        # A deposit may be only a part of net pay.
        paid = filter(adds_up, self._saying(words.PAID_OUT, words.TOTAL))
        return self._one("net pay", likely or list(paid), adds_up)

    def _ytd_gross(self, gross: Amount | None) -> Amount | None:
        def is_beside_gross(ytd: Amount) -> bool:
            return bool(gross and ytd.label == gross.label and ytd.part is gross.part)

        amounts = [
            each for each in self.to_date if each.value and not (gross and each.cell is gross.cell)
        ]
        labelled = [each for each in amounts if each.says(words.GROSS)]
        if plain := [each for each in labelled if each.sure]:
            return self._one("gross pay to date", _preferring(plain, "gross"), is_beside_gross)
        if not gross:
            return None
        totals = [
            each
            for each in amounts
            if (each.says(words.TOTAL) and each.part is Part.EARNINGS)
            or (
                each.says(words.MAYBE_GROSS)
                and each.part is not Part.EARNINGS
                and each.label != "salary"
            )
        ]
        # If gross is a table's only line, the year may have had other kinds of pay.
        lines = [each for each in amounts if each.part is Part.EARNINGS]
        is_line = gross.part is Part.EARNINGS and not gross.says(words.TOTAL)
        beside = [] if is_line and len(lines) > 1 else list(filter(is_beside_gross, amounts))
        likely = [each for each in labelled or totals or beside if each.value >= gross.value]
        return self._one("gross pay to date", likely, is_beside_gross)

    def _deductions(self, gap: Decimal) -> Sum:
        """What was taken out. If no way of adding up explains net pay, the plain way nearest it."""
        if gap in self.sums:
            return self.sums[gap]
        plain = [
            *([each] for each in self.totals),
            self.totals,
            self.lines if len(self.lines) > 2 else [],
        ]
        return min(filter(None, plain), key=lambda each: abs(_total(each) - gap), default=[])

    def _ways_to_add_up(self) -> Iterator[Sum]:
        """Stubs differ in whether a total includes taxes, and may print a line twice."""
        totals = [list(some) for count in range(1, 5) for some in combinations(self.totals, count)]
        once_each = list({(each.label, each.value): each for each in self.lines}.values())
        taxes = [each for each in once_each if each.is_tax]
        others = [each for each in once_each if not each.is_tax]
        mixed = [some + rest for some in totals for rest in (taxes, others)]
        paid_back = list(
            {each.value: each for each in self.current if _is_paid_back(each)}.values()
        )
        for way in filter(None, (*totals, self.lines, once_each, *mixed)):
            yield way
            yield way + paid_back

    def _is_taxed(self, gross: Amount) -> bool:
        rates = {words.SOCIAL_SECURITY: SOCIAL_SECURITY_RATE, words.MEDICARE: MEDICARE_RATE}
        return any(
            abs(tax.value - gross.value * rate) <= _CENTS
            for label, rate in rates.items()
            for tax in self._saying(label)
        )

    def _saying(self, *labels: re.Pattern[str]) -> list[Amount]:
        return [each for each in self.current if each.value and each.says(*labels)]

    def _line(self, label: re.Pattern[str]) -> Amount | None:
        lines = [each for each in self.lines if each.says(label)]
        return lines[0] if len({each.value for each in lines}) == 1 else None

    def _one(self, what: str, amounts: Sum, fits: Callable[[Amount], bool]) -> Amount | None:
        """The amount that they all are, or else the only one that fits the other figures."""
        amounts = sorted(amounts, key=lambda each: -each.cell.confidence)
        if len(values := {each.value for each in amounts}) > 1:
            if all(each.sure and each.cell.is_legible for each in amounts):
                printed = " and ".join(map(dollars, sorted(values)))
                self.warnings.append(f"The stub gives different amounts for {what}: {printed}.")
            amounts = list(filter(fits, amounts))
        return amounts[0] if len({each.value for each in amounts}) == 1 else None


def _without_yearly(amounts: list[Amount]) -> list[Amount]:
    """A yearly salary, or the year's totals under an unknown heading, can be called gross or net.

    They are told by being many times the lines of pay, when those lines explain what was paid out.
    """
    lines = {each.cell: each for each in amounts if each.says(words.PAY_LINE)}
    earned = _total(list(lines.values()))
    paid = (each.value for each in amounts if each.says(words.NET, words.PAID_OUT))
    if not any(earned / 2 < each <= earned for each in paid):
        return amounts
    return [
        each
        for each in amounts
        if each.value <= _MANY_TIMES * earned or not each.says(words.GROSS, words.NET)
    ]


def _preferring(amounts: list[Amount], word: str) -> list[Amount]:
    return [each for each in amounts if word in each.label] or amounts


def _is_deduction_total(amount: Amount) -> bool:
    if not amount.value or amount.part is Part.OTHER:
        return False
    in_deductions = amount.part is Part.DEDUCTIONS
    return amount.says(words.DEDUCTION_TOTAL) or (in_deductions and amount.says(words.TOTAL))


def _is_deducted(amount: Amount) -> bool:
    totals = words.GROSS, words.NET, words.PAID_OUT, words.DEDUCTION_TOTAL, words.TOTAL
    if (
        amount.part is Part.OTHER
        or amount.says(*totals, words.NOT_DEDUCTED)
        or _is_paid_back(amount)
    ):
        return False
    known = amount.says(words.BENEFIT, words.OTHER_DEDUCTION) and amount.part is not Part.EARNINGS
    return (
        amount.is_tax
        or known
        or (amount.part is Part.DEDUCTIONS and not amount.says(words.PAY_LINE))
    )


def _is_paid_back(amount: Amount) -> bool:
    added = amount.part is Part.DEDUCTIONS and amount.cell.text.startswith("+")
    return (added or amount.says(words.PAID_BACK)) and not amount.says(words.NET, words.GROSS)


def _total(amounts: Sum) -> Decimal:
    return sum((-each.value if _is_paid_back(each) else each.value for each in amounts), Decimal(0))
