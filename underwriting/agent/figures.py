"""Checking each figure in a memo against the evidence.

A number is supported only if the words around it name what it is, and the evidence has that value
for that thing in that role. Whatever cannot be placed is flagged: a doubt costs the reader a look.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from underwriting.agent.known_figures import COUNTS, Known, Role, known_figures
from underwriting.agent.numbers import Number, Unit, numbers_in
from underwriting.cases.assessment import Checked
from underwriting.lending.findings import PolicyCheck

DOLLARS, PERCENT, PLAIN = Unit
NOT_IN_EVIDENCE = "not_in_evidence"

# What a memo calls each thing, and the units that it comes in. At one place the first match wins.
SUBJECTS: dict[str, tuple[str, tuple[Unit, ...]]] = {
    "dti": (r"dti|debt[- ]to[- ]income|ratio|of (?:\w+ ){0,2}income", (PERCENT, PLAIN)),
    **{count.name: (count.in_memos or count.label.lower(), (PLAIN,)) for count in COUNTS},
    "stated_annual_income": (r"stated(?: annual)?(?: income)?|states", (DOLLARS, PLAIN)),
    "verified_annual_income": (r"verified(?: annual)?(?: income)?", (DOLLARS, PLAIN)),
    "qualifying_income": (r"qualifying(?: annual)?(?: income)?", (DOLLARS, PLAIN)),
    "monthly_income": (r"monthly income", (DOLLARS, PLAIN)),
    "income": (r"(?:annual )?income|earn\w*|salary", (DOLLARS, PLAIN)),
    "tolerance": (r"within|tolerance", (PERCENT,)),
    "paid_off": (r"pa(?:y|ys|id|ying)[ -]?offs?", (DOLLARS, PLAIN)),
    "monthly_debt": (
        r"(?:other |existing )?(?:monthly )?(?:debts?(?![ _]consol)|obligations?)(?: payments?)?",
        (DOLLARS, PLAIN),
    ),
    "monthly_payment": (r"(?:monthly |loan )?(?:re)?payments?|instal+ments?", (DOLLARS, PLAIN)),
    "term": (r"months?|(?:loan )?term", (PLAIN,)),
    "rate": (r"(?:interest )?rate|interest|apr|months at", (PERCENT, PLAIN)),
    "amount": (
        r"loan(?: amount)?|amount|principal|(?:counter)?offer\w*|lend\w*|borrow(?:s|ing)?"
        r"|request\w*|ask\w*|(?:approv|declin)(?:e|ing)|over(?= \S+ months)",
        (DOLLARS, PLAIN),
    ),
    NOT_IN_EVIDENCE: (
        r"savings?|assets?|collateral|balances?|rent|mortgage|deposits?|reserves?|cash|worth|fees?"
        r"|down payment|utili[sz]ation|inquir\w+|bonus|equity|probability|chance|risk|points?"
        r"|total|residual|disposable|aged?|old|days?|weeks?|years|children|dependents?",
        (DOLLARS, PERCENT, PLAIN),
    ),
}
_NAMES = {
    unit: re.compile(
        "|".join(
            rf"\b(?P<{name}>{words})\b"
            for name, (words, units) in SUBJECTS.items()
            if unit in units
        )
    )
    for unit in Unit
}
CONTEXT = 160  # characters either side, so that a memo full of numbers is still quick to check
FURTHEST_NAME = 12  # words before the number

_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|\n")
# What may stand between a number and a name that follows it: "$2,400 of existing monthly debt".
_LINK = re.compile(r"[ -](?:(?:in|of) )?(?:(?:recent|prior|past|new|other|minimum|maximum) )?")
_LIMIT_WORDS = r"limits?|thresholds?|min(?:imum)?|max(?:imum)?|floor|ceiling|cut-?off|cap"
_LIMIT_BEFORE = re.compile(
    rf"\b(?:{_LIMIT_WORDS}|requir\w+|policy|needs?|allow\w*)\b"
    # Not "meets policy with a score of 690", which is about the case.
    r"(?:[ :(]+(?!(?:with|has|having)\b)[a-z-]+){0,4}[ :(]*$"
)
_LIMIT_AFTER = re.compile(
    rf"(?: (?:approval|decline|policy|dti|score))* (?:{_LIMIT_WORDS}|required|needed|allowed"
    r"|or (?:more|less|above|below|higher|lower))\b"
)
_COMPARED = re.compile(
    r"\b(?:(?P<more>above|over|exceed\w*|(?:more|higher|greater) than|at least)"
    r"|(?P<less>below|under|short of|(?:less|lower|fewer) than|at most|up to)|within|against|vs)"
    r"(?: (?:the|a|an|our|its)(?: [a-z'’-]+){0,3})? $"
)
_NOT_ASSERTED = re.compile(
    r"\b(?:not?|must|should|would|if|any|policy|requir\w+|needs?)\b"
    r"|n['’]t|declin\w+ (?:above|below)"
)
_SUPPOSED = re.compile(r"\b(?:would|could|if|instead|(?:counter)?offer\w*|alternativ\w+|tried)\b")
_FORMERLY = re.compile(
    r"\b(?:was|were|from|previous\w*|earlier|before|original\w*)\b"
    r"(?:(?!\b(?:is|are|has|now)\b)\D)*$"
)
_OTHER_SOURCE = re.compile(
    r"suppli|source|contradict|disagree|conflict|differ|discrepan|application"
)
_A_MONTH = re.compile(r"(?: (?:a|per|each) |/)mo|(?: monthly\b)(?! debt| payment)")
_A_YEAR = re.compile(r"(?: (?:a|per|each) |/)y(?:ea)?r| annually")
_YEARS = re.compile(r"[ -]years?\b")
_ELAPSED = re.compile(r"[ -]months? (?:ago|of|old|at (?![\d])|in|on|with (?:the|their))\b")


@dataclass(frozen=True)
class Mention:
    """A number with the rest of its sentence, in lower case."""

    number: Number
    before: str
    after: str

    @property
    def sentence(self) -> str:
        return f"{self.before} {self.after}"


def check_figures(
    memo: str, checked: Checked, tried: Sequence[PolicyCheck] = ()
) -> list[dict[str, Any]]:
    """For `Review.memo_figures`."""
    known = list(known_figures(checked, tried))
    return [
        {"start": each.number.start, "end": each.number.end, "evidence": _support(each, known)}
        for each in _mentions(memo)
    ]


def _mentions(memo: str) -> Iterator[Mention]:
    for number in numbers_in(memo):
        before, after = memo[: number.start][-CONTEXT:], memo[number.end :][:CONTEXT]
        if _numbers_a_list(number, before, after):
            continue
        before, after = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0]
        yield Mention(number, _plain(before), _plain(after))


def _plain(text: str) -> str:
    return text.lower().replace("_", " ").replace("*", "")


def _numbers_a_list(number: Number, before: str, after: str) -> bool:
    starts_line = not before.rpartition("\n")[2].strip()
    return starts_line and number.end - number.start == 1 and after.startswith((". ", ") "))


def _support(mention: Mention, known: list[Known]) -> str:
    subject = _subject(mention)
    about = [figure for figure in known if subject in figure.subjects]
    for role in _roles(mention):
        for figure in about:
            if figure.role is role and _states(mention, figure, about):
                return figure.evidence
    return ""


def _subject(mention: Mention) -> str:
    subject = _named_after(mention) or _named_before(mention)
    if mention.number.unit is DOLLARS and _A_MONTH.match(mention.after):
        if "income" in subject:
            return "monthly_income"
        return "monthly_payment" if subject in ("", "amount") else subject
    yearly = subject.startswith("monthly") and _A_YEAR.match(mention.after)
    return NOT_IN_EVIDENCE if yearly or _ELAPSED.match(mention.after) else subject


def _named_after(mention: Mention) -> str:
    after, names = mention.after, _NAMES[mention.number.unit]
    if mention.number.unit is PLAIN and _YEARS.match(after):
        is_term = re.match(r"\S*\s*years? (?:term|loan)", after) or mention.before.endswith("over ")
        return "term_in_years" if is_term else NOT_IN_EVIDENCE
    link = _LINK.match(after)
    found = link and (names.match(after, 1) or names.match(after, link.end()))
    if not found or found.lastgroup == "tolerance":
        return ""
    if found.lastgroup == "dti" and mention.before.endswith("within "):
        return ""  # "within 10% of stated income"
    if re.match(r" ?(?::|(?:of|is|was) [$\d])", after[found.end() :]):
        return ""  # that name is the next number's
    return found.lastgroup or ""


def _named_before(mention: Mention) -> str:
    found = list(_NAMES[mention.number.unit].finditer(mention.before))
    # These two also turn up as ordinary words between a name and its limit.
    if len(found) > 1 and found[-2].lastgroup == "dti" and found[-1].lastgroup == "tolerance":
        found.pop()
    if len(found) > 1 and re.fullmatch("approve|decline", found[-1][0]):
        found.pop()
    if not found or len(mention.before[found[-1].end() :].split()) > FURTHEST_NAME:
        return ""
    return found[-1].lastgroup or ""


def _roles(mention: Mention) -> list[Role]:
    if _LIMIT_BEFORE.search(mention.before) or _LIMIT_AFTER.match(mention.after):
        return [Role.LIMIT]
    compared = _COMPARED.search(mention.before) or re.search(r"limit: [^)]*$", mention.before)
    possible = {
        Role.ACTUAL: True,
        Role.LIMIT: compared,
        Role.OFFERED: _SUPPOSED.search(mention.sentence),
        Role.FORMER: _FORMERLY.search(mention.before) or mention.after.startswith(" →"),
        Role.DISPUTED: _OTHER_SOURCE.search(mention.sentence),
    }
    return [role for role, cue in possible.items() if cue]


def _states(mention: Mention, figure: Known, about: list[Known]) -> bool:
    number, value = mention.number, figure.value
    if number.unit not in (figure.unit, PLAIN):
        return False
    limits = [other.value for other in about if other.role is Role.LIMIT]
    if (figure.unit, number.unit) == (PERCENT, PLAIN) and not number.is_rounding_of(value):
        value, limits = value / 100, [limit / 100 for limit in limits]
    if figure.role is Role.LIMIT:
        return number.value == value and _compares_truly(mention, figure.value, about)
    # Rounding must not turn a figure that misses its limit into one that meets it.
    hides_a_miss = any(number.value == limit < value for limit in limits)
    may_round = figure.unit is not PLAIN and not hides_a_miss
    return number.value == value or (may_round and number.is_rounding_of(value))


def _compares_truly(mention: Mention, limit: Decimal, about: list[Known]) -> bool:
    """False for "the score is above the 690 minimum" when the score is 665."""
    compared = _COMPARED.search(mention.before)
    actual = next((figure.value for figure in about if figure.role is Role.ACTUAL), None)
    if not compared or actual is None or _NOT_ASSERTED.search(mention.before):
        return True
    if compared["more"]:
        return actual >= limit
    within = compared[0].startswith("within") and mention.number.unit is PERCENT
    return actual <= limit or not (compared["less"] or within)
