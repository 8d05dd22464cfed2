"""The limits on what a model submits. Whatever they catch is said in the review's note."""

import re
from collections.abc import Iterator, Sequence

from django.template.defaultfilters import pluralize

from underwriting.agent.figures import fill_in
from underwriting.agent.named_figures import all_names
from underwriting.cases.assessment import Advice, Checked
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.rules import Recommendation, most_cautious
from underwriting.models import MemoSource

_FOR_APPROVAL = re.compile(
    r"\bapprov(?:e|ed|ing|al)\b|\b(?:pass|meet|satisf)\w* (?:all|every)\b"
    r"|\b(?:all|every) (?:\w+ ){1,3}(?:pass|passes|passed|met)\b",
    re.IGNORECASE,
)
_HEDGED = re.compile(
    r"\b(?:not?|never|cannot|against|before|until|unless|if|once|would|could|short|below|above"
    r"|bars?|prevents?|out|except|but|other|limit|threshold|minimum|maximum|floor|requires?)\b|n['’]t",
    re.IGNORECASE,
)


def guarded_advice(
    advised: Recommendation, written: str, checked: Checked, tried: Sequence[PolicyCheck]
) -> Advice:
    memo, figures = fill_in(written, all_names(checked, tried))
    unchecked = sum(not figure["evidence"] for figure in figures)
    rules = checked.check.recommendation
    note = " ".join(_notes(advised, rules, memo, unchecked))
    return Advice(most_cautious(advised, rules), memo, MemoSource.MODEL, note, figures)


def _notes(
    advised: Recommendation, rules: Recommendation, memo: str, unchecked: int
) -> Iterator[str]:
    standing = most_cautious(advised, rules)
    if advised is not standing:
        yield (
            f"The model advised “{advised}”, which is more lenient than the rules allow. "
            f"The recommendation is “{standing}”; the memo was written for “{advised}”."
        )
    elif standing is not Recommendation.APPROVE and _argues_for_approval(memo):
        yield f"The memo reads as a case for approval. The recommendation is “{standing}”."
    if standing is not rules:
        yield f"The model is more cautious than the rules, which give “{rules}”."
    if unchecked:
        yield (
            f"{unchecked} figure{pluralize(unchecked)} in the memo "
            f"{pluralize(unchecked, 'is,are')} the model’s own, and not taken from the evidence."
        )


def _argues_for_approval(memo: str) -> bool:
    clauses = re.split(r"[.!?;](?:\s|$)|\n", memo)
    return any(_FOR_APPROVAL.search(each) and not _HEDGED.search(each) for each in clauses)
