"""The lender's bureau and income gateway, over HTTP. docs/evidence.md has the contract."""

import asyncio
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import httpx2
from django.conf import settings
from pydantic import ValidationError

from underwriting.evidence.bureau_reports import FullReport, keep_report, use_report
from underwriting.evidence.gateway_lines import with_lines
from underwriting.evidence.gathering import evidence_id
from underwriting.evidence.kinds import KINDS
from underwriting.evidence.provider import Provider, Step
from underwriting.evidence.waiting import ask_again_later, has_waited_too_long, is_waiting
from underwriting.lending.credit_lines import CreditLines
from underwriting.lending.evidence import LONGEST_LABEL, CreditReport, Report
from underwriting.lending.figures import FIGURES
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.masking import Mask
from underwriting.lending.own_text import Texts, set_aside
from underwriting.lending.policy import Policy
from underwriting.lending.values import as_scalar
from underwriting.models import Applicant, PolicyVersion, Tool
from underwriting.plumbing.services import (
    CallFailed,
    check_service,
    http_client,
    read_object,
    refused,
    seconds_to_wait,
    time_limit,
)
from underwriting.plumbing.text import strip_controls
from underwriting.record.applicants import identifiers_of
from underwriting.record.callers import PRIVATE
from underwriting.record.casefile import CaseFile
from underwriting.record.encryption import CannotDecrypt
from underwriting.record.messages import Call
from underwriting.record.own_texts import keep_texts

WHO = "the gateway"
LARGEST_REPLY_BYTES = 256 * 1024
NOT_READY = "ask_again_in_seconds"  # the only key of such a result
TEXT_FIELDS = ("source", "key_factors", "bureau")


@dataclass(frozen=True)
class Inquiry:
    body: dict[str, Any] = field(repr=False)
    mask: Mask
    policy: Policy | None = None  # whose own fields a reply may also hold
    secret: str = field(default="", repr=False)  # for the stand-ins of their texts
    may_wait: bool = True


class _Private(NamedTuple):
    """The parts of a reply that stay out of `agent_ops` and Temporal."""

    lines: CreditLines | None
    texts: Texts


class _Pending(Exception):
    """The gateway has taken the request, and wants to be asked again later."""

    def __init__(self, wait_seconds: float) -> None:
        self.wait_seconds = wait_seconds


class Gateway(Provider):
    prepare_only_reads = True

    def __init__(self, transport: httpx2.AsyncBaseTransport | None = None) -> None:
        url, token = settings.GATEWAY_URL, settings.GATEWAY_TOKEN
        check_service("GATEWAY_URL", "GATEWAY_TOKEN")
        super().__init__(settings.GATEWAY_CONCURRENCY)
        login = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = http_client(url, {"Accept": "application/json"} | login, transport)

    @classmethod
    def is_configured(cls) -> bool:
        return bool(settings.GATEWAY_URL)

    @classmethod
    def next_call(cls, file: CaseFile, tool: Tool) -> Step:
        return is_waiting(file) or super().next_call(file, tool)

    def prepare(self, file: CaseFile, call: Call) -> Inquiry | None:
        if call.id != evidence_id(file, Tool(call.kind)):
            return None
        first, *others = map(_identified, file.applicants)
        body: dict[str, Any] = {"reference": file.case.reference, **first}
        if others:
            body["co_applicant"] = others[0]
        may_wait = not has_waited_too_long(file.case)
        return Inquiry(body, file.mask, _policy(file), file.applicant.fingerprint, may_wait)

    async def perform(self, call: Call, prepared: Inquiry) -> dict[str, Any]:
        try:
            async with time_limit(WHO):
                return await self._gather(call, prepared)
        except _Pending as pending:
            return {NOT_READY: pending.wait_seconds}
        except httpx2.HTTPError as error:
            raise CallFailed(f"{WHO} could not be reached") from error

    async def _gather(self, call: Call, inquiry: Inquiry) -> dict[str, Any]:
        schema, second = KINDS[call.kind].schema, inquiry.body.get("co_applicant")
        given = await self._post(call.kind, call.id, inquiry.body, inquiry)
        report, lines = _report(schema, given, inquiry), None
        if isinstance(report, CreditReport) and given.get("lines") is not None:
            applicants = 2 if second else 1
            full = await asyncio.to_thread(
                with_lines, report, given["lines"], applicants, inquiry.mask
            )
            report, lines = full.summary, full.lines
        elif second:  # Only lines can be about two people, so this report is the first one's.
            body = {"reference": inquiry.body["reference"], **second}
            given = await self._post(call.kind, f"{call.id}:2", body, inquiry)
            report = schema.on_both(report, _report(schema, given, inquiry))
        report, texts = set_aside(report, inquiry.mask, inquiry.secret, inquiry.policy)
        if lines is None and not texts:
            return report.as_json()
        return report.as_json() | {PRIVATE: _Private(lines, texts)}

    async def _post(
        self, kind: str, key: str, body: dict[str, Any], inquiry: Inquiry
    ) -> dict[str, Any]:
        headers = {"Idempotency-Key": key}
        async with self._http.stream("POST", kind, json=body, headers=headers) as reply:
            if reply.status_code != httpx2.codes.OK:
                raise _without_a_report(reply, inquiry)
            return await read_object(WHO, reply.aiter_raw(), LARGEST_REPLY_BYTES)

    def store(self, file: CaseFile, call: Call, result: dict[str, Any]) -> None:
        if NOT_READY in result:
            ask_again_later(file.case, result[NOT_READY])
            return
        summary = dict(result)
        lines, texts = summary.pop(PRIVATE, _Private(None, {}))
        keep_texts(file, texts)
        if lines is None:
            super().store(file, call, summary)
        else:
            full = FullReport(CreditReport.model_validate(summary), lines)
            use_report(file, keep_report(file, full), call.id)


