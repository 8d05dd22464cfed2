"""Approving a loan subject to conditions, and clearing them.

The signatures are given once, with the conditional approval. They hold for as long as the loan
comes out no worse than the one that was signed. If it does, the case goes back to review.
"""

from dataclasses import replace
from itertools import count
from typing import Annotated, Any

from django.utils.text import slugify
from pydantic import Field

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Refused
from underwriting.cases.actions.arguments import Arguments, Id, Line, ReplyBy
from underwriting.cases.actions.deciding import check_may_approve, is_advised
from underwriting.cases.actions.rounds import (
    Changes,
    check_changes,
    next_round,
    next_round_with_changes,
)
from underwriting.cases.actions.steps import (
    await_conditions,
    awaited_decision,
    check_reply_date,
    close_as_incomplete,
    lend,
    take_as_complete,
)
from underwriting.cases.assessment import facts_to_weigh
from underwriting.cases.bars import lending_bars
from underwriting.cases.conditions import (
    add_condition,
    conditions_of,
    follow_rules,
    open_conditions,
    settle_conditions,
)
from underwriting.cases.signatures import above_limit
from underwriting.cases.terms import assess_loan, assess_signed
from underwriting.lending.conditions import Standing, answers_among, is_no_worse, value_that_meets
from underwriting.lending.facts import Adjustments, Corrections
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.loans import Assessment, price_and_assess
from underwriting.lending.masking import WORD_MASK
from underwriting.lending.values import as_scalar
from underwriting.models import Status, Tool, User, VerdictCause
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord

MOST_CONDITIONS = 20
Names = Annotated[tuple[Id, ...], Field(max_length=400)]


class Conditions(Arguments):
    conditions: tuple[Line, ...] = Field(
        (),
        max_length=MOST_CONDITIONS,
        title="Conditions of your own",
        description="One a line, as the applicant will read them.",
    )
    respond_by: ReplyBy


def _check_conditions(record: CaseRecord, order: Order[Conditions]) -> None:
    if not (order.arguments.conditions or open_conditions(record.case)):
        raise Refused("No condition is open. Add one of your own, or choose Approve.")
    check_reply_date(order.arguments.respond_by)


def _rationale(record: CaseRecord, user: User) -> str:
    if open_conditions(record.case) and is_advised(record, user):
        return "Only the conditions are outstanding, and I agree with the recommendation."
    return ""


def _approve_with_conditions(file: CaseFile, order: Order[Conditions]) -> None:
    for line, text in enumerate(order.arguments.conditions):
        add_condition(file, _name_for(file, text), text, (order.command.id, line))
    await_conditions(file, order.arguments.respond_by, actor=order.command.actor)


def _name_for(record: CaseRecord, text: str) -> str:
    """Its first words, numbered if a rule or another condition has that name."""
    words = slugify(text.replace(WORD_MASK, "")).replace("-", "_")[:60].strip("_") or "condition"
    taken = {each.name for each in conditions_of(record.case)}
    taken.update(record.pinned_policy.policy.rules)
    names = (f"{words}_{number}" if number > 1 else words for number in count(1))
    return next(name for name in names if name not in taken)


APPROVE_WITH_CONDITIONS = Action(
    name="approve_with_conditions",
    arguments=Conditions,
    label="Approve with conditions",
    button="Approve, subject to the conditions",
    done="approved the loan subject to conditions",
    explanation="A letter lists what is needed. If any is open after the date, the case closes as "
    "incomplete.",
    shortcut="s",
    suggested_rationale=_rationale,
    yields_to_proposal=True,
    check_case=check_may_approve,
    check_arguments=_check_conditions,
    answers_review=True,
    loan=lambda record, arguments: assess_loan(record),
    effect=_approve_with_conditions,
    if_no_answer=close_as_incomplete,
)


def assess_again(file: CaseFile, order: Order[Any], *, close: bool) -> None:
    """Assesses a case again after an action has put new figures on it.

    Usually that starts a new round. But a conditional approval keeps its signatures if the loan is
    no worse than the one that was signed. It then goes on waiting for its open conditions. If none
    is left and `close` is set, the loan is approved.
    """
    case, actor = file.case, order.command.actor
    if not case.awaits_conditions:
        next_round(file, order)
        return
    if case.document_came_at and case.document_came_at <= order.command.submitted_at:
        case.document_came_at = None
    decision, loan = awaited_decision(file), _loan_now(file)
    follow_rules(file, loan, actor)
    holds = is_no_worse(loan, assess_signed(file, decision)) and not lending_bars(file, loan)
    is_waiting = bool(open_conditions(case))
    if not (holds and (is_waiting or close)):
        take_as_complete(case, order.command.submitted_at)
        next_round(file, order)
        return
    call_id = f"{case.review_id}:policy:again:{case.event_count}"
    file.record_tool_call(call_id, Tool.POLICY, PolicyCheck.of(loan).as_json())
    if not is_waiting:
        take_as_complete(case, order.command.submitted_at)
        lend(file, order, loan, decision)


