"""What there is to read about a case. Each part is fetched when a template first asks for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from underwriting.cases.assessment import applied_terms, assessed_terms
from underwriting.cases.commands.authority import assess_loan
from underwriting.cases.commands.request import Arguments
from underwriting.evidence.gathering import evidence_wanted, facts_of, latest_evidence
from underwriting.lending.evidence import (
    CREDIT_FIGURES,
    INCOME_FIGURES,
    CreditReport,
    IncomeReport,
)
from underwriting.lending.facts import FIGURE_LABELS, Adjustments, show_figure
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.money import Terms
from underwriting.lending.policy import Limits
from underwriting.lending.rules import Assessment, Recommendation, assess
from underwriting.models import EVIDENCE, Case, Decision, Note, Review, Status, Tool
from underwriting.policy.versions import NoPolicy, current_version
from underwriting.record.casefile import CaseFile

RELATED_CASES_SHOWN = 10


class Figure(NamedTuple):
    name: str
    label: str
    original: str
    corrected: str


class Passage(NamedTuple):
    """A stretch of the memo. A figure has the id of its evidence on the page, or is unsupported."""

    text: str
    anchor: str = ""
    unsupported: bool = False


class NewerPolicy(NamedTuple):
    number: int
    recommendation: Recommendation | None  # None where it has dropped the purpose


@dataclass
class Dossier:
    file: CaseFile

    @property
    def case(self) -> Case:
        return self.file.case

    @property
    def in_review(self) -> bool:
        return self.case.status == Status.AWAITING_REVIEW

    @cached_property
    def review(self) -> Review | None:
        if self.in_review:
            return self.file.review
        return Review.objects.select_related("policy_call").filter(pk=self.case.review_id).first()

    @cached_property
    def check(self) -> PolicyCheck | None:
        """The rules' findings, which exist before the memo does."""
        if self.review:
            return self.review.policy_check
        calls = [call for call in self.file.tool_calls if call.tool == Tool.POLICY]
        return PolicyCheck.model_validate(calls[-1].result) if calls else None

    @cached_property
    def asked(self) -> Terms | None:
        if self.case.policy_version_id is None:
            return None
        return applied_terms(self.case, self.file.pinned_policy.policy)

    @property
    def limits(self) -> Limits | None:
        if self.case.policy_version_id is None:
            return None
        return self.file.pinned_policy.policy.limits.get(self.case.purpose)

    @cached_property
    def decision(self) -> Decision | None:
        if self.in_review:
            return None
        decisions = Decision.objects.select_related("command__typed")
        return decisions.filter(review_id=self.case.review_id).first()

    @property
    def items_asked_for(self) -> list[str]:
        return self.decision.command.typed.arguments.get("items", []) if self.decision else []

    @cached_property
    def proposed_loan(self) -> Assessment | None:
        if not (proposal := self.case.proposal):
            return None
        return assess_loan(self.file, Arguments.model_validate(proposal.arguments))

    @property
    def steps(self) -> list[tuple[str, bool]]:
        """The agent's work in this round, and whether each part is done."""
        wanted = {*evidence_wanted(self.file), *self.case.evidence_waived}
        checked = self.check is not None
        return [
            *((tool.label, tool not in wanted) for tool in EVIDENCE),
            (Tool.DTI.label, checked),
            (Tool.POLICY.label, checked),
            ("Memo", False),
        ]

    @property
    def missing_evidence(self) -> list[str]:
        return [Tool(tool).label for tool in self.review.missing_evidence] if self.review else []

    @cached_property
    def credit(self) -> CreditReport | None:
        call = latest_evidence(self.file).get(Tool.CREDIT)
        return CreditReport.model_validate(call.result) if call else None

    @cached_property
    def income(self) -> IncomeReport | None:
        call = latest_evidence(self.file).get(Tool.INCOME)
        return IncomeReport.model_validate(call.result) if call else None

    @cached_property
    def adjustments(self) -> Adjustments:
        return Adjustments.model_validate(self.case.adjustments)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        obtained = facts_of(self.file, adjusted=False)
        corrections = self.adjustments.corrections.model_dump(exclude_none=True)
        corrected = {name: show_figure(value) for name, value in corrections.items()}
        return {
            name: Figure(name, label, show_figure(getattr(obtained, name)), corrected.get(name, ""))
            for name, label in FIGURE_LABELS.items()
        }

    @property
    def credit_figures(self) -> list[Figure]:
        return [self.figures[name] for name in CREDIT_FIGURES]

    @property
    def income_figures(self) -> list[Figure]:
        return [self.figures[name] for name in ("stated_annual_income", *INCOME_FIGURES)]

    @property
    def findings(self) -> list[tuple[Finding, Figure | None]]:
        """The gravest first, so that what failed is on the first screen."""
        if self.check is None:
            return []
        concerns = self.check.concerns
        found = [*concerns, *(rule for rule in self.check.findings if rule not in concerns)]
        return [(finding, self.figures.get(finding.rule)) for finding in found]

    @property
    def memo(self) -> list[list[Passage]]:
        """In paragraphs."""
        paragraphs: list[list[Passage]] = [[]]
        for passage in _passages(self.review) if self.review else ():
            first, *others = passage.text.split("\n\n")
            paragraphs[-1].append(passage._replace(text=first))
            paragraphs += [[passage._replace(text=text)] for text in others]
        return paragraphs

    @cached_property
    def newer_policy(self) -> NewerPolicy | None:
        if not self.in_review:
            return None
        try:
            version, facts = current_version(), self.file.review.policy_check.facts
        except NoPolicy:  # the synced table is unusable; the case keeps its own version
            return None
        if version.number == self.case.policy_version_id:
            return None
        if facts.purpose not in version.policy.limits:
            return NewerPolicy(version.number, None)
        terms = assessed_terms(self.case, version.policy)
        return NewerPolicy(version.number, assess(facts, terms, version.policy).recommendation)

    @cached_property
    def latest_note(self) -> Note | None:
        return self.case.notes.order_by("position").last()

    @cached_property
    def related_cases(self) -> list[Case]:
        if not (lender_id := self.file.applicant.lender_id):
            return []
        others = Case.objects.filter(applicant__lender_id=lender_id).exclude(pk=self.case.id)
        return list(others.order_by("-received_on", "-created_at")[:RELATED_CASES_SHOWN])


def _passages(review: Review) -> Iterator[Passage]:
    anchors = {finding.rule: f"rule-{finding.rule}" for finding in review.policy_check.findings}
    anchors["tried"] = "timeline"  # where the terms that the model tried are shown
    done = 0
    for figure in sorted(review.memo_figures, key=lambda figure: figure["start"]):
        start, end, evidence = figure["start"], figure["end"], figure["evidence"]
        anchor = evidence and anchors.get(evidence, f"figure-{evidence}")
        yield Passage(review.memo[done:start])
        yield Passage(review.memo[start:end], anchor, unsupported=not evidence)
        done = end
    yield Passage(review.memo[done:])
