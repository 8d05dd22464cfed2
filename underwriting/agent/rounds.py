"""One round's assessment, taken as far as it can go without an outside call."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from underwriting.agent.rules_agent import advise
from underwriting.agent.turn import Refresh, Turn
from underwriting.cases.assessment import check_policy, open_review, pin_policy
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.cases.lifecycle import block, resume
from underwriting.cases.skipping import income_is_worth_buying
from underwriting.evidence.gathering import evidence_wanted, record_unavailable
from underwriting.evidence.kinds import KINDS
from underwriting.evidence.provider import NeedsPerson, NotReady, Step
from underwriting.models import LACKS_EVIDENCE, Blocker, Lane, Status, Tool
from underwriting.record import deliveries
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call, CallResult

FIRST_RETRY = timedelta(seconds=10)
LONGEST_RETRY = timedelta(minutes=10)


def assess(file: CaseFile, failures: Mapping[str, CallResult]) -> list[Call]:
    """Returns the calls to make next, or none once the case is reviewable, blocked or waiting.

    A blocked case stays blocked while it tries again, so that a person can still take it.
    """
    if file.case.status == Status.QUEUED:
        resume(file)
    if steps := [step for step in _evidence_steps(file) if step]:
        return _gather(file, steps, failures)
    if file.case.blocked_on in LACKS_EVIDENCE:
        resume(file)

    version = pin_policy(file)
    if version is None:
        return []
    resume(file)
    checked = check_policy(file, version)
    if settings.MODEL_URL:
        step = Turn(file, checked, failures).next_step()
    else:
        step = advise(checked, CheckedWorksheet(file))
    if isinstance(step, Call):
        return [step]
    if isinstance(step, Refresh):
        file.case.evidence_to_refresh = [*file.case.evidence_to_refresh, step.tool]
        return assess(file, failures)
    open_review(file, checked, step)
    return []


def _evidence_steps(file: CaseFile) -> Iterator[Step]:
    for tool in evidence_wanted(file):
        provider = KINDS[tool].provider
        if tool != Tool.INCOME or not provider.is_paid or income_is_worth_buying(file):
            yield provider.next_call(file, tool)


def _gather(
    file: CaseFile, steps: Sequence[Step], failures: Mapping[str, CallResult]
) -> list[Call]:
    """Calls come first, so that whoever is asked to step in has all the other evidence."""
    case = file.case
    troubles = [step.trouble for step in steps if isinstance(step, NeedsPerson)]
    if case.blocked_on == Blocker.CREDIT_ORDER and not troubles:
        resume(file)
    if calls := [step for step in steps if isinstance(step, Call)]:
        return _unless_failed(file, calls, failures)
    waits = [step.until for step in steps if isinstance(step, NotReady)]
    if troubles:
        block(file, Blocker.CREDIT_ORDER, " ".join(troubles))
    else:
        resume(file)
    case.wake_at = min(waits, default=None)
    return []


def _unless_failed(
    file: CaseFile, calls: list[Call], failures: Mapping[str, CallResult]
) -> list[Call]:
    """The calls, or none if one of them has just failed: then the case is blocked for a while."""
    case = file.case
    failed = [failures[call.id] for call in calls if call.id in failures]
    if not failed:
        return calls

    case.evidence_failures += 1
    for news in failed:
        record_unavailable(file, Tool(news.call.kind), news.failure)
    causes = [f"{Tool(news.call.kind).label}: {news.failure}." for news in failed]
    block(file, Blocker.EVIDENCE, " ".join(causes))
    case.wake_at = None
    # The retry is a bulk delivery and not a workflow timer. Those wait for a slot, so the cases
    # that one outage blocked do not all call the provider at once.
    back_off = min(FIRST_RETRY * 2 ** min(case.evidence_failures - 1, 10), LONGEST_RETRY)
    asked = timedelta(seconds=max(news.retry_after_seconds for news in failed))
    now = timezone.now()
    deliveries.send(case.id, Lane.BULK, at=now + max(back_off, asked), not_before=now + asked)
    return []
