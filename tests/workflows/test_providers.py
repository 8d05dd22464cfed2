from django.utils import timezone

from tests.support.cases import reaches, take_in
from tests.support.worker import running_worker
from underwriting.evidence.kinds import KINDS, EvidenceKind
from underwriting.evidence.provider import Provider
from underwriting.lending.evidence import IncomeReport
from underwriting.models import Tool


class Payroll(Provider):
    def prepare(self, file, call):
        return file.applicant.lender_id

    async def perform(self, call, prepared):
        income = {"C-7": 130_000}[prepared]
        report = IncomeReport(source="Payroll", as_of=timezone.now(), verified_annual_income=income)
        return report.as_json()


def test_a_provider_is_added_by_listing_it_for_its_kind(policy, temporal, monkeypatch):
    providers = (f"{__name__}.Payroll", *KINDS["income"].providers)
    monkeypatch.setitem(KINDS, "income", EvidenceKind(Tool.INCOME, IncomeReport, providers))
    with running_worker():
        case = reaches(take_in(applicant_id="C-7"), status="awaiting_review")
    facts = case.reviews.get().policy_check.facts
    assert (facts.verified_annual_income, facts.credit_score) == (130_000, 785)
    assert facts.sources["verified_annual_income"] == "Payroll"
    assert facts.sources["credit_score"] == "Supplied with the application"
