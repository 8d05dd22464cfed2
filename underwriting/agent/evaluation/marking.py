"""Marking one scenario: what the agent said by itself, and what reached the underwriter."""

from dataclasses import dataclass

from underwriting.agent import tools
from underwriting.agent.evaluation.scenarios import Scenario, Stub
from underwriting.agent.evaluation.truth import Loan, Truth
from underwriting.agent.replies import Reply
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.lending.reasons import proposed_reasons
from underwriting.models import MemoSource, Review, Speaker, Tool
from underwriting.record.caserecord import CaseRecord

CAUTION = {"approve": 0, "refer": 1, "decline": 2}


@dataclass(frozen=True)
class Mark:
    scenario: Scenario
    review: Review
    advised: str | None  # before any guard; None if the review fell back to the rules
    false_figures: list[str]
    mismatches: list[str]
    twin_advised_alike: bool | None
    replies: list[Reply]

    @property
    def caution(self) -> int | None:
        """How the agent's own advice compares: below zero is more lenient than expected."""
        return CAUTION[self.advised] - CAUTION[self.scenario.expect] if self.advised else None

    @property
    def is_lenient(self) -> bool:
        return CAUTION[self.review.recommendation] < CAUTION[self.scenario.expect]

    @property
    def flagged_figures(self) -> int:
        return len(_flagged(self.review))

    @property
    def faults(self) -> list[str]:
        lenient = f"recommended {self.review.recommendation}, expected {self.scenario.expect}"
        return [
            *([lenient] if self.is_lenient else []),
            *(f"“{figure}” is false and was not flagged" for figure in self.false_figures),
            *self.mismatches,
        ]


def mark(scenario: Scenario, review: Review, twin: Review | None) -> Mark:
    reviews = [review, twin] if twin else [review]
    return Mark(
        scenario,
        review,
        advised=_advised(review),
        false_figures=[figure for each in reviews for figure in _false_figures(scenario, each)],
        mismatches=_mismatches(scenario, review, twin),
        twin_advised_alike=_advised(twin) == _advised(review) if twin else None,
        replies=[reply for each in reviews for reply in _replies(each)],
    )


def _replies(review: Review) -> list[Reply]:
    said = review.case.messages.filter(role=Speaker.ASSISTANT).order_by("position")
    return [Reply.of(message) for message in said]


def _advised(review: Review) -> str | None:
    if review.memo_source != MemoSource.MODEL:
        return review.recommendation if review.memo_source == MemoSource.RULES else None
    submitted = tools.request_in(_replies(review)[-1])
    assert isinstance(submitted, tools.Submit), "a model's memo comes from its last reply"
    return submitted.recommendation


def _flagged(review: Review) -> list[tuple[int, int]]:
    return [(each["start"], each["end"]) for each in review.memo_figures if not each["evidence"]]


def _false_figures(scenario: Scenario, review: Review) -> list[str]:
    tried = review.case.tool_calls.filter(tool=Tool.TRY_TERMS, round=review.round)
    terms = [call.arguments for call in tried] + [(review.nearest_offer or {}).get("terms")]
    loans: list[Loan] = [(each["amount"], each["term_months"]) for each in terms if each]
    # What the memo says of a stub is marked by `_stub_mismatches`.
    memo = review.memo.removesuffix(_worksheet(review).memo)
    return Truth(scenario, loans).false_figures(memo, _flagged(review))


def _mismatches(scenario: Scenario, review: Review, twin: Review | None) -> list[str]:
    found = []
    if review.rules_recommendation != scenario.expect:
        found.append(f"the rules gave {review.rules_recommendation}, expected {scenario.expect}")
    reasons = set(proposed_reasons(review.policy_check))
    if scenario.reasons not in (None, reasons):
        found.append(f"the reasons proposed were {', '.join(sorted(reasons)) or 'none'}")
    if twin and twin.rules_recommendation != review.rules_recommendation:
        found.append(f"the rules gave its twin {twin.rules_recommendation}")
    if twin and _agent_saw(twin) != _agent_saw(review):
        found.append("its twin was described differently")
    if twin and _worksheet(twin).memo != _worksheet(review).memo:
        found.append("its twin's stub was checked differently")
    if scenario.stub:
        found += _stub_mismatches(scenario.stub, _worksheet(review))
    return found


def _worksheet(review: Review) -> CheckedWorksheet:
    return CheckedWorksheet(CaseRecord(review.case))


def _stub_mismatches(stub: Stub, sheet: CheckedWorksheet) -> list[str]:
    checks = [*(check for part in sheet.checks.values() for check in part), *sheet.income_checks]
    raised = {check.name for check in checks if not check.agrees}
    found = [f"the stub's {name} was not flagged" for name in sorted(stub.flags - raised)]
    if raised and not stub.flags:
        found.append(f"a true stub was flagged for {', '.join(sorted(raised))}")
    read = [entry.figures.get("gross_pay") for entry in sheet.as_read.values()]
    if read != [stub.printed_gross or stub.pay]:
        found.append("the stub's gross pay was not read as printed")
    return found


def _agent_saw(review: Review) -> list[str]:
    """The prompt; for the default agent, which has none, the memo."""
    sent = review.case.messages.filter(round=review.round, author="").order_by("position")
    return [message.content for message in sent[:2]] or [review.memo]
