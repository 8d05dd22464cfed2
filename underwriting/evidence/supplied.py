"""The default provider: the figures that came with the application, labelled as such."""

from underwriting.evidence.bureau_reports import report_in_use, use_report
from underwriting.evidence.gathering import evidence_id, record_report
from underwriting.evidence.kinds import KINDS
from underwriting.evidence.provider import Provider
from underwriting.lending.evidence import Supplied
from underwriting.models import Tool
from underwriting.record.casefile import CaseFile


class SuppliedFigures(Provider):
    is_paid = False

    @classmethod
    def next_call(cls, file: CaseFile, tool: Tool) -> None:
        if tool == Tool.CREDIT and (attached := report_in_use(file)):
            use_report(file, attached)  # Asking again must not put typed figures in its place.
            return
        case, supplied = file.case, Supplied.model_validate(file.case.supplied)
        report = supplied.report(KINDS[tool].schema, case.stated_annual_income, case.created_at)
        record_report(file, evidence_id(file, tool), report)
