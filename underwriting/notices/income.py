"""Whether a denial rests on income evidence from outside, which the FCRA makes us disclose.

A consumer reporting agency must be named (section 615(a)). For any other source, such as an
employer, the applicant is told of their right to ask what it said (section 615(b)).
"""

from dataclasses import dataclass
from typing import Self

from underwriting.lending.evidence import SUPPLIED, Bureau, IncomeReport
from underwriting.lending.reasons import proposed_reasons
from underwriting.models import Decision, Tool
from underwriting.notices.credit import REPORT_REASONS, if_printable, relied_on
from underwriting.notices.facts import Fact

# Any other reason may rest on income, those that the lender has added among them.
UNRELATED_REASONS = {*REPORT_REASONS, "amount_not_offered"}
# Once the applicant's own documents are confirmed, these rest on them and not on the report.
PAY_REASONS = {"insufficient_income", "excessive_obligations", "unverifiable_income"}


@dataclass(frozen=True)
class IncomeUse:
    from_an_agency: bool
    agency: Bureau | None  # if the report names it in a way that can be printed

    @classmethod
    def in_decision(cls, decision: Decision, position: int) -> Self | None:
        """None when no outside report of income counted against the applicant."""
        call = relied_on(decision, Tool.INCOME)
        report = IncomeReport.model_validate(call.result).about(position) if call else None
        if report is None or report.source == SUPPLIED:
            return None
        given = {reason["code"] for reason in decision.reasons}
        found = proposed_reasons(decision.review.policy_check) if decision.review else []
        confirmed = decision.case.income_as_confirmed
        replaced = PAY_REASONS if confirmed and confirmed.of_applicant(position) else set()
        if given and given.union(found) <= UNRELATED_REASONS | replaced:
            return None
        return cls(from_an_agency=report.bureau is not None, agency=if_printable(report.bureau))

    @property
    def lacks(self) -> list[Fact]:
        return [Fact.INCOME_AGENCY] if self.from_an_agency and not self.agency else []
