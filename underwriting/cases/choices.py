"""What this person may do to a case just now. The commands' own checks give the answer."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from underwriting.cases.actions import ACTIONS, Action
from underwriting.cases.actions.action import DoesNotApply, Refused
from underwriting.cases.commands.checks import check_may_act
from underwriting.models import Status, User
from underwriting.policy.versions import recalled_versions
from underwriting.record.caserecord import CaseRecord

WAITS_ON_A_PERSON = (Status.AWAITING_REVIEW, Status.AWAITING_APPLICANT)


@dataclass
class Choices:
    actions: list[Action[Any]] = field(default_factory=list)
    barred: list[str] = field(default_factory=list)  # why others, which they may expect, are not
    is_their_turn: bool = False  # the case waits for a decision that they may make

    @property
    def names(self) -> set[str]:
        return {action.name for action in self.actions}


def choices_for(record: CaseRecord, user: User) -> Choices:
    """The actions to offer this person. A pending command is ignored, as it may yet be rejected."""
    choices, recalled = Choices(), cache(recalled_versions)
    for action in ACTIONS.values():
        if action.has_own_page:
            continue
        if not (action.is_open_to(user, record.case) and _has_a_point(record, action)):
            continue
        try:
            check_may_act(record, action, user, recalled)
        except Refused as refusal:
            if not isinstance(refusal, DoesNotApply) and str(refusal) not in choices.barred:
                choices.barred.append(str(refusal))
        else:
            choices.actions.append(action)
            waits = action.answers_review or record.case.status in WAITS_ON_A_PERSON
            choices.is_their_turn |= action.decides and waits
    return choices


def why_not(record: CaseRecord, action: Action[Any], user: User) -> str:
    """For an action with a page of its own. Empty if this person may take it."""
    case = record.case
    if not action.suits_role(user, case):
        return "You can read this, but not act on it."
    if case.status not in action.statuses:
        return f"Not while the case is {Status(case.status).label.lower()}."
    try:
        check_may_act(record, action, user)
    except Refused as refusal:
        return str(refusal)
    return ""


def _has_a_point(record: CaseRecord, action: Action[Any]) -> bool:
    if action.yields_to_proposal if record.case.proposal_id else action.answers_proposal:
        return False
    return bool(action.offered_if(record))
