"""Giving or refusing a second signature. The command that waits for it is `case.proposal`."""

from underwriting.cases.actions.action import Action, Order, Refused, Whose, order_of
from underwriting.cases.actions.arguments import Arguments, Id
from underwriting.cases.actions.steps import carry_out
from underwriting.cases.ownership import deciders
from underwriting.cases.signatures import above_limit
from underwriting.models import Command, User, VerdictCause
from underwriting.plumbing.text import as_sentence
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord


class Proposal(Arguments):
    proposal_id: Id


def _proposal(record: CaseRecord) -> Command:
    assert record.case.proposal, "the proposal's id was checked"
    return record.case.proposal


def _check_is_someone_else(record: CaseRecord, user: User) -> None:
    if _proposal(record).actor == user.username:
        raise Refused("The second signature must be someone else's.", VerdictCause.NO_AUTHORITY)


def _check_may_sign(record: CaseRecord, user: User) -> None:
    _check_is_someone_else(record, user)
    proposed = order_of(_proposal(record), countersigned_by=user.username)
    loan = proposed.loan(record)
    assert loan, "only lending needs a second signature"
    if beyond := above_limit(record, loan, user, "your"):
        raise Refused(as_sentence(beyond), VerdictCause.NO_AUTHORITY)
    if not (maker := deciders().filter(username=proposed.command.actor).first()):
        raise Refused(f"{proposed.command.actor} may no longer sign.")
    if above_limit(record, loan, maker) and user.username in record.case.adjusted_by:
        raise Refused(
            "You corrected these figures, so someone else whose limit covers the amount must sign.",
            VerdictCause.NO_AUTHORITY,
        )
    proposed.action.check_case(record, maker)
    proposed.action.check_arguments(record, proposed)


def _countersign(file: CaseFile, order: Order[Proposal]) -> None:
    proposed = order_of(_proposal(file), countersigned_by=order.command.actor)
    file.case.proposal = None
    carry_out(file, proposed)


COUNTERSIGN = Action(
    name="countersign",
    arguments=Proposal,
    label="Countersign",
    button="Give the second signature",
    done="gave the second signature",
    explanation="Your signature puts the decision above into effect.",
    whose=Whose.ANYONE,
    check_case=_check_may_sign,
    effect=_countersign,
)

RETURN_PROPOSAL = Action(
    name="return_proposal",
    arguments=Proposal,
    label="Refuse to sign",
    button="Refuse the second signature",
    done="refused the second signature",
    explanation="The case stays open, with its owner.",
    whose=Whose.ANYONE,
    check_case=_check_is_someone_else,
    effect=lambda file, order: file.void_proposal(f"{order.command.actor} refused to sign."),
)
