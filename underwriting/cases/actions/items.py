"""Asking the applicant for what the application lacks, and their reply."""

import json
from typing import Annotated

from pydantic import Field

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Refused
from underwriting.cases.actions.arguments import Arguments, Line, ReplyBy
from underwriting.cases.actions.rounds import Changes, check_changes, next_round_with_changes
from underwriting.cases.actions.steps import (
    await_applicant,
    awaited_decision,
    check_reply_date,
    close_as_incomplete,
    take_as_complete,
)
from underwriting.models import Case, EventKind, NoticeKind, Status, User
from underwriting.plumbing.prepared import execute
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord

Items = Annotated[
    tuple[Line, ...],
    Field(
        min_length=1,
        max_length=20,
        title="Items needed",
        description="One a line, as the applicant will read them.",
    ),
]


class ItemsNeeded(Arguments):
    items: Items
    respond_by: ReplyBy


def _ask(file: CaseFile, order: Order[ItemsNeeded]) -> None:
    last_day = order.arguments.respond_by
    await_applicant(file, last_day, NoticeKind.INCOMPLETENESS, actor=order.command.actor)


ASK_APPLICANT = Action(
    name="ask_applicant",
    arguments=ItemsNeeded,
    label="Ask the applicant",
    button="Ask for these items",
    done="asked the applicant for items",
    explanation="With no reply by the date, the case closes as incomplete.",
    shortcut="p",
    check_arguments=lambda record, order: check_reply_date(order.arguments.respond_by),
    answers_review=True,
    effect=_ask,
    if_no_answer=close_as_incomplete,
)


def _check_items_are_awaited(record: CaseRecord, user: User) -> None:
    if awaited_decision(record).action != ASK_APPLICANT.name:
        raise DoesNotApply("The case waits for an answer to an offer, or for conditions.")


def _check_reply_is_awaited(record: CaseRecord, user: User) -> None:
    if not record.case.awaits_conditions:
        _check_items_are_awaited(record, user)


def _record_reply(file: CaseFile, order: Order[Changes]) -> None:
    take_as_complete(file.case, order.command.submitted_at)
    next_round_with_changes(file, order)


RECORD_REPLY = Action(
    name="record_reply",
    arguments=Changes,
    label="Applicant replied",
    button="Record the reply",
    done="recorded the applicant's reply",
    explanation="Starts a new round, to be decided afresh, and the 30 days start again.",
    statuses=(Status.AWAITING_APPLICANT,),
    check_case=_check_reply_is_awaited,
    check_arguments=check_changes,
    effect=_record_reply,
)


class CorrectedItems(Arguments):
    items: Items


_ITEMS_ASKED_FOR = """
SELECT typed.arguments ->> 'items'
FROM agent_commands command JOIN typed_commands typed ON typed.command_id = command.id
WHERE case_id = %s AND review_id = %s AND status = 'accepted' AND command.arguments ? 'items'
ORDER BY settled_at DESC LIMIT 1
"""


def items_asked_for(case: Case) -> tuple[str, ...]:
    """In this round, as they were typed, or as they were last corrected."""
    found = execute(_ITEMS_ASKED_FOR, case.id, case.review_id)
    return tuple(json.loads(found[0][0])) if found else ()


def _check_items_differ(record: CaseRecord, order: Order[CorrectedItems]) -> None:
    if tuple(order.command.typed.arguments["items"]) == items_asked_for(record.case):
        raise Refused("These are the items that were asked for. Change one first.")


def _ask_again(file: CaseFile, order: Order[CorrectedItems]) -> None:
    file.case.notice_owed, file.case.notice_sent_to_one = NoticeKind.INCOMPLETENESS, ""
    file.log(EventKind.ITEMS_CORRECTED, actor=order.command.actor)


CORRECT_ITEMS = Action(
    name="correct_items",
    arguments=CorrectedItems,
    label="Correct the items",
    button="Correct the items",
    done="corrected the items asked for",
    explanation="A new letter is owed, with the same reply date. The first list stays on file.",
    statuses=(Status.AWAITING_APPLICANT,),
    check_case=_check_items_are_awaited,
    check_arguments=_check_items_differ,
    effect=_ask_again,
)
