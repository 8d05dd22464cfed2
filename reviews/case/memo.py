"""The agent's memo as the page shows it, with each figure linked to its evidence."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from underwriting.models import Review


class Passage(NamedTuple):
    """A stretch of the memo. A figure has the id of its evidence on the page, or a warning."""

    text: str
    anchor: str = ""
    warning: str = ""


def paragraphs(review: Review) -> list[list[Passage]]:
    found: list[list[Passage]] = [[]]
    for passage in _passages(review):
        first, *others = passage.text.split("\n\n")
        found[-1].append(passage._replace(text=first))
        found += [[passage._replace(text=text)] for text in others]
    return found


def _passages(review: Review) -> Iterator[Passage]:
    anchors = {finding.rule: f"rule-{finding.rule}" for finding in review.policy_check.findings}
    anchors["tried"] = "timeline"  # where the terms that the model tried are shown
    done = 0
    for figure in sorted(review.memo_figures, key=lambda figure: figure["start"]):
        start, end, evidence = figure["start"], figure["end"], figure["evidence"]
        anchor = evidence and anchors.get(evidence, f"figure-{evidence}")
        yield Passage(review.memo[done:start])
        yield Passage(review.memo[start:end], anchor, "" if evidence else _warning(figure))
        done = end
    yield Passage(review.memo[done:])


def _warning(figure: dict[str, Any]) -> str:
    """The first release flagged only the numbers that it could not find in the evidence."""
    return "the model’s own figure" if figure.get("unchecked") else "not in the evidence"
