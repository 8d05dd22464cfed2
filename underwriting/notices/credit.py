"""What a credit report and score contributed to a decision, for the FCRA's disclosure."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Self

from django.utils import timezone

from underwriting.evidence.gathering import facts_of, latest_evidence
from underwriting.lending.evidence import SUPPLIED, USUAL_SCALE, Bureau, CreditReport, Supplied
from underwriting.lending.figures import FIGURES
from underwriting.lending.key_factors import factors_to_disclose
from underwriting.models import Decision, Tool, ToolCall
from underwriting.notices.directory import Directory
from underwriting.notices.facts import Fact, ScoreBasis
from underwriting.notices.sense import is_placeholder, list_items, score_date_problem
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
    scale: tuple[int, int] = USUAL_SCALE
    bureau: Bureau | None = None
    score_basis: ScoreBasis | None = None
    key_factors: tuple[str, ...] = ()
    percentile: int | None = None
    other_bureaus: tuple[Bureau, ...] = ()  # whose files were merged with the scoring one's
    unlisted_bureau: str = ""  # named with the application, and not on compliance's list
    only_debt: bool = False  # so there may have been no report, and a person must say

    @classmethod
    def in_decision(cls, decision: Decision, position: int, directory: Directory) -> Self | None:
        """Of one applicant's own report and score. None when it played no part."""
        review = decision.review
        together = review.policy_check.facts if review else facts_of(CaseRecord(decision.case))
        facts = together.about(position)
        call = relied_on(decision, Tool.CREDIT)
        report = CreditReport.model_validate(call.result).about(position) if call else None
        score = facts.credit_score
        corrected = score != (report.score if report else None)
        scale = (report.score_min, report.score_max) if report else USUAL_SCALE
        if report is None or report.source == SUPPLIED:
            supplied = Supplied.model_validate(decision.case.supplied).of_applicant(position)
            used = (
                any(getattr(facts, name) is not None for name in REPORT_FIGURES)
                or (report and report.credit_score is not None)
                or any(reason["code"] in REPORT_REASONS for reason in decision.reasons)
                or supplied.credit_bureau
            )
            if not used:
                has_debt = facts.monthly_debt is not None or together.monthly_debt is not None
                return cls(None, only_debt=True) if has_debt else None
            bureau = directory.bureau(supplied.credit_bureau)
            unlisted = "" if bureau else supplied.credit_bureau or ""
            use = cls(score, corrected, scale, bureau, unlisted_bureau=unlisted)
            if corrected or report is None:
                return use
            # Without `score_date`, a supplied report is dated by intake, not by its scoring.
            dated = supplied.score_date
            plausible = dated and not score_date_problem(dated, decision.case.received_on)
            return use._explained_by(report, dated if plausible else None)
        bureau = if_printable(report.bureau)
        others = tuple(filter(if_printable, report.other_bureaus or ()))
        use = cls(score, corrected, scale, bureau, other_bureaus=others)
        if corrected:  # the report's date and factors explain another number
            return use
        return use._explained_by(report, timezone.localdate(report.as_of))

    def _explained_by(self, report: CreditReport, dated: date | None) -> Self:
        lowest, highest = self.scale
        basis = ScoreBasis(dated=dated, lowest=lowest, highest=highest) if dated else None
        factors = factors_to_disclose(list_items(report.key_factors))
        printable = _usable(*factors) and not any(map(is_placeholder, factors))
        return replace(
            self,
            score_basis=basis,
            key_factors=factors if printable else (),
            percentile=report.score_percentile,
        )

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
        return decision.review.evidence_calls.get(tool)
    # It was denied while no policy covered it, with the evidence on the page.
    return latest_evidence(CaseRecord(decision.case)).get(tool)


def if_printable(bureau: Bureau | None) -> Bureau | None:
    return bureau if bureau and _usable(bureau.name, bureau.address, bureau.phone) else None


def _usable(*texts: str) -> bool:
    return all(text.strip() for text in texts) and not cannot_print(*texts)
