"""Filling in the figures that a model's memo names, and flagging its own numbers."""

import re
from collections.abc import Iterator
from typing import Any

from underwriting.agent.named_figures import Named, Names

_NUMBER_WORDS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    "|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    "|(?:dozen|hundred|thousand|million|billion|third|quarter)s?|half|twice|double|triple"
)
# Digits of any script, and signs such as ½, ² and Ⅳ.
_DIGIT = r"[\d²³¹¼-¾⁰⁴-⁹₀-₉⅐-ↂ①-⒛❶-➓]"
_PART = rf"(?:{_DIGIT}+(?:[.,]{_DIGIT}+)*(?:[km]\b)?|\b(?:{_NUMBER_WORDS})\b)"
_FIGURE = re.compile(
    # A name that touches a word or another figure would read as some other number.
    r"(?<![\w}])(?<![\d}][.,])\$?\{+ ?(?P<name>[\w.]+) ?\}++(?P<unit>%| months?\b)?"
    r"(?!\w|[.,]?[{\d])"
    r"|\{[^{}\n]{0,80}\}"
    r"|(?P<form>\bW-2(?![.,]?\d))"
    rf"|[$€£]?{_PART}(?:[ -]{_PART})*%?",
    re.IGNORECASE,
)


def fill_in(written: str, names: Names) -> tuple[str, list[dict[str, Any]]]:
    """The memo, and its figures for `Review.memo_figures`."""
    memo, figures = "", []
    for text, evidence in _passages(written, names):
        if evidence is not None:
            place = {"start": len(memo), "end": len(memo) + len(text), "evidence": evidence}
            figures.append(place if evidence else place | {"unchecked": True})
        memo += text
    return memo, figures


def _passages(written: str, names: Names) -> Iterator[tuple[str, str | None]]:
    """Each with its evidence: None for plain words, and empty for a figure of the model's own."""
    done = 0
    for found in _FIGURE.finditer(written):
        if found["form"]:
            continue
        before, done = written[done : found.start()], found.end()
        yield before, None
        name = (found["name"] or "").lower()
        if not (named := names.get(name)):
            yield found[0], ""
            continue
        yield named.text, named.evidence
        if not _is_called(name, named, before, written[done:]):
            yield f" ({named.label})", None
        if (unit := found["unit"]) and unit.rstrip("s") not in named.text:
            yield unit, None
    yield written[done:], None


def _is_called(name: str, named: Named, before: str, after: str) -> bool:
    """Whether the memo has the figure's own label right beside it.

    If not, the label is added, so that a model cannot pass one figure off as another.
    """
    labels = "|".join(map(re.escape, (named.label, re.sub("[._]", " ", name))))
    leads = re.search(rf"\b(?:{labels})(?: is| of|:)? $", before, re.IGNORECASE)
    return bool(leads or re.match(rf" (?:{labels})\b", after, re.IGNORECASE))
