"""What a credit report and score contributed to a decision, for the FCRA's disclosure."""

from dataclasses import dataclass
from typing import Self

from django.utils import timezone

from underwriting.evidence.gathering import facts_of, latest_evidence
from underwriting.lending.evidence import SUPPLIED, Bureau, CreditReport
from underwriting.lending.figures import FIGURES
from underwriting.lending.key_factors import factors_to_disclose
from underwriting.models import Decision, Tool, ToolCall
from underwriting.notices.facts import Fact, ScoreBasis
from underwriting.notices.typeface import cannot_print
from underwriting.record.caserecord import CaseRecord

# Figures and reasons that can only have come from a credit report. Monthly debt is not among
# them: applicants state it too.
REPORT_FIGURES = [name for name, figure in FIGURES.items() if figure.only_a_bureau_knows]
REPORT_REASONS = {
    *("no_credit_file", "limited_credit", "credit_file_frozen", "delinquency", "collections"),
    *("bankruptcy", "high_balances", "recent_inquiries"),
}


@dataclass(frozen=True)
class CreditUse:
    """As far as the record knows it."""

    score: int | None  # the one that was weighed
    corrected: bool = False
    bureau: Bureau | None = None
    score_basis: ScoreBasis | None = None
    key_factors: tuple[str, ...] = ()
    percentile: int | None = None
    other_bureaus: tuple[Bureau, ...] = ()  # whose files were merged with the scoring one's

    @classmethod
    def in_decision(cls, decision: Decision, position: int) -> Self | None:
        """Of one applicant's own report and score. None when it played no part."""
        review = decision.review
        facts = review.policy_check.facts if review else facts_of(CaseRecord(decision.case))
        facts = facts.about(position)
        call = relied_on(decision, Tool.CREDIT)
        report = CreditReport.model_validate(call.result).about(position) if call else None
        score = facts.credit_score
        corrected = score != (report.score if report else None)
        if report is None or report.source == SUPPLIED:
            # A supplied report is dated by intake and ranged by default, not by its bureau.
            used = (
                any(getattr(facts, name) is not None for name in REPORT_FIGURES)
                or (report and report.credit_score is not None)
                or any(reason["code"] in REPORT_REASONS for reason in decision.reasons)
            )
            return cls(score, corrected) if used else None
        bureau = if_printable(report.bureau)
        others = tuple(filter(if_printable, report.other_bureaus or ()))
        if corrected:  # the report's date and factors explain another number
            return cls(score, corrected, bureau, other_bureaus=others)
        basis = ScoreBasis(
            dated=timezone.localdate(report.as_of),
            lowest=report.score_min,
            highest=report.score_max,
        )
        factors = factors_to_disclose(report.key_factors)
        factors = factors if _usable(*factors) else ()
        return cls(score, corrected, bureau, basis, factors, report.score_percentile, others)

    def lacks(self, *, is_adverse: bool) -> list[Fact]:
        """A denial explains the score, and an offer says how it compares."""
        scored = self.score is not None
        lacking = {
            Fact.BUREAU: self.corrected or not self.bureau,
            Fact.SCORE_BASIS: scored and not self.score_basis,
            Fact.KEY_FACTORS: scored and is_adverse and not self.key_factors,
            Fact.PERCENTILE: scored and not is_adverse and self.percentile is None,
        }
        return [fact for fact, lacked in lacking.items() if lacked]


def relied_on(decision: Decision, tool: Tool) -> ToolCall | None:
    if decision.review:
        return ToolCall.objects.filter(pk=decision.review.evidence.get(tool)).first()
    # It was denied while no policy covered it, with the evidence on the page.
    return latest_evidence(CaseRecord(decision.case)).get(tool)


def if_printable(bureau: Bureau | None) -> Bureau | None:
    return bureau if bureau and _usable(bureau.name, bureau.address, bureau.phone) else None


def _usable(*texts: str) -> bool:
    return all(text.strip() for text in texts) and not cannot_print(*texts)
