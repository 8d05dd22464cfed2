"""The database step: store what came back, settle what is due, and assess as far as possible.

It is safe to run any number of times, from any workflow run: it acts on the locked record and
answers with the state that it left.
"""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import ProgrammingError, transaction

from underwriting.agent.rounds import assess
from underwriting.cases.commands.settle import reject, settle_due
from underwriting.cases.lifecycle import block, start_round
from underwriting.evidence.gathering import evidence_wanted, latest_evidence
from underwriting.models import (
    GATHERING,
    LACKS_EVIDENCE,
    LACKS_POLICY,
    Blocker,
    Case,
    EventKind,
    Lane,
    Status,
    VerdictCause,
)
from underwriting.plumbing.outages import database_trouble
from underwriting.policy.versions import recalled_versions
from underwriting.record import deliveries
from underwriting.record.callers import PRIVATE, Caller
from underwriting.record.casefile import CaseFile, open_case
from underwriting.record.chain import MissingAuditKey
from underwriting.record.failures import note_failure
from underwriting.record.messages import MISSING, MODEL, Advance, Call, CallResult, CaseState

log = logging.getLogger(__name__)

CLEARS_BY_ITSELF = (*LACKS_EVIDENCE, *LACKS_POLICY)
NOT_AWAITED = "A result that was not awaited was not stored."
LOST_DECISION = (
    "Temporal shows a decision that the database lacks, as after a restore from a backup. "
    "A supervisor must find out what the applicant was told."
)


@dataclass(frozen=True)
class Advancer:
    callers: Mapping[str, Caller]
    measure: Callable[[CaseFile], None] = lambda file: None
    on_calls: Callable[[CaseFile, list[Call]], None] = lambda file, calls: None  # once committed

    def advance(self, order: Advance) -> CaseState:
        try:
            return self._advance(order)
        except Case.DoesNotExist:
            # The workflow waits, as evidence, for the reconciler to report it.
            return CaseState(status=MISSING, decision_count=order.decisions_seen)
        except Exception as error:
            if _stops_a_command(error, order):
                note_failure(error, order.case_id)
            elif database_trouble(error) or isinstance(error, MissingAuditKey):
                raise
            log.exception("The case hit a fault", extra={"case_id": order.case_id})
            return self._contain(order, type(error).__name__)

    def store_and_go_on(self, call: Call, result: dict[str, Any]) -> CaseState | None:
        """Stores a call's result. If the case waited for nothing else, it is assessed in the same
        transaction and its state is returned, which spares the workflow an `advance`."""
        try:
            return self._store_result(call, result, go_on=True)
        except Exception as error:
            if database_trouble(error):
                raise
            # A fault in assessing must not lose what was paid for. `advance` will report it.
            return self._store_result(call, result, go_on=False)

    def _store_result(self, call: Call, result: dict[str, Any], *, go_on: bool) -> CaseState | None:
        with open_case(call.case_id) as file:
            is_news = store_once(file, self.callers[call.kind], call, result)
            if is_news and call.kind in file.case.evidence_waived:
                _weigh_late_report(file, call.kind)
            elif is_news and go_on and _waits_for_nothing(file):
                return self._answer(file, self._work(file, {}))
            self.measure(file)
            return None

    def _advance(self, order: Advance) -> CaseState:
        with open_case(order.case_id) as file:
            case = file.case
            _block_if_diverged(file, order)
            self._store(file, order.results)
            if not settle_due(file):
                failures = {news.call.id: news for news in order.results if news.failure}
                if calls := self._work(file, failures):
                    deliveries.postpone(case.id)
                return self._answer(file, calls)
            deliveries.done(case.id)
            if not _is_assessable(case):
                return self._answer(file, [])
        # The verdict is committed first, so a fault in the next round cannot undo it.
        return self._advance(Advance(case_id=order.case_id))

    def _store(self, file: CaseFile, results: tuple[CallResult, ...]) -> None:
        """Takes a result that came by way of Temporal only if the record asked for it."""
        for news in results:
            if news.result is None:
                continue
            if self._was_issued(file, news.call):
                store_once(file, self.callers[news.call.kind], news.call, news.result)
            else:
                file.log(EventKind.CONFLICT, reason=NOT_AWAITED)

    def _was_issued(self, file: CaseFile, call: Call) -> bool:
        """Whether we asked for this call: its result is stored already, or is still wanted."""
        case, caller = file.case, self.callers.get(call.kind)
        if caller is None or call.case_id != case.id or not call.id.startswith(f"{case.id}:"):
            return False
        if caller.stored(call) is not None:
            return True
        return case.status != Status.QUEUED and _is_assessable(case) and call in assess(file, {})

    def _work(self, file: CaseFile, failures: Mapping[str, CallResult]) -> list[Call]:
        case, calls = file.case, []
        under_review = case.status in (Status.RUNNING, Status.AWAITING_REVIEW)
        if (
            case.policy_version_id
            and (under_review or case.blocked_on in LACKS_EVIDENCE)
            and case.policy_version_id in recalled_versions()
        ):
            refresh = evidence_wanted(file)
            start_round(file, "A new policy applies to open cases.", repin=True)
            case.evidence_to_refresh = refresh
        if _is_assessable(case):
            calls = assess(file, failures)
        if not calls and case.blocked_on != Blocker.EVIDENCE:
            deliveries.done(case.id)
        return calls

    def _contain(self, order: Advance, fault: str) -> CaseState:
        """A bug or bad data stops one command or one case, visibly, and nothing else."""
        with open_case(order.case_id) as file:
            _block_if_diverged(file, order)  # the fault has undone it
            deliveries.done(file.case.id)
            if not (command := file.case.pending_command):
                if not file.case.is_closed and file.case.blocked_on != Blocker.DIVERGED:
                    block(file, Blocker.FAULT, f"Unexpected {fault}; see the worker's log.")
                return self._answer(file, [])
            reject(file, command, VerdictCause.FAULT, f"It could not be carried out ({fault}).")
        return self.advance(order)

    def _answer(self, file: CaseFile, calls: list[Call]) -> CaseState:
        self.measure(file)
        file.save()
        if calls:
            transaction.on_commit(partial(self.on_calls, file, calls))
        return state_of(file.case, calls)


