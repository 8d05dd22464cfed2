"""Assessing a case with real calls to the loopback servers, but with no Temporal."""

import asyncio

from tests.support.cases import send, take_in
from underwriting.agent.advancing import Advancer
from underwriting.embedded.samples import BORDERLINE
from underwriting.plumbing.services import CallFailed
from underwriting.record.casefile import open_case
from underwriting.record.messages import Advance, CallResult
from workflows.worker import configured_callers


def work_on(case):
    """Gives each call one attempt. Returns the open review, if there is one."""
    callers, results = configured_callers(), ()
    with asyncio.Runner() as loop:

        def make(call):
            with open_case(case.id) as file:
                prepared = callers[call.kind].prepare(file, call)
            try:
                result = loop.run(callers[call.kind].perform(call, prepared))
            except CallFailed as failure:
                return CallResult(call=call, failure=str(failure))
            # As it would pass through Temporal.
            return CallResult.model_validate_json(
                CallResult(call=call, result=result).model_dump_json()
            )

        while calls := Advancer(callers).advance(Advance(case_id=case.id, results=results)).calls:
            results = tuple(map(make, calls))
    case.refresh_from_db()
    return case.reviews.filter(round=case.round).first()


def reviewed(application=BORDERLINE, **changes):
    return work_on(take_in(application, **changes))


def next_round(review, user, rationale="Look again.", **arguments):
    send(review.case, user, "request_more_info", rationale, **arguments)
    return work_on(review.case)