def _loan_now(record: CaseRecord, adjustments: Adjustments | None = None) -> Assessment:
    """Today's facts, on the terms that were signed for, or else on those asked for."""
    case = record.case
    terms = awaited_decision(record) if case.awaits_conditions else case
    facts, policy = facts_to_weigh(record, adjustments), record.pinned_policy.policy
    return price_and_assess(facts, policy, terms.amount, terms.term_months, case.given_rate)


class Cleared(Changes):
    met: Names = ()
    waived: Names = ()
    close: bool = False


def _answers(record: CaseRecord, cleared: Cleared) -> tuple[Adjustments, Changes]:
    """Splits what was entered into answers to the open conditions, and everything else.

    Returns the case's adjustments with the answers added, and the other changes, which need a new
    round.
    """
    loan, given = _loan_now(record), (cleared.adjustments or Adjustments())
    answers: dict[str, Any] = {}
    for rule in loan.conditions:
        if rule.name in cleared.met:
            answers |= loan.facts.for_each(value_that_meets(rule))
    answers |= answers_among(given.corrections, loan)

    def as_corrections(values: dict[str, Any]) -> Corrections:
        own = {name: as_scalar(values.pop(name)) for name in values.keys() & loan.policy.fields}
        return Corrections(fields=own or None, **values)

    others = given.corrections.as_json()
    others |= others.pop("fields", {})
    others = {name: others[name] for name in others.keys() - answers.keys()}
    beyond = given.model_copy(update={"corrections": as_corrections(others)})
    in_force = record.case.adjustments_in_force
    return (
        in_force.then(Adjustments(corrections=as_corrections(answers))),
        Changes(refresh=cleared.refresh, adjustments=None if beyond == Adjustments() else beyond),
    )


def _check_cleared(record: CaseRecord, order: Order[Cleared]) -> None:
    cleared = order.arguments
    met, waived = set(cleared.met), set(cleared.waived)
    if not (met or waived or cleared.adjustments or cleared.refresh):
        raise Refused("Tick a condition that is met or waived, or enter a figure.")
    if met & waived:
        raise Refused("A condition is met or waived, and not both.")
    if not met | waived <= {each.name for each in open_conditions(record.case)}:
        raise Refused("One of these conditions is no longer open.", VerdictCause.STALE)
    check_changes(record, order)  # type: ignore[arg-type]
    answered, beyond = _answers(record, cleared)
    loan = _loan_now(record, answered)
    unmet = [rule for rule in loan.conditions if rule.name in met]
    if unmet and beyond == Changes():
        found = Finding.of(loan, unmet[0])
        raise Refused(
            f"{found} (policy: {found.threshold}). That does not meet the condition. Enter a "
            "figure that does, waive it, or leave it open."
        )
    if waived:
        waiver = User.objects.get(username=order.command.actor)
        if beyond_limit := above_limit(record, loan, waiver, "your"):
            why = f"To waive a condition your limit must cover the loan, and {beyond_limit}."
            raise Refused(why, VerdictCause.NO_AUTHORITY)


def _clear(file: CaseFile, order: Order[Cleared]) -> None:
    case, cleared, actor = file.case, order.arguments, order.command.actor
    answered, beyond = _answers(file, cleared)
    case.adjustments = answered.as_json()
    settle_conditions(file, cleared.met, Standing.CLEARED, actor)
    settle_conditions(file, cleared.waived, Standing.WAIVED, actor)
    if beyond == Changes():
        assess_again(file, order, close=cleared.close)
        return
    if case.awaits_conditions:
        take_as_complete(case, order.command.submitted_at)
    next_round_with_changes(file, replace(order, arguments=beyond))  # type: ignore[arg-type]


def _check_may_clear(record: CaseRecord, user: User) -> None:
    case = record.case
    if not (case.awaits_conditions or case.status == Status.AWAITING_REVIEW):
        raise DoesNotApply("Record the applicant's answer first.")


CLEAR_CONDITIONS = Action(
    name="clear_conditions",
    arguments=Cleared,
    label="Clear conditions",
    button="Record and assess again",
    done="cleared or waived conditions",
    explanation="Say what you saw. If the loan comes out worse than was signed for, or you "
    "overwrite a figure, it goes back to review.",
    statuses=(Status.AWAITING_REVIEW, Status.AWAITING_APPLICANT),
    offered_if=lambda record: open_conditions(record.case),
    check_case=_check_may_clear,
    check_arguments=_check_cleared,
    effect=_clear,
)