def state_of(case: Case, calls: list[Call]) -> CaseState:
    return CaseState(
        status=case.status,
        closed=case.is_closed,
        outcome=case.outcome,
        round=case.round,
        revision=case.revision,
        decision_count=case.decision_count,
        calls=tuple(calls),
        wake_at=case.wake_at,
    )


def store_once(file: CaseFile, caller: Caller, call: Call, result: dict[str, Any]) -> bool:
    """Whether it added to the record. The first result stands, unless it comes too late. The same
    one again is success, and any other is a recorded conflict."""
    stored = caller.stored(call)
    if stored is None and not _is_too_late(file.case, call):
        caller.store(file, call, result)
        return file.is_changed
    if stored is None:
        file.log(EventKind.CONFLICT, reason=NOT_AWAITED, call=call.id)
    elif stored != {name: part for name, part in result.items() if name != PRIVATE}:
        file.log(
            EventKind.CONFLICT, reason="A second, different result was not stored.", call=call.id
        )
    return False


def _is_too_late(case: Case, call: Call) -> bool:
    """A worker that was given up for dead can still finish its call, long afterwards.

    A report is kept for as long as its round is open, because it may carry a fraud alert.
    """
    named = re.match(rf"({case.id}:r[0-9]+):", call.id)
    if named is None:  # a credit order, which outlasts its round
        return False
    if call.kind in case.evidence_waived:  # Another late report may have begun this round.
        return case.is_closed
    is_over = case.status != Status.RUNNING if call.kind == MODEL else case.is_closed
    return is_over or named[1] != case.review_id


def _weigh_late_report(file: CaseFile, tool: str) -> None:
    """It came after a person chose to go without it, so the review and any signature are stale.

    An offer that the applicant already holds stands, and a blocked case has yet to be assessed.
    """
    case = file.case
    if tool not in latest_evidence(file) or latest_evidence(file)[tool].round != case.round:
        return  # It was only news of the report.
    still_missing = [each for each in case.evidence_waived if each != tool]
    if case.status in (Status.RUNNING, Status.AWAITING_REVIEW):
        start_round(file, "A report that the review went without has arrived.")
        if not case.pending_command_id:  # which would wake the workflow itself
            deliveries.send(case.id, Lane.FORM)
    case.evidence_waived = still_missing


def _stops_a_command(error: Exception, order: Advance) -> bool:
    """Whether a pending command met an error that will not go away, such as a missing grant.

    Such a command is rejected, because nobody can even cancel the case while it is pending. Other
    work is retried.
    """
    awaiting_a_verdict = Case.objects.filter(pk=order.case_id, pending_command__isnull=False)
    return isinstance(error, ProgrammingError) and awaiting_a_verdict.exists()


def _block_if_diverged(file: CaseFile, order: Advance) -> None:
    if order.decisions_seen > file.case.decision_count and not file.case.is_closed:
        block(file, Blocker.DIVERGED, LOST_DECISION)


def _waits_for_nothing(file: CaseFile) -> bool:
    """Commands, deadlines and blocked cases are left to `advance`."""
    case = file.case
    is_plain = case.status == Status.RUNNING and not (case.pending_command_id or case.wake_at)
    return is_plain and not evidence_wanted(file)


def _is_assessable(case: Case) -> bool:
    return case.status in GATHERING or case.blocked_on in CLEARS_BY_ITSELF
