"""The lender's bureau and income gateway, over HTTP. docs/evidence.md has the contract."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import httpx
from django.conf import settings
from pydantic import ValidationError

from underwriting.evidence.gathering import evidence_id
from underwriting.evidence.kinds import KINDS
from underwriting.evidence.provider import Provider
from underwriting.lending.evidence import Report
from underwriting.lending.figures import FIGURES
from underwriting.lending.kinds import Figure, Kind
from underwriting.lending.masking import Mask
from underwriting.lending.values import as_scalar
from underwriting.models import PolicyVersion, Tool
from underwriting.plumbing.services import (
    CallFailed,
    check_service,
    is_loopback,
    read_object,
    refused,
)
from underwriting.plumbing.text import strip_controls
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call

WHO = "the gateway"
LARGEST_REPLY_BYTES = 256 * 1024
TEXT_FIELDS = ("source", "key_factors", "bureau")
LONGEST_LABEL = 300
SHARE_OF_TIME_LIMIT = 0.8  # the rest is for queueing and the database


@dataclass(frozen=True)
class Inquiry:
    body: dict[str, str]
    mask: Mask
    own_figures: Sequence[Figure] = ()  # the lender's, which a reply may also hold


class Gateway(Provider):
    def __init__(self, transport: httpx.AsyncBaseTransport | None = None) -> None:
        url, token = settings.GATEWAY_URL, settings.GATEWAY_TOKEN
        check_service("GATEWAY_URL", "GATEWAY_TOKEN")
        super().__init__(settings.GATEWAY_CONCURRENCY)
        self._http = httpx.AsyncClient(
            base_url=url,
            # Uncompressed, so that the size limit is on what is held in memory.
            headers={"Accept": "application/json", "Accept-Encoding": "identity"}
            | ({"Authorization": f"Bearer {token}"} if token else {}),
            timeout=httpx.Timeout(None, connect=5),
            limits=httpx.Limits(max_connections=None),
            follow_redirects=False,
            trust_env=not is_loopback(url),  # plain http must not leave by way of a proxy
            transport=transport,
        )

    @classmethod
    def is_configured(cls) -> bool:
        return bool(settings.GATEWAY_URL)

    def prepare(self, file: CaseFile, call: Call) -> Inquiry | None:
        if call.id != evidence_id(file, Tool(call.kind)):
            return None
        applicant = file.applicant
        body = {
            "reference": file.case.reference,
            "applicant_id": applicant.lender_id,
            "name": applicant.name,
            "address": applicant.address,
        }
        return Inquiry(body, file.mask, _own_figures(file))

    async def perform(self, call: Call, prepared: Inquiry) -> dict[str, Any]:
        try:
            # One limit for the whole exchange, which a reply that trickles in cannot outlast.
            async with asyncio.timeout(settings.TOOL_TIMEOUT_SECONDS * SHARE_OF_TIME_LIMIT):
                reply = await self._post(call, prepared.body)
        except TimeoutError as error:
            raise CallFailed(f"{WHO} did not answer in time") from error
        except httpx.HTTPError as error:
            raise CallFailed(f"{WHO} could not be reached") from error
        return _report(KINDS[call.kind].schema, reply, prepared).as_json()

    async def _post(self, call: Call, body: dict[str, str]) -> dict[str, Any]:
        headers = {"Idempotency-Key": call.id}
        async with self._http.stream("POST", call.kind, json=body, headers=headers) as reply:
            if reply.status_code != httpx.codes.OK:
                raise refused(WHO, reply.status_code, reply.headers.get("Retry-After"))
            return await read_object(WHO, reply.aiter_raw(), LARGEST_REPLY_BYTES)


def _own_figures(file: CaseFile) -> list[Figure]:
    """A case is given its version only once it has its evidence."""
    version = file.pinned_policy if file.case.policy_version_id else PolicyVersion.in_force()
    return version.policy.own_figures if version else []


def _report(kind: type[Report], reply: dict[str, Any], inquiry: Inquiry) -> Report:
    given = {name: value for name, value in reply.items() if value is not None}
    known = {
        name: _cleaned(value, inquiry.mask) if name in TEXT_FIELDS else value
        for name, value in given.items()
        if name in kind.model_fields and name != "fields"
    }
    own = {f.name: _own_value(f, given[f.name]) for f in inquiry.own_figures if f.name in given}
    wrong = [name for name, value in known.items() if not _is_plain(name, value)]
    wrong += [name for name, value in own.items() if value is None]
    try:
        if not wrong:
            filled = {name: value for name, value in own.items() if value != ""}
            report = kind.model_validate(known | {"fields": filled or None}, extra="ignore")
            return report.masked(inquiry.mask)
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
    if kind is Kind.MONEY:
        return bool(re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,20})?", str(value)))
    return not isinstance(value, Decimal) or abs(value.adjusted()) < 10
