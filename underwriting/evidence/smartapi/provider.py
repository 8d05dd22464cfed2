"""Ordering a credit report from SmartAPI once, and asking after it until it is ready.

A request that was turned away unread, or a poll that fails, is tried again. An order that may have
arrived, as after a timeout or a 5xx, may also have been billed, so it waits for a person. So does
one that ends in an error, or whose report is unreadable or about someone else.
"""

import asyncio
import re
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import httpx2
from django.conf import settings

from underwriting.evidence.bureau_reports import keep_report, read_within_caps, use_report
from underwriting.evidence.credit_orders import (
    OrderState,
    credit_order_of,
    end_order,
    order_call_id,
    update_order,
    wake_if_held_up,
)
from underwriting.evidence.gathering import evidence_wanted
from underwriting.evidence.provider import NeedsPerson, Provider, Step
from underwriting.evidence.smartapi import orders
from underwriting.evidence.smartapi.mismo import LARGEST_BYTES, Unusable
from underwriting.evidence.smartapi.replies import Progress, Reply, read_reply
from underwriting.evidence.waiting import ask_again_later, has_waited_too_long, is_waiting
from underwriting.lending.masking import Mask
from underwriting.lending.people import Person
from underwriting.models import EventKind, Tool
from underwriting.plumbing.services import (
    CallFailed,
    check_address,
    http_client,
    read_at_most,
    refused,
    time_limit,
)
from underwriting.record.applicants import person_of
from underwriting.record.callers import PRIVATE
from underwriting.record.casefile import CaseFile
from underwriting.record.encryption import CannotDecrypt
from underwriting.record.messages import Call

WHO = "the bureau"
UNKNOWN = "Nobody knows whether the order arrived ({}). It may have been billed."
# With these, a request was turned away before it was read.
TURNED_AWAY = (
    *(HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND),
    *(HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS),
)


class NeverArrived(CallFailed):
    """It is certain that nothing was ordered, so the request may be sent again."""


@dataclass(frozen=True)
class Request:
    people: list[Person]
    mask: Mask
    vendor_id: str  # with none, it is an order
    may_wait: bool
    sends: int  # the case's tries at sending an order, with this one


