"""What each accepted command does to its case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from underwriting.cases.commands.authority import assess_loan
from underwriting.cases.commands.request import Arguments
from underwriting.cases.lifecycle import awaited_decision, close, resume, start_round
from underwriting.evidence.gathering import evidence_wanted
from underwriting.lending.deadlines import end_of_day, notice_due
from underwriting.lending.facts import Adjustments
from underwriting.lending.rules import Recommendation
from underwriting.models import (
    Action,
    Blocker,
    Command,
    Decision,
    DenialReason,
    EventKind,
    NoticeKind,
    Outcome,
    Override,
    Review,
    Speaker,
    Status,
)
from underwriting.models.base import stored_dti
from underwriting.record.casefile import CaseFile


@dataclass(frozen=True)
class Order:
    """A command that has passed its checks."""

    file: CaseFile
    command: Command
    countersigned_by: str = ""

    @property
    def arguments(self) -> Arguments:
        return Arguments.model_validate(self.command.arguments)

    def carry_out(self) -> None:
        EFFECTS[self.command.action](self)

    def close(self, outcome: Outcome | None, notice: NoticeKind | None = None) -> None:
        command = self.command
        close(self.file, outcome, command.rationale, actor=command.actor, notice=notice)


def _decide(order: Order, **details: Any) -> None:
    """Answers the open review."""
    file, command, review = order.file, order.command, order.file.review
    codes = order.arguments.reasons or ()
    wording = DenialReason.objects.in_bulk(codes)
    decision = Decision(
        id=f"{review.id}:decision",
        case_id=file.case.id,
        review_id=review.id,
        command_id=command.id,
        action=command.action,
        decided_by=command.actor,
        countersigned_by=order.countersigned_by,
        rationale=command.rationale,
        recommendation=review.recommendation,
        reasons=[{"code": code, "text": wording[code].text} for code in codes],
        respond_by=order.arguments.respond_by,
        **details,
    )
    file.log(
        EventKind.DECIDED, decision, actor=command.actor, covers=[review], action=command.action
    )


def _decide_to_lend(order: Order) -> None:
    loan = assess_loan(order.file, order.arguments)
    _decide(
        order,
        **loan.terms.model_dump(),
        monthly_payment=loan.monthly_payment,
        dti=stored_dti(loan.dti),
        override=Override.LOW_SIDE if loan.recommendation is Recommendation.DECLINE else "",
    )


def _await_applicant(order: Order, notice: NoticeKind) -> None:
    file, last_day = order.file, order.arguments.respond_by
    assert last_day, "a required argument"
    deadline = end_of_day(last_day, timezone.get_default_timezone())
    file.move(Status.AWAITING_APPLICANT, wake_at=deadline)
    file.case.notice_owed = notice
    file.log(EventKind.AWAITING_APPLICANT, actor=order.command.actor, respond_by=str(last_day))


def _next_round(order: Order, *, repin: bool = False) -> None:
    file, command, arguments = order.file, order.command, order.arguments
    case = file.case
    start_round(file, command.rationale, actor=command.actor, repin=repin)
    case.evidence_to_refresh = list(arguments.refresh or ())
    if adjustments := arguments.adjustments:
        case.adjustments = Adjustments.model_validate(case.adjustments).then(adjustments).as_json()
        if adjustments.change_figures:
            case.adjusted_by = sorted({*case.adjusted_by, command.actor})
    message_id = f"{case.review_id}:request"
    file.record_message(message_id, Speaker.USER, command.rationale, author=command.actor)


def approve(order: Order) -> None:
    _decide_to_lend(order)
    order.close(Outcome.APPROVED, NoticeKind.APPROVAL)


def deny(order: Order) -> None:
    passes = assess_loan(order.file, order.arguments).recommendation is Recommendation.APPROVE
    _decide(order, override=Override.HIGH_SIDE if passes else "")
    order.close(Outcome.DENIED, NoticeKind.ADVERSE_ACTION)


def counteroffer(order: Order) -> None:
    _decide_to_lend(order)
    _await_applicant(order, NoticeKind.COUNTEROFFER)


def ask_applicant(order: Order) -> None:
    _decide(order)
    _await_applicant(order, NoticeKind.INCOMPLETENESS)


def request_more_info(order: Order) -> None:
    _decide(order)
    _next_round(order)


def reassess(order: Order) -> None:
    _decide(order)
    _next_round(order, repin=True)


def countersign(order: Order) -> None:
    case = order.file.case
    proposal, case.proposal = case.proposal, None
    assert proposal, "the proposal's id was checked"
    replace(order, command=proposal, countersigned_by=order.command.actor).carry_out()


def return_proposal(order: Order) -> None:
    order.file.void_proposal(f"{order.command.actor} refused to sign.")


def verify_identity(order: Order) -> None:
    order.file.case.identity_verified_by = order.command.actor
    order.file.void_proposal("Identity was verified after the first signature.")


def record_reply(order: Order) -> None:
    """The application is complete again, so the 30 days start again, unless they had run out."""
    case, replied_on = order.file.case, timezone.localdate(order.command.submitted_at)
    case.notice_owed = ""
    if case.due_on is None or replied_on <= case.due_on:
        case.due_on = notice_due(replied_on)
    _next_round(order)


def accept_offer(order: Order) -> None:
    case, offer = order.file.case, awaited_decision(order.file)
    case.monthly_payment, case.dti = offer.monthly_payment, offer.dti
    order.close(Outcome.APPROVED, NoticeKind.APPROVAL)


def take(order: Order) -> None:
    case = order.file.case
    case.evidence_waived = [*case.evidence_waived, *evidence_wanted(order.file)]
    resume(order.file, actor=order.command.actor)


def retry(order: Order) -> None:
    file, case = order.file, order.file.case
    if case.blocked_on == Blocker.DIVERGED or Review.objects.filter(pk=case.review_id).exists():
        case.notice_owed, case.due_on = "", case.due_on or notice_due(timezone.localdate())
        start_round(file, order.command.rationale, actor=order.command.actor)
    else:
        resume(file, actor=order.command.actor)


EFFECTS: dict[str, Callable[[Order], None]] = {
    Action.APPROVE: approve,
    Action.DENY: deny,
    Action.COUNTEROFFER: counteroffer,
    Action.ASK_APPLICANT: ask_applicant,
    Action.REQUEST_MORE_INFO: request_more_info,
    Action.REASSESS: reassess,
    Action.COUNTERSIGN: countersign,
    Action.RETURN_PROPOSAL: return_proposal,
    Action.VERIFY_IDENTITY: verify_identity,
    Action.RECORD_REPLY: record_reply,
    Action.ACCEPT_OFFER: accept_offer,
    Action.REFUSE_OFFER: lambda order: order.close(Outcome.DENIED, NoticeKind.ADVERSE_ACTION),
    Action.TAKE: take,
    Action.RETRY: retry,
    Action.WITHDRAW: lambda order: order.close(Outcome.WITHDRAWN),
    Action.CANCEL: lambda order: order.close(None),
}
