"""A rule as a sentence, such as "Refer when credit inquiries is above 3, for amounts from $10,000".

A rule stores what must hold. People think of when it bites, so its sentence says the opposite.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from underwriting.lending.codes import in_sentence, in_words
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import LISTS, Comparison, Otherwise, RuleRow, in_order
from underwriting.policy.limit_text import setting_named, shown_limit

VERBS = {
    Otherwise.CONDITION: "Set a condition",
    Otherwise.REFER: "Refer",
    Otherwise.DECLINE: "Decline",
    Otherwise.PROHIBIT: "Never lend",
}
# For each key of a comparison, how to say that it fails, and that it holds.
FAILS = {"at_most": "is above", "at_least": "is below", "none_of": "is", "one_of": "is not"}
HOLDS = {"at_least": "is at least", "at_most": "is at most", "one_of": "is", "none_of": "is not"}
FOR_DATES = {
    "is above": "is after",
    "is below": "is before",
    "is at least": "is on or after",
    "is at most": "is on or before",
}

# Where the plain pattern reads badly.
_IDIOMS = {
    "price is no": "no row of the price grid fits",
    "sources agree is no": "two sources contradict each other",
    "fraud alert is yes": "there is a fraud alert",
    "OFAC match is yes": "there is an OFAC match",
    "reported deceased is yes": "the applicant is reported deceased",
    "address discrepancy is yes": "there is an address discrepancy",
    "military is yes": "the applicant is covered by the Military Lending Act",
}
_LOANS = {"amount": "amounts", "term_months": "terms"}
_RANGE = {"at_least": "from", "at_most": "up to"}


class RuleInWords(NamedTuple):
    """Every key of a rule is said, so that no change is missing from a difference."""

    name: str
    label: str
    sentence: str
    details: str
    row: RuleRow

    def __str__(self) -> str:
        off, label = self.row.off and "Switched off:", self.row.label
        parts = (off, self.sentence, self.details, label and f"Shown as “{label}”.")
        return " ".join(part for part in parts if part)


def rules_in_words(policy: Policy) -> list[RuleInWords]:
    return [rule_in_words(policy, name) for name in in_order(policy.rules)]


def rule_in_words(policy: Policy, name: str) -> RuleInWords:
    row = policy.rules[name]
    figure = policy.figures[row.figure]
    cases = [_case(policy.figures[other], row.when[other]) for other in sorted(row.when)]
    sentence = f"{VERBS[row.otherwise]} when {_statement(figure, row, FAILS, 'or')}"
    if cases:
        sentence += f", {' and '.join(cases)}"
    if row.decline_beyond is not None:
        further = FAILS["at_most" if row.at_least is None else "at_least"]
        sentence += f". Decline when it {_relation(figure, further, row.decline_beyond)}"
    details = (
        row.two_signatures and "Lending anyway takes two signatures",
        row.optional and "Skipped if unknown",
        row.quiet and "Listed only when it does not pass",
        row.reason and f"Reason: {in_sentence(in_words(row.reason))}",
        row.next_step and f"Next step: {row.next_step}",
        row.ask_for and f"As a condition, ask for: {in_sentence(row.ask_for)}",
    )
    said = " ".join(f"{detail.removesuffix('.')}." for detail in details if detail)
    return RuleInWords(name, row.label or figure.label, f"{sentence}.", said, row)


def clauses(figure: Figure, given: Comparison, verbs: dict[str, str]) -> Iterator[tuple[str, Any]]:
    """The comparison's keys and limits. A yes or no is turned round, so as never to be "not no"."""
    for key in Comparison.model_fields:
        if (limit := getattr(given, key)) is None:
            continue
        if figure.kind is Kind.YES_NO and verbs[key] == "is not" and len(limit) == 1:
            yield turned_round(key, limit)
        else:
            yield key, limit


def turned_round(key: str, answer: tuple[Any, ...]) -> tuple[str, tuple[bool]]:
    """The same comparison of a yes or no, said with the other answer."""
    return next(other for other in LISTS if other != key), (answer[0] in (False, "no"),)


def _case(figure: Figure, given: Comparison) -> str:
    parts = dict(clauses(figure, given, HOLDS))
    if figure.name in _LOANS and parts.keys() <= _RANGE.keys():
        ends = " ".join(f"{_RANGE[key]} {_limit(figure, limit)}" for key, limit in parts.items())
        return f"for {_LOANS[figure.name]} {ends}"
    return f"if {_statement(figure, given, HOLDS, 'and')}"


def _statement(figure: Figure, given: Comparison, verbs: dict[str, str], joiner: str) -> str:
    parts = (_relation(figure, verbs[key], limit) for key, limit in clauses(figure, given, verbs))
    statement = f"{in_sentence(figure.label)} {f' {joiner} '.join(parts)}"
    return _IDIOMS.get(statement, statement)


def _relation(figure: Figure, verb: str, limit: Any) -> str:
    if figure.kind is Kind.DATE:
        verb = FOR_DATES.get(verb, verb)
    if not isinstance(limit, tuple):
        return f"{verb} {_limit(figure, limit)}"
    shown = [shown_limit(figure, each) for each in limit]
    is_free_text = figure.kind is Kind.TEXT and figure.name != "purpose"
    *others, last = (f"“{each}”" if is_free_text else in_sentence(each) for each in shown)
    return f"{verb} {', '.join(others)} or {last}" if others else f"{verb} {last}"


def _limit(figure: Figure, limit: Any) -> str:
    setting = setting_named(figure, limit)
    return f"“{setting}”" if setting else shown_limit(figure, limit)