class SmartApi(Provider):
    def __init__(self) -> None:
        check_address("SMARTAPI_URL")
        super().__init__(settings.GATEWAY_CONCURRENCY)
        headers = {"Content-Type": "application/xml", "MCL-Interface": settings.SMARTAPI_INTERFACE}
        self._http = http_client(settings.SMARTAPI_URL, headers)
        self._http.auth = httpx2.BasicAuth(settings.SMARTAPI_USER, settings.SMARTAPI_PASSWORD)

    @classmethod
    def is_configured(cls) -> bool:
        return bool(settings.SMARTAPI_URL)

    @classmethod
    def next_call(cls, file: CaseFile, tool: Tool) -> Step:
        order = credit_order_of(file.case)
        if order.state is OrderState.HALTED:
            return NeedsPerson(order.trouble)
        if order.state is OrderState.PLACED and (waiting := is_waiting(file)):
            return waiting
        if order.state is OrderState.UNSENT and (lacking := _lacking(file)):
            return NeedsPerson(lacking)
        return _awaited_call(file)

    def prepare(self, file: CaseFile, call: Call) -> Request | None:
        case, order = file.case, credit_order_of(file.case)
        if Tool.CREDIT not in evidence_wanted(file) or self.next_call(file, Tool.CREDIT) != call:
            return None
        if order.state is OrderState.SENDING:  # An earlier attempt got this far, and no further.
            update_order(case, OrderState.HALTED, trouble=UNKNOWN.format("sending it was cut off"))
            return None
        people = [person_of(applicant) for applicant in file.applicants]
        if order.state is OrderState.UNSENT:
            update_order(case, OrderState.SENDING, sends=order.sends + 1)
            file.log(EventKind.ORDERING, order=order.number)
        may_wait = not has_waited_too_long(case)
        return Request(people, file.mask, order.vendor_id, may_wait, credit_order_of(case).sends)

    async def perform(self, call: Call, prepared: Request) -> dict[str, Any]:
        return await (self._ask_after(prepared) if prepared.vendor_id else self._order(prepared))

    def note_failure(self, file: CaseFile, call: Call, failure: CallFailed) -> None:
        if isinstance(failure, NeverArrived) and call.id == order_call_id(file.case):
            update_order(file.case, OrderState.UNSENT)
            wake_if_held_up(file.case)  # This attempt may have been given up for dead.

    def store(self, file: CaseFile, call: Call, result: dict[str, Any]) -> None:
        case, order = file.case, credit_order_of(file.case)
        if call != _awaited_call(file):
            return  # It was stored before, or a person has given the order up.
        if "trouble" in result:
            update_order(case, OrderState.HALTED, **result)
        elif "vendor_id" in result:
            update_order(case, OrderState.PLACED, **result)
            reason = f"Its id is {result['vendor_id']}."
            file.log(EventKind.ORDERED, reason=reason, order=order.number, **result)
            wake_if_held_up(case)  # This attempt may have been given up for dead.
        elif not case.is_closed:
            is_wanted = Tool.CREDIT in evidence_wanted(file)
            if PRIVATE in result and (is_wanted or Tool.CREDIT in case.evidence_waived):
                use_report(file, keep_report(file, result[PRIVATE]))
                end_order(case)
            elif is_wanted:
                ask_again_later(case)

    async def _order(self, request: Request) -> dict[str, Any]:
        """Keeps only the order's id, even of a finished report: asking for that is free."""
        try:
            reply = await asyncio.to_thread(read_reply, await self._post(request))
        except NeverArrived:
            raise
        except CallFailed as failure:
            return {"trouble": UNKNOWN.format(failure)}
        except Unusable as fault:
            return {"trouble": UNKNOWN.format(f"the reply {fault}")}
        if reply.is_bad_login:
            raise NeverArrived(f"{WHO} refused the login", retry=False)
        if reply.progress in (Progress.REFUSED, Progress.FAILED):
            return {"trouble": _failure(reply, request), "vendor_id": reply.order_id}
        if not reply.order_id:
            return {"trouble": UNKNOWN.format("the reply has no order id")}
        return {"vendor_id": reply.order_id}

    async def _ask_after(self, request: Request) -> dict[str, Any]:
        content = await self._post(request)
        try:
            reply = await asyncio.to_thread(read_reply, content)
        except Unusable as fault:
            raise CallFailed(f"{WHO}'s reply {fault}") from None
        if reply.progress is Progress.REFUSED:
            what = "the login" if reply.is_bad_login else f"to look up order {request.vendor_id}"
            raise CallFailed(f"{WHO} refused {what}", retry=False)
        if reply.progress is Progress.FAILED:
            return {"trouble": _failure(reply, request)}
        if reply.progress is Progress.PENDING:
            if request.may_wait:
                return {}
            raise CallFailed(f"order {request.vendor_id} is still not ready", retry=False)
        try:
            report = await asyncio.to_thread(
                read_within_caps, content, request.people, request.mask
            )
        except Unusable as fault:
            return {"trouble": f"The report of order {request.vendor_id} {fault}. It was not kept."}
        return {PRIVATE: report}

    async def _post(self, request: Request) -> bytes:
        body = orders.request(request.people, request.vendor_id)
        try:
            async with (
                time_limit(WHO),
                self._http.stream("POST", settings.SMARTAPI_URL, content=body) as reply,
            ):
                if reply.status_code == HTTPStatus.OK:
                    return await read_at_most(WHO, reply.aiter_raw(), LARGEST_BYTES)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise NeverArrived(f"{WHO} could not be reached") from error
        except httpx2.HTTPError as error:
            raise CallFailed(f"the connection to {WHO} broke") from error
        kind = NeverArrived if reply.status_code in TURNED_AWAY else CallFailed
        failure = refused(WHO, reply.status_code, reply.headers.get("Retry-After"))
        raise kind(
            str(failure), retry=failure.retry, retry_after_seconds=failure.retry_after_seconds
        )


def _awaited_call(file: CaseFile) -> Call:
    step = ":status" if credit_order_of(file.case).vendor_id else ""
    return Call(case_id=file.case.id, kind=Tool.CREDIT, id=order_call_id(file.case) + step)


def _lacking(file: CaseFile) -> str:
    """Why no order can be written, if none can."""
    for applicant in file.applicants:
        whose = "applicant" if applicant.position == 1 else "second applicant"
        try:
            if lacked := orders.lacks(person_of(applicant)):
                return f"Nothing was ordered, because the {whose} needs {' and '.join(lacked)}."
        except CannotDecrypt as why:
            return f"Nothing was ordered, because the {whose}'s SSN cannot be read: {why}."
    return ""


def _failure(reply: Reply, request: Request) -> str:
    """The vendor's words say what to put right. They may quote the order, so they are masked."""
    words = request.mask(re.sub(r"\d", "#", reply.explanation[:300])).rstrip(".")
    return f"The order failed. The bureau says: “{words or 'Error'}”."
