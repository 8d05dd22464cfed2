"""Taking a scenario to its last review with the worker's own steps, but with no Temporal."""

import asyncio
import time
from collections.abc import Callable
from decimal import Decimal
from itertools import count

import httpx2
from django.conf import settings
from django.test.utils import override_settings
from django.utils import timezone
from pydantic import TypeAdapter
from pydantic_core import to_json

from underwriting.agent import configured_model, pointing
from underwriting.agent.advancing import Advancer
from underwriting.agent.evaluation.scenarios import Scenario, Stage, Stub, Table
from underwriting.cases.actions.blocked import TAKE
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import submit_command
from underwriting.cases.documents.keeping import add_document, store_reading
from underwriting.cases.receiving import Intake
from underwriting.evidence.gateway import Gateway
from underwriting.lending.application import Application
from underwriting.lending.policy import Policy
from underwriting.models import (
    EVIDENCE,
    SYSTEM,
    Blocker,
    Case,
    PolicyVersion,
    Review,
    Role,
    Source,
    Status,
    UnreadDocument,
    User,
)
from underwriting.plumbing.services import CallFailed
from underwriting.record.callers import Caller
from underwriting.record.casefile import open_case
from underwriting.record.messages import MODEL, Advance, Call, CallResult

# Never connected to: the scenario answers in the gateway's place.
NO_GATEWAY = "http://localhost"
_APPLICATION = TypeAdapter(Application)


class NoReview(Exception):
    pass


class Runner:
    """Use it only inside `scratch_record`."""

    def __init__(self, loop: asyncio.Runner, print_stub: Callable[[Stub, str], bytes]) -> None:
        """`print_stub` makes the PDF of a stub, for the applicant with the given name."""
        self._loop, self._print_stub = loop, print_stub
        self._numbers = count(1)
        self._reports: dict[str, Table | None] = {}
        with override_settings(GATEWAY_URL=NO_GATEWAY, GATEWAY_TOKEN=""):
            gateway = Gateway(httpx2.MockTransport(self._provide))
        self._callers: dict[str, Caller] = dict.fromkeys(map(str, EVIDENCE), gateway)
        self._callers |= configured_model()
        self._reviewer = User.objects.create(
            username="evaluation", roles=[Role.UNDERWRITER], lending_limit=Decimal(0)
        )

    def run(self, scenario: Scenario) -> Review:
        gateway = NO_GATEWAY if scenario.uses_gateway else ""
        with override_settings(GATEWAY_URL=gateway, POLICY_FROM_TABLE=False):
            provided = {"source": "Scenario provider", "as_of": timezone.now()}
            self._reports = {str(tool): scenario.application | provided for tool in EVIDENCE}
            self._set(scenario)
            case = self._take_in(scenario.application)
            if scenario.stub:
                self._send_stub(case, scenario.stub, scenario.application)
            self._assess(case)
            if follow_up := scenario.follow_up:
                self._set(follow_up, recall=follow_up.action == "recall")
                if follow_up.action != "recall":
                    self._send(case, follow_up.action, follow_up.note, follow_up.arguments)
                self._assess(case)
        return Review.objects.get(pk=case.review_id)

    def _set(self, stage: Stage, *, recall: bool = False) -> None:
        for tool, changes in (("credit", stage.credit), ("income", stage.income)):
            report = self._reports[tool] or {}
            self._reports[tool] = None if changes == "outage" else report | (changes or {})
        if stage.policy:
            # Not `publish`, whose advisory lock is shared with the real record.
            now = timezone.now()
            PolicyVersion.objects.create(
                number=next(self._numbers),
                content=Policy.model_validate(stage.policy).as_json(),
                source="Evaluation",
                author=SYSTEM,
                published_by=SYSTEM,
                published_at=now,
                effective_at=now,
                applies_to_open_cases=recall,
            )

    def _provide(self, request: httpx2.Request) -> httpx2.Response:
        report = self._reports[request.url.path.strip("/")]
        return httpx2.Response(200 if report else 503, stream=httpx2.ByteStream(to_json(report)))

    def _take_in(self, written: Table) -> Case:
        given = {"reference": f"EVALUATION-{next(self._numbers)}"} | written
        application = _APPLICATION.validate_python(given)
        with Intake(source=Source.FORM) as intake:
            intake.add([application])
        return Case.objects.get(reference=application.reference)

    def _send_stub(self, case: Case, stub: Stub, application: Table) -> None:
        content = self._print_stub(stub, application["applicant_name"])
        if stub.first_sent_by:
            other = self._take_in(application | {"applicant_name": stub.first_sent_by})
            add_document(other.id, "stub.pdf", content, actor=SYSTEM)
        document, _ = add_document(case.id, "stub.pdf", content, actor=SYSTEM)
        job = UnreadDocument.objects.get(document=document)
        store_reading(str(job.id), pointing.read(content))

    def _send(self, case: Case, action: str, note: str, arguments: Table) -> None:
        request = CommandRequest.model_validate(
            {
                "command_id": f"evaluation-{next(self._numbers)}",
                "review_id": case.review_id,
                "action": action,
                "rationale": note,
                "arguments": arguments,
            }
        )
        submit_command(case.id, self._reviewer, request)

    def _assess(self, case: Case) -> None:
        advance, done_before = Advancer(self._callers).advance, case.reviews.count()
        results: tuple[CallResult, ...] = ()
        while calls := advance(Advance(case_id=case.id, results=results)).calls:
            results = tuple(map(self._call, calls))
        case.refresh_from_db()
        if case.blocked_on == Blocker.EVIDENCE:
            self._send(case, TAKE.name, "Going on without it.", {})
            self._assess(case)
        elif case.status != Status.AWAITING_REVIEW or case.reviews.count() == done_before:
            raise NoReview(case.blocked_detail or "the follow-up was refused")

    def _call(self, call: Call) -> CallResult:
        caller = self._callers[call.kind]
        with open_case(call.case_id) as file:
            prepared = caller.prepare(file, call)
        attempts_left = settings.MODEL_ATTEMPTS if call.kind == MODEL else 1
        deadline, pause = time.monotonic() + settings.MODEL_TIMEOUT_SECONDS, 1
        while True:
            try:
                return CallResult(call=call, result=self._loop.run(caller.perform(call, prepared)))
            except CallFailed as failure:
                attempts_left, wait = attempts_left - 1, failure.retry_after_seconds or pause
                if not (failure.retry and attempts_left and time.monotonic() + wait < deadline):
                    return CallResult(call=call, failure=str(failure))
                time.sleep(wait)
                pause *= 2