def _identified(applicant: Applicant) -> dict[str, str]:
    try:
        known = identifiers_of(applicant)
    except CannotDecrypt as why:
        raise CallFailed(f"the SSN cannot be read, as {why}", retry=False) from None
    optional = {"ssn": known.ssn, "date_of_birth": known.date_of_birth}
    return {
        "applicant_id": applicant.lender_id,
        "name": applicant.name,
        "address": applicant.address,
        **{name: str(value) for name, value in optional.items() if value},
    }


def _without_a_report(reply: httpx2.Response, inquiry: Inquiry) -> Exception:
    retry_after = reply.headers.get("Retry-After", "")
    if reply.status_code != httpx2.codes.ACCEPTED:
        return refused(WHO, reply.status_code, retry_after)
    wait = seconds_to_wait(retry_after)
    if not inquiry.may_wait:
        return CallFailed("the report is still not ready", retry=False, retry_after_seconds=wait)
    return _Pending(wait)


def _policy(file: CaseFile) -> Policy | None:
    """A case is given its version only once it has its evidence."""
    version = file.pinned_policy if file.case.policy_version_id else PolicyVersion.in_force()
    return version.policy if version else None


def _report(kind: type[Report], reply: dict[str, Any], inquiry: Inquiry) -> Report:
    given = {name: value for name, value in reply.items() if value is not None}
    known = {
        name: _cleaned(value, inquiry.mask) if name in TEXT_FIELDS else value
        for name, value in given.items()
        if name in kind.model_fields and name not in ("fields", "other_bureaus", "each")
    }
    own_figures = inquiry.policy.own_figures if inquiry.policy else []
    own = {f.name: _own_value(f, given[f.name]) for f in own_figures if f.name in given}
    wrong = [name for name, value in known.items() if not _is_plain(name, value)]
    wrong += [name for name, value in own.items() if value is None]
    try:
        if not wrong:
            filled = {name: value for name, value in own.items() if value != ""}
            return kind.model_validate(known | {"fields": filled or None}, extra="ignore")
    except ValidationError as error:
        wrong = [str(problem["loc"][0]) for problem in error.errors()]
    fields = ", ".join(dict.fromkeys(wrong))
    raise CallFailed(f"{WHO}'s reply was not valid in {fields}", retry=False)


def _own_value(figure: Figure, given: Any) -> bool | int | str | None:
    """None if it is not valid."""
    try:
        plain = as_scalar(strip_controls(given).strip() if isinstance(given, str) else given)
        value = figure.read(plain)
        return None if value is None else as_scalar(value)
    except ValueError:
        return None


def _cleaned(value: Any, mask: Mask, depth: int = 0) -> Any:
    match value:
        case str() if len(value) <= LONGEST_LABEL:
            return mask.whole(strip_controls(value))[:LONGEST_LABEL]
        case list() if not depth:
            return [_cleaned(item, mask, 1) for item in value[:10]]
        case dict() if not depth:
            return {key: _cleaned(value.get(key), mask, 1) for key in ("name", "address", "phone")}
    return value


def _is_plain(name: str, value: Any) -> bool:
    """Refuses what the schema would read too kindly: true as 1, 0 as a date, 1e-999999 dollars."""
    kind = FIGURES[name].kind if name in FIGURES else None
    if isinstance(value, bool) != (kind is Kind.YES_NO):
        return False
    if name == "as_of":
        return isinstance(value, str) and "-" in value[1:]
    if kind is Kind.MONEY or name == "housing_in_debt":
        return bool(re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,20})?", str(value)))
    return not isinstance(value, Decimal) or abs(value.adjusted()) < 10
