"""What this person may do to the case just now. The commands' own checks give the answer."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from underwriting.cases.commands.authority import LENDING, REMITS, roles_for
from underwriting.cases.commands.checks import Refused, check
from underwriting.cases.commands.request import Arguments
from underwriting.lending.money import CENT
from underwriting.models import Action, Command, Status, User, VerdictCause
from underwriting.record.casefile import CaseFile


class Option(NamedTuple):
    action: Action
    label: str
    button: str
    effect: str
    key: str = ""
    tone: str = "primary"


OPTIONS = (
    Option(
        Action.COUNTERSIGN,
        "Countersign",
        "Give the second signature",
        "Your signature puts the decision above into effect.",
    ),
    Option(
        Action.RETURN_PROPOSAL,
        "Refuse to sign",
        "Refuse the second signature",
        "The case stays open, with its owner.",
    ),
    Option(
        Action.VERIFY_IDENTITY,
        "Identity verified",
        "Record the verification",
        "Say how identity was verified. The loan can then be approved.",
    ),
    Option(Action.APPROVE, "Approve", "Approve the loan", "", "a"),
    Option(Action.DENY, "Deny", "Deny the loan", "", "d", "danger"),
    Option(Action.COUNTEROFFER, "Counteroffer", "Make the counteroffer", "", "c"),
    Option(
        Action.REQUEST_MORE_INFO,
        "Request more information",
        "Start a new round",
        "The agent assesses the case again, keeping the evidence that it has.",
        "i",
    ),
    Option(
        Action.ASK_APPLICANT,
        "Ask the applicant",
        "Ask for these items",
        "With no reply by the date, the case closes as incomplete.",
        "p",
    ),
    Option(
        Action.REASSESS,
        "Re-assess",
        "Re-assess the case",
        "Starts a new round under the policy now in force.",
    ),
    Option(
        Action.RECORD_REPLY,
        "Applicant replied",
        "Record the reply",
        "Starts a new round, and the 30 days start again.",
    ),
    Option(
        Action.ACCEPT_OFFER,
        "Offer accepted",
        "Record the acceptance",
        "The loan is approved on the terms offered.",
    ),
    Option(
        Action.REFUSE_OFFER,
        "Offer refused",
        "Record the refusal",
        "The case closes as denied, and an adverse action notice is owed.",
        tone="danger",
    ),
    Option(
        Action.TAKE,
        "Decide without it",
        "Open a review",
        "Opens a review with the missing evidence on record. Lending will need a second signature.",
    ),
    Option(Action.RETRY, "Retry", "Retry the case", "Puts the case back to work now."),
    Option(
        Action.WITHDRAW,
        "Applicant withdrew",
        "Close as withdrawn",
        "Closes the case. No notice is owed.",
        tone="danger",
    ),
    Option(
        Action.CANCEL,
        "Cancel case",
        "Cancel the case",
        "For a case entered in error. It closes with no outcome and no notice.",
        tone="danger",
    ),
)

WAITS_ON_A_PERSON = (Status.AWAITING_REVIEW, Status.AWAITING_APPLICANT)


@dataclass
class Choices:
    file: CaseFile
    options: list[Option] = field(default_factory=list)
    barred: list[str] = field(default_factory=list)  # why others, which they may expect, are not

    @property
    def actions(self) -> set[Action]:
        return {option.action for option in self.options}

    @property
    def answer_a_review(self) -> bool:
        waiting = self.file.case.status in WAITS_ON_A_PERSON
        return waiting and any(REMITS[action].decides for action in self.actions)

    @property
    def stamp(self) -> str:
        """Changes when the form that offers these choices would."""
        case = self.file.case
        state = (case.review_id, case.status, case.proposal_id, case.notice_owed)
        # A newer policy adds a choice, but the case has not moved.
        actions = sorted(self.actions - {Action.REASSESS})
        return sha256(repr((state, actions, self.barred)).encode()).hexdigest()[:16]


def choices_for(file: CaseFile, user: User, *, newer_policy: bool) -> Choices:
    case, choices = file.case, Choices(file)
    has_a_point = {
        Action.COUNTERSIGN: case.proposal_id,
        Action.RETURN_PROPOSAL: case.proposal_id,
        Action.APPROVE: not case.proposal_id,
        Action.VERIFY_IDENTITY: case.fraud_alert,
        Action.REASSESS: newer_policy,
    }
    for option in OPTIONS:
        action = option.action
        in_remit = case.status in REMITS[action].statuses and user.has_role(
            *roles_for(action, case)
        )
        if not (in_remit and has_a_point.get(action, True)):
            continue
        try:
            check(file, _trial_command(file, action), user)
        except Refused as refusal:
            expected = refusal.ground != VerdictCause.NOT_ALLOWED or action in (
                *LENDING,
                Action.COUNTERSIGN,
            )
            if expected and str(refusal) not in choices.barred:
                choices.barred.append(str(refusal))
        else:
            choices.options.append(option)
    return choices


def _trial_command(file: CaseFile, action: Action) -> Command:
    """Never stored. It takes the id of a pending command, which may yet be rejected."""
    case = file.case
    smallest_offer = Arguments(amount=CENT) if action == Action.COUNTEROFFER else Arguments()
    return Command(
        id=case.pending_command_id or "",
        review_id=case.review_id,
        action=action,
        arguments=smallest_offer.as_json(),
    )
