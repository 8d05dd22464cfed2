"""Whether a command may take effect. Run when it is submitted, and again when it is settled."""

from datetime import timedelta

from django.utils import timezone

from underwriting.cases.assessment import applied_terms
from underwriting.cases.commands.authority import LENDING, REMITS, assess_loan, roles_for
from underwriting.cases.commands.request import Arguments
from underwriting.cases.lifecycle import awaited_decision
from underwriting.lending.deadlines import LONGEST_WAIT_DAYS
from underwriting.lending.facts import Adjustments
from underwriting.lending.money import dollars
from underwriting.models import (
    DECIDERS,
    Action,
    Blocker,
    Command,
    DenialReason,
    Role,
    Status,
    User,
    Verdict,
    VerdictCause,
)
from underwriting.policy.versions import recalled_versions
from underwriting.record.casefile import CaseFile

# These end a case whatever round it has reached.
ANY_ROUND = (Action.WITHDRAW, Action.CANCEL)


class Refused(Exception):
    def __init__(self, ground: VerdictCause, reason: str) -> None:
        super().__init__(reason)
        self.ground = ground


def check(file: CaseFile, command: Command, user: User) -> None:
    """Raises Refused. Staleness comes before ownership: it is the more useful thing to learn."""
    action, arguments = Action(command.action), Arguments.model_validate(command.arguments)
    if not user.has_role(*roles_for(action, file.case)):
        raise Refused(VerdictCause.NO_AUTHORITY, "Your role does not allow this on this case.")
    _check_fresh(file, command, arguments)
    _check_whose(file, action, user)
    if action in (Action.COUNTERSIGN, Action.RETURN_PROPOSAL):
        _check_second_signer(file, action, user)
    else:
        _check_content(file, action, arguments)


def who_did_what(command: Command) -> str:
    what = Action(command.action).label
    if command.ground == VerdictCause.PROPOSED:
        what += ", subject to a second signature,"
    when = timezone.localtime(command.submitted_at)
    return f"{command.actor} {what} at {when:%H:%M %Z on %b %-d, %Y}"


def _allow(allowed: object, otherwise: str) -> None:
    if not allowed:
        raise Refused(VerdictCause.NOT_ALLOWED, otherwise)


def _check_fresh(file: CaseFile, command: Command, arguments: Arguments) -> None:
    case, action = file.case, Action(command.action)
    same_round = command.review_id == case.review_id or action in ANY_ROUND
    if not same_round or case.status not in REMITS[action].statuses:
        raise Refused(VerdictCause.STALE, _what_happened(file, command))
    if case.pending_command and case.pending_command_id != command.id:
        raise Refused(VerdictCause.RACED, f"{who_did_what(case.pending_command)}; that came first.")
    if arguments.proposal_id and arguments.proposal_id != case.proposal_id:
        raise Refused(VerdictCause.STALE, "That request for a second signature no longer stands.")
    if action == Action.APPROVE and case.proposal:
        raise Refused(VerdictCause.RACED, f"{who_did_what(case.proposal)}.")
    in_review = case.status == Status.AWAITING_REVIEW and action not in ANY_ROUND
    if in_review and case.policy_version_id in recalled_versions():
        raise Refused(
            VerdictCause.STALE, "A new policy applies to this case, so it is being re-assessed."
        )


def _what_happened(file: CaseFile, command: Command) -> str:
    case = file.case
    state = case.outcome or Status(case.status).label.lower()
    now = f"The case is now {state}" + ("." if case.is_closed else f", in round {case.round}.")
    accepted = case.commands.filter(status=Verdict.ACCEPTED, review_id=command.review_id)
    if last := accepted.order_by("settled_at").last():
        return f"{who_did_what(last)}. {now}"
    return now


