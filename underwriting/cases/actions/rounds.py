"""Having the case assessed again, in a new round."""

from typing import Any, Literal, Self

from underwriting.cases.actions.action import Action, Order, Refused
from underwriting.cases.actions.arguments import Arguments
from underwriting.cases.actions.payoffs import check_payoffs
from underwriting.cases.assessment import newer_policy
from underwriting.cases.lifecycle import start_round
from underwriting.lending.facts import Adjustments
from underwriting.lending.figures import CORRECTABLE_IF_JOINT
from underwriting.lending.own_text import set_aside
from underwriting.models import Speaker
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord
from underwriting.record.own_texts import keep_texts


class Changes(Arguments):
    """What is to be different in the next round."""

    refresh: tuple[Literal["credit", "income"], ...] | None = None
    adjustments: Adjustments | None = None

    def screened(self, file: CaseFile) -> Self:
        content, given, mask = self.as_json(), self.adjustments, file.mask
        if given and given.payoffs:
            content["adjustments"]["payoffs"] = [it.masked(mask) for it in given.payoffs]
        if given and given.corrections.fields:
            policy = file.pinned_policy.policy if file.case.policy_version_id else None
            shown, texts = set_aside(given.corrections, mask, file.applicant.fingerprint, policy)
            content["adjustments"]["corrections"] = shown
            keep_texts(file, texts)
        return self.model_validate(content, context=mask)


def check_changes(record: CaseRecord, order: Order[Changes]) -> None:
    adjustments = order.arguments.adjustments
    if not adjustments:
        return
    policy = record.pinned_policy.policy
    for name, value in (adjustments.corrections.fields or {}).items():
        if name not in policy.fields or policy.figures[name].read(value) is None:
            raise Refused(f"This case's policy has no field {name} that could hold that value.")
    if not record.case.is_joint and any(
        adjustments.corrections.value_of(it) is not None for it in CORRECTABLE_IF_JOINT
    ):
        raise Refused("This case has no second applicant.")
    if adjustments.payoffs:
        check_payoffs(record, adjustments)


def next_round_with_changes(file: CaseFile, order: Order[Changes]) -> None:
    case, changes = file.case, order.arguments
    next_round(file, order)
    case.evidence_to_refresh = list(changes.refresh or ())
    if adjustments := changes.adjustments:
        before = case.adjustments_in_force
        in_force = before.then(adjustments)
        case.adjustments = in_force.as_json()
        if adjustments.beyond(before).change_figures:
            case.adjusted_by = sorted({*case.adjusted_by, order.command.actor})
        elif not in_force.change_figures:  # the payoffs were all there was, and are removed
            case.adjusted_by = []


def next_round(file: CaseFile, order: Order[Any], *, repin: bool = False) -> None:
    """Starts a new round, and passes the command's rationale to the agent.

    Terms that were tried last only one round, so they are dropped. Corrections and payoffs stay.
    """
    command, kept = order.command, file.case.adjustments
    file.case.adjustments = {name: kept[name] for name in kept.keys() - {"amount", "term_months"}}
    start_round(file, command.rationale, actor=command.actor, repin=repin)
    message_id = f"{file.case.review_id}:request"
    file.record_message(message_id, Speaker.USER, command.rationale, author=command.actor)


REQUEST_MORE_INFO = Action(
    name="request_more_info",
    arguments=Changes,
    label="Request more information",
    button="Start a new round",
    done="asked for more information",
    explanation="The agent assesses the case again, keeping the evidence that it has.",
    shortcut="i",
    check_arguments=check_changes,
    answers_review=True,
    effect=next_round_with_changes,
)

REASSESS = Action(
    name="reassess",
    arguments=Arguments,
    label="Re-assess",
    button="Re-assess the case",
    done="had the case re-assessed under the current policy",
    explanation="Starts a new round under the policy now in force.",
    offered_if=lambda record: newer_policy(record.case),
    answers_review=True,
    effect=lambda file, order: next_round(file, order, repin=True),
)
