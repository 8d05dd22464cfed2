"""The lender's bureau and income gateway, over HTTP. docs/evidence.md has the contract."""

from dataclasses import dataclass
from typing import Any

import httpx
from django.conf import settings
from pydantic import ValidationError

from underwriting.casefile import CaseFile
from underwriting.evidence import record_report
from underwriting.lending.evidence import CreditReport, IncomeReport, Report
from underwriting.models import Tool, ToolCall
from workflows.callers import CallFailed
from workflows.messages import Call

REPORTS: dict[str, type[Report]] = {Tool.CREDIT: CreditReport, Tool.INCOME: IncomeReport}


@dataclass(frozen=True)
class Inquiry:
    body: dict[str, str]


class Gateway:
    def __init__(self) -> None:
        self._http = httpx.AsyncClient(
            base_url=settings.GATEWAY_URL,
            headers={"Authorization": f"Bearer {settings.GATEWAY_TOKEN}"},
            timeout=settings.TOOL_TIMEOUT_SECONDS * 0.9,
        )

    def stored(self, call: Call) -> dict[str, Any] | None:
        return ToolCall.objects.filter(pk=call.id).values_list("result", flat=True).first()

    def prepare(self, file: CaseFile, call: Call) -> Inquiry:
        applicant = file.applicant
        return Inquiry(
            {
                "reference": file.case.reference,
                "applicant_id": applicant.lender_id,
                "name": applicant.name,
                "address": applicant.address,
            }
        )

    async def perform(self, call: Call, prepared: Inquiry) -> dict[str, Any]:
        try:
            reply = await self._http.post(
                call.kind, json=prepared.body, headers={"Idempotency-Key": call.id}
            )
        except httpx.HTTPError as error:
            raise CallFailed("the gateway could not be reached") from error
        if reply.status_code != httpx.codes.OK:
            retry = reply.is_server_error
            raise CallFailed(f"the gateway answered {reply.status_code}", retry=retry)
        try:
            return REPORTS[call.kind].model_validate_json(reply.content).as_json()
        except ValidationError as error:
            raise CallFailed("the gateway's reply was not valid", retry=False) from error

    def store(self, file: CaseFile, call: Call, result: dict[str, Any]) -> None:
        record_report(file, call.id, REPORTS[call.kind].model_validate(result))
