"""The database step: store what came back, settle what is due, and assess as far as possible.

It is safe to run any number of times, from any workflow run: it acts on the locked record and
answers with the state that it left.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from underwriting.agent.rounds import assess
from underwriting.cases.commands.settle import reject, settle_due
from underwriting.cases.lifecycle import block, start_round
from underwriting.evidence.gathering import evidence_wanted
from underwriting.models import GATHERING, Blocker, Case, EventKind, Status, VerdictCause
from underwriting.plumbing.outages import database_trouble
from underwriting.policy.versions import recalled_versions
from underwriting.record import deliveries
from underwriting.record.callers import Caller
from underwriting.record.casefile import CaseFile, open_case
from underwriting.record.chain import MissingAuditKey
from underwriting.record.messages import MISSING, Advance, Call, CaseState

log = logging.getLogger(__name__)

CLEARS_BY_ITSELF = (Blocker.EVIDENCE, Blocker.POLICY, Blocker.PURPOSE)
LOST_DECISION = (
    "Temporal shows a decision that the database lacks, as after a restore from a backup. "
    "A supervisor must find out what the applicant was told."
)


@dataclass(frozen=True)
class Advancer:
    callers: Mapping[str, Caller]
    measure: Callable[[CaseFile], None] = lambda file: None

    def advance(self, order: Advance) -> CaseState:
        try:
            return self._advance(order)
        except Case.DoesNotExist:
            # The workflow waits, as evidence, for the reconciler to report it.
            return CaseState(status=MISSING, decision_count=order.decisions_seen)
        except Exception as error:
            if database_trouble(error) or isinstance(error, MissingAuditKey):
                raise
            log.exception("The case hit a fault", extra={"case_id": order.case_id})
            return self._contain(order, type(error).__name__)

    def _advance(self, order: Advance) -> CaseState:
        with open_case(order.case_id) as file:
            case = file.case
            _block_if_diverged(file, order)
            for news in order.results:
                if news.result is not None:
                    store_once(file, self.callers[news.call.kind], news.call, news.result)
            if not settle_due(file):
                return self._work(file, order)
            deliveries.done(case.id)
            if not _is_assessable(case):
                return self._answer(file, [])
        # The verdict is committed first, so a fault in the next round cannot undo it.
        return self._advance(Advance(case_id=order.case_id))

    def _work(self, file: CaseFile, order: Advance) -> CaseState:
        case, calls = file.case, []
        under_review = case.status in (Status.RUNNING, Status.AWAITING_REVIEW)
        if (
            case.policy_version_id
            and (under_review or case.blocked_on == Blocker.EVIDENCE)
            and case.policy_version_id in recalled_versions()
        ):
            refresh = evidence_wanted(file)
            start_round(file, "A new policy applies to open cases.", repin=True)
            case.evidence_to_refresh = refresh
        if _is_assessable(case):
            calls = assess(file, {news.call.id: news for news in order.results if news.failure})
        if not calls and case.blocked_on != Blocker.EVIDENCE:
            deliveries.done(case.id)
        return self._answer(file, calls)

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


def store_once(file: CaseFile, caller: Caller, call: Call, result: dict[str, Any]) -> None:
    """The first result stands. The same one again is success; another is a recorded conflict."""
    stored = caller.stored(call)
    if stored is None:
        caller.store(file, call, result)
    elif stored != result:
        file.log(
            EventKind.CONFLICT, reason="A second, different result was not stored.", call=call.id
        )


def _block_if_diverged(file: CaseFile, order: Advance) -> None:
    if order.decisions_seen > file.case.decision_count and not file.case.is_closed:
        block(file, Blocker.DIVERGED, LOST_DECISION)


def _is_assessable(case: Case) -> bool:
    return case.status in GATHERING or case.blocked_on in CLEARS_BY_ITSELF
