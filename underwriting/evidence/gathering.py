"""A case's credit and income evidence: what is still wanted, and recording what arrives."""

from typing import Any

from django.utils import timezone

from underwriting.evidence.kinds import KINDS
from underwriting.lending.evidence import CreditReport, Report, Supplied
from underwriting.lending.facts import Adjustments, Facts
from underwriting.lending.household import household_facts
from underwriting.models import Tool, ToolCall
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord


def evidence_id(record: CaseRecord, tool: Tool) -> str:
    """The id of this round's report. It is the same on every try, so the report is bought once."""
    return f"{record.case.review_id}:{tool}"


def latest_evidence(record: CaseRecord) -> dict[str, ToolCall]:
    return {call.tool: call for call in record.tool_calls if call.tool in KINDS and call.available}


def reports(record: CaseRecord, tool: Tool) -> list[Any]:
    """Every report of this kind that the case has had, the latest first."""
    calls = [call for call in record.tool_calls if call.tool == tool and call.available]
    return [KINDS[tool].schema.model_validate(call.result) for call in reversed(calls)]


def evidence_wanted(record: CaseRecord) -> list[Tool]:
    case, have = record.case, latest_evidence(record)

    def wanted(tool: Tool) -> bool:
        if tool in case.evidence_waived:
            return False
        return tool not in have or (
            tool in case.evidence_to_refresh and have[tool].round < case.round
        )

    return [kind.tool for kind in KINDS.values() if wanted(kind.tool)]


def record_report(file: CaseFile, call_id: str, report: Report, *, kept_as: str = "") -> None:
    """`kept_as` is the id of the `BureauReport` that has its lines."""
    [tool] = (kind.tool for kind in KINDS.values() if isinstance(report, kind.schema))
    is_new_alert = isinstance(report, CreditReport) and _has_new_fraud_alert(file, report)
    file.record_tool_call(
        call_id, tool, report.as_json(), arguments={"report": kept_as} if kept_as else {}
    )
    if file.case.adjustments:
        before = file.case.adjustments_in_force
        if (after := before.after(report)) != before:
            file.case.adjustments = after.as_json()
    if is_new_alert:
        # It stays set: only verifying the applicant's identity after it answers an alert.
        file.case.fraud_alert, file.case.identity_verified_by = True, ""
        file.void_proposal("A fraud alert arrived.")


def _has_new_fraud_alert(record: CaseRecord, report: CreditReport) -> bool:
    """Verifying identity answers an alert only for as long as each report repeats it.

    Nor does verifying one applicant answer an alert that comes later for the other.
    """
    if not (alerts := _with_fraud_alert(report)):
        return False
    earlier = reports(record, Tool.CREDIT)
    return not (earlier and alerts <= _with_fraud_alert(earlier[0]))


def _with_fraud_alert(report: CreditReport) -> set[int]:
    """The positions of the applicants who have one."""
    return {n for n, own in enumerate(report.each or (report,), 1) if own.fraud_alert}


def record_unavailable(file: CaseFile, tool: Tool, cause: str) -> None:
    call_id = f"{evidence_id(file, tool)}:unavailable:{file.case.evidence_failures}"
    file.record_tool_call(call_id, tool, {"cause": cause}, available=False)


def facts_of(record: CaseRecord, adjustments: Adjustments | None = None) -> Facts:
    """`adjustments` stand in for the case's own."""
    case = record.case
    credit, income = reports(record, Tool.CREDIT), reports(record, Tool.INCOME)
    return household_facts(
        purpose=record.purpose,
        stated_annual_income=case.stated_annual_income,
        supplied=Supplied.model_validate(case.supplied),
        credit=credit[0] if credit else None,
        earlier_credit=credit[1:],
        income=income[0] if income else None,
        adjustments=adjustments or case.adjustments_in_force,
        confirmed=case.income_as_confirmed,
        now=timezone.now(),
    )
