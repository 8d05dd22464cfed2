"""One round's assessment, taken as far as it can go without an outside call."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from underwriting.agent.rules_agent import advise
from underwriting.agent.turn import Refresh, Turn
from underwriting.cases.assessment import check_policy, open_review, pin_policy
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.cases.lifecycle import block, resume
from underwriting.evidence.gathering import evidence_wanted, record_unavailable
from underwriting.evidence.kinds import KINDS
from underwriting.models import Blocker, Lane, Status, Tool
from underwriting.record import deliveries
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import Call, CallResult

FIRST_RETRY = timedelta(seconds=10)
LONGEST_RETRY = timedelta(minutes=10)


def assess(file: CaseFile, failures: Mapping[str, CallResult]) -> list[Call]:
    """Returns the calls to make next, or none once the case is reviewable or blocked.

    A blocked case stays blocked while it tries again, so that a person can still take it.
    """
    if file.case.status == Status.QUEUED:
        resume(file)
    steps = (KINDS[tool].provider.next_call(file, tool) for tool in evidence_wanted(file))
    if calls := [call for call in steps if call]:
        return _unless_failed(file, calls, failures)
    if file.case.blocked_on == Blocker.EVIDENCE:
        resume(file)

    version = pin_policy(file)
    if version is None:
        return []
    resume(file)
    checked = check_policy(file, version)
    if settings.MODEL_URL:
        step = Turn(file, checked, failures).next_step()
    else:
        step = advise(checked)
        if on_documents := CheckedWorksheet(file).memo:
            step = replace(step, memo=f"{step.memo}\n\n{on_documents}")
    if isinstance(step, Call):
        return [step]
    if isinstance(step, Refresh):
        file.case.evidence_to_refresh = [*file.case.evidence_to_refresh, step.tool]
        return assess(file, failures)
    open_review(file, checked, step)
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
    # A delivery and not a timer, so that cases blocked by one outage do not all return at once.
    back_off = min(FIRST_RETRY * 2 ** min(case.evidence_failures - 1, 10), LONGEST_RETRY)
    asked = timedelta(seconds=max(news.retry_after_seconds for news in failed))
    now = timezone.now()
    deliveries.send(case.id, Lane.BULK, at=now + max(back_off, asked), not_before=now + asked)
    return []
