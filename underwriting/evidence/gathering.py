"""A case's credit and income evidence: what is still wanted, and recording what arrives."""

from underwriting.lending.evidence import CreditReport, IncomeReport, Report, Supplied
from underwriting.lending.facts import Adjustments, Facts, establish_facts
from underwriting.models import EVIDENCE, Tool, ToolCall
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord


def evidence_id(record: CaseRecord, tool: Tool) -> str:
    """One id a round, so however often it is asked for, a report is bought once."""
    return f"{record.case.review_id}:{tool}"


def latest_evidence(record: CaseRecord) -> dict[str, ToolCall]:
    return {
        call.tool: call for call in record.tool_calls if call.tool in EVIDENCE and call.available
    }


def evidence_wanted(record: CaseRecord) -> list[Tool]:
    case, have = record.case, latest_evidence(record)

    def wanted(tool: Tool) -> bool:
        if tool in case.evidence_waived:
            return False
        return tool not in have or (
            tool in case.evidence_to_refresh and have[tool].round < case.round
        )

    return [tool for tool in EVIDENCE if wanted(tool)]


def record_report(file: CaseFile, call_id: str, report: Report) -> None:
    tool = Tool.CREDIT if isinstance(report, CreditReport) else Tool.INCOME
    file.record_tool_call(call_id, tool, report.as_json())
    if isinstance(report, CreditReport) and report.fraud_alert and not file.case.fraud_alert:
        # It stays set: only verifying the applicant's identity after it answers an alert.
        file.case.fraud_alert, file.case.identity_verified_by = True, ""
        file.void_proposal("A fraud alert arrived.")


def record_supplied(file: CaseFile, tool: Tool) -> None:
    """The default provider: the figures that came with the application, labelled as such."""
    case, supplied = file.case, Supplied.model_validate(file.case.supplied)
    report = (
        supplied.credit_report(case.stated_annual_income, case.created_at)
        if tool == Tool.CREDIT
        else supplied.income_report(case.created_at)
    )
    record_report(file, evidence_id(file, tool), report)


def record_unavailable(file: CaseFile, tool: Tool, cause: str) -> None:
    call_id = f"{evidence_id(file, tool)}:unavailable:{file.case.evidence_failures}"
    file.record_tool_call(call_id, tool, {"cause": cause}, available=False)


def facts_of(record: CaseRecord, *, adjusted: bool = True) -> Facts:
    case, have = record.case, latest_evidence(record)
    credit, income = have.get(Tool.CREDIT), have.get(Tool.INCOME)
    return establish_facts(
        purpose=record.purpose,
        stated_annual_income=case.stated_annual_income,
        supplied=Supplied.model_validate(case.supplied),
        credit=CreditReport.model_validate(credit.result) if credit else None,
        income=IncomeReport.model_validate(income.result) if income else None,
        adjustments=Adjustments.model_validate(case.adjustments if adjusted else {}),
    )