def _check_whose(file: CaseFile, action: Action, user: User) -> None:
    case, remit = file.case, REMITS[action]
    supervisor_withdraws = action == Action.WITHDRAW and user.has_role(Role.SUPERVISOR)
    if remit.by_owner and case.owner not in ("", user.username) and not supervisor_withdraws:
        raise Refused(VerdictCause.NOT_OWNER, f"This case belongs to {case.owner}.")
    if remit.decides and case.entered_by == user.username:
        raise Refused(
            VerdictCause.NO_AUTHORITY, "You entered this case, so someone else decides it."
        )


def _check_second_signer(file: CaseFile, action: Action, user: User) -> None:
    proposal = file.case.proposal
    assert proposal, "the proposal's id was checked"
    if proposal.actor == user.username:
        raise Refused(VerdictCause.NO_AUTHORITY, "The second signature must be someone else's.")
    if action == Action.RETURN_PROPOSAL:
        return
    arguments = Arguments.model_validate(proposal.arguments)
    amount = assess_loan(file, arguments).terms.amount
    if amount > user.lending_limit:
        limit = dollars(user.lending_limit)
        raise Refused(VerdictCause.NO_AUTHORITY, f"The amount is above your limit of {limit}.")
    maker = User.objects.filter(username=proposal.actor).first()
    _allow(maker and maker.has_role(*DECIDERS), f"{proposal.actor} may no longer sign.")
    if maker and amount > maker.lending_limit and user.username in file.case.adjusted_by:
        raise Refused(
            VerdictCause.NO_AUTHORITY,
            "You corrected these figures, so someone else whose limit covers the amount must sign.",
        )
    _check_content(file, Action(proposal.action), arguments)


def _check_content(file: CaseFile, action: Action, arguments: Arguments) -> None:
    case = file.case
    if action in LENDING:
        _check_loan(file, action, arguments)
    if arguments.reasons:
        active = DenialReason.objects.filter(active=True, code__in=arguments.reasons)
        _allow(active.count() == len(arguments.reasons), "Choose each reason once, from the list.")
    if arguments.respond_by:
        today = timezone.localdate()
        _allow(
            today < arguments.respond_by <= today + timedelta(days=LONGEST_WAIT_DAYS),
            f"Give the applicant between 1 and {LONGEST_WAIT_DAYS} days to answer.",
        )
    if arguments.adjustments:
        _check_adjustments(file, arguments.adjustments)
    match action:
        case Action.TAKE:
            _allow(case.blocked_on == Blocker.EVIDENCE, "Only missing evidence can be set aside.")
        case Action.VERIFY_IDENTITY:
            _allow(not case.identity_verified_by, "Identity has already been verified.")
        case Action.ACCEPT_OFFER | Action.REFUSE_OFFER:
            offered = awaited_decision(file).action == Action.COUNTEROFFER
            _allow(offered, "No counteroffer has been made.")
        case Action.RECORD_REPLY:
            asked = awaited_decision(file).action == Action.ASK_APPLICANT
            _allow(asked, "Record whether the counteroffer was accepted or refused.")


def _check_loan(file: CaseFile, action: Action, arguments: Arguments) -> None:
    case = file.case
    _allow(
        case.identity_verified_by or not case.fraud_alert,
        "The credit file has a fraud alert. Record that identity was verified first.",
    )
    asked = applied_terms(case, file.pinned_policy.policy)
    if action == Action.APPROVE:
        _allow(
            file.review.policy_check.terms == asked,
            f"The applicant asked for {asked}. Lending on other terms is a counteroffer.",
        )
    else:
        offered = assess_loan(file, arguments).terms
        _allow(offered != asked, "These are the terms that were asked for: approve them instead.")
        _allow(offered.amount <= asked.amount, "A counteroffer is never for more than was asked.")


def _check_adjustments(file: CaseFile, adjustments: Adjustments) -> None:
    if not adjustments.payoffs:
        return
    _allow("consolidation" in file.case.purpose, "Only a consolidation loan pays off other debts.")
    debt = adjustments.corrections.monthly_debt
    if debt is None:
        debt = file.review.policy_check.facts.monthly_debt
    _allow(
        debt is not None and adjustments.paid_off <= debt,
        "The payments on the debts to be paid off come to more than the known monthly debt.",
    )
